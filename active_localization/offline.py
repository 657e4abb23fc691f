"""Locates a source in a recording, with the classes that the nodes run."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from active_localization.configuration.loading import configure
from active_localization.pipeline import Perception, Sight
from audition_core.audio import RATE_HZ
from audition_core.audio.ear_files import live_ears
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError, InputWarning
from audition_core.files.pose_checks import since_last_jump, unit_fault, usable_poses
from audition_core.geometry.scans import Scan
from audition_core.microphones.settings import ChannelSettings
from audition_core.pose_track import PoseTrack
from binaural_frontend.stream import Heard
from localizer.localizer import NO_SPECTRA, Report

_WARN = partial(warnings.warn, category=InputWarning)


def reports(
    blocks: Iterable[AudioBlock],
    track: PoseTrack,
    values: Mapping[str, object] | None = None,
    sights: Iterable[Sight] = (),
) -> Iterator[Report]:
    """A report for each 100 ms of audio that the poses cover, given settings by name.

    `sights` are pairs of a time and a `Scan` or an `OccupancyGrid`, in the order of their times.
    Settings and poses are checked at once, and the audio as it is read.
    """
    checked = configure("default", None, {k: _plain(v) for k, v in (values or {}).items()})
    if len(track.times_s) < 2:
        raise InputError("at least two poses are needed")
    if fault := unit_fault(track.times_s, track.poses):
        raise InputError(f"the poses: {fault}")
    settings = ChannelSettings.pick(checked)
    audio = live_ears(_checked_audio(blocks, track, settings), "the audio")
    return replay(audio, since_last_jump(track), checked, sights)


def replay(
    blocks: Iterable[Heard],
    track: PoseTrack,
    checked: Mapping[str, object],
    sights: Iterable[Sight] = (),
    warn: Callable[[str], None] = _WARN,
) -> Iterator[Report]:
    """`reports`, for a `Recording` and the result of `configure`.

    At the end, `warn` is told of any microphones that were left out.
    """
    perception = Perception(checked, track)
    sight = next(sights := iter(sights), None)
    by_sound = checked.get("target_band_hz") or checked.get("target_clip")
    for block in blocks:
        if by_sound and not isinstance(block, AudioBlock):
            raise InputError(NO_SPECTRA)
        while sight and sight[0] <= block.end_s:
            time_s, seen = sight
            if isinstance(seen, Scan):
                perception.see(time_s, seen)
            else:
                perception.see_map(seen)
            sight = next(sights, None)
        yield from perception.hear(block)
    for fault in perception.faults:
        warn(fault)
    if report := perception.finish():
        yield report


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _checked_audio(
    blocks: Iterable[AudioBlock], track: PoseTrack, settings: ChannelSettings
) -> Iterator[AudioBlock]:
    start_s, end_s, place = np.inf, -np.inf, None
    channels = len(settings.columns())
    for block in blocks:
        samples = np.asarray(block.samples)
        if block.rate_hz != RATE_HZ:
            raise InputError(f"the audio must be at {RATE_HZ} Hz, not {block.rate_hz}")
        if settings.channels and samples.ndim == 2:
            try:
                samples = samples[:, settings.channel_map(samples.shape[1])]
            except InputError as error:
                raise InputError(f"the audio: {error}") from None
        if samples.shape[1:] != (channels,):
            order = "left ear first" if channels == 2 else "in the order of the microphones"
            raise InputError(f"a block must be (samples, {channels}), {order}, not {samples.shape}")
        if not np.isfinite(samples).all():
            raise InputError(
                f"the audio at {block.start_s:.1f} s holds samples that are not finite"
            )
        if block.first_sample == place and block.start_s >= end_s - 1 / RATE_HZ:
            raise InputError("each block's first_sample must count the samples before it")
        if len(samples):
            start_s, end_s, place = min(start_s, block.start_s), block.end_s, block.first_sample
            yield replace(block, samples=samples)
    if end_s > start_s:
        for text in usable_poses(track, start_s, end_s)[1]:
            warnings.warn(text, InputWarning, stacklevel=4)
