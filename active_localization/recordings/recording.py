"""A recorded drive: audio or bearings, and poses, from two files or from a ROS 2 bag."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np

from audition_core.audio.ear_files import ear_blocks, live_ears
from audition_core.audio.files import duration_s
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError
from audition_core.files.pose_checks import heading_warning, usable_poses
from audition_core.files.poses import read_poses, unix_unit_s
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import LidarSettings, Scan
from audition_core.pose_track import PoseTrack
from binaural_frontend.settings import InputSettings
from binaural_frontend.stream import Heard

Sights = Iterable[tuple[float, Scan | OccupancyGrid]]
_TWO_EARS = InputSettings()
_HOW_TO_START = (
    "say when the audio began on the poses' clock with --audio-start, "
    "such as `--audio-start {:.15g}` if it began with the first pose"
)


def _only_the_map(_: LidarSettings, given: OccupancyGrid | None) -> Sights:
    return [(-math.inf, given)] if given else []


@dataclass(frozen=True)
class Recording:
    """`blocks` can be read once. They and `track` are on one clock, and begin at `start_s`."""

    blocks: Iterable[Heard]
    track: PoseTrack
    duration_s: float
    start_s: float = 0.0
    warnings: tuple[str, ...] = ()
    sights: Callable[[LidarSettings, OccupancyGrid | None], Sights] = _only_the_map
    """The scans and maps that go with it, given the lidar and any map from a file."""

    def audio(self) -> Iterator[AudioBlock]:
        """`blocks`, for a use that bearings will not do for."""
        for block in self.blocks:
            if not isinstance(block, AudioBlock):
                raise InputError("the recording holds bearings, and this needs the audio itself")
            yield block


@contextmanager
def open_recording(
    path: Path,
    poses: Path | None,
    *,
    audio_start: str | None = None,
    odom_topic: str = "odom",
    namespace: str = "",
    settings: InputSettings = _TWO_EARS,
) -> Iterator[Recording]:
    """An audio file or ODAS's output with its pose table, or a bag."""
    if poses:
        if settings.audio_topic:
            raise InputError("--audio-topic is for a bag, which has its own poses")
        yield _from_files(path, poses, audio_start, settings)
        return
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.is_dir() and path.suffix.lower() not in (".mcap", ".db3"):
        raise InputError(
            f"{path}: an audio file needs --poses CSV; a bag is a folder, .mcap or .db3"
        )
    if audio_start is not None:
        raise InputError("--audio-start is for an audio file; a bag's audio has its own stamps")
    from active_localization.recordings.bags import open_bag  # Only bags need rosbags.

    with open_bag(path, odom_topic, namespace, settings) as bag:
        length_s = bag.end_s - bag.start_s
        track, warnings = _usable(path, bag.track, bag.start_s, bag.end_s)
        if bag.cut_off:
            cause = "was cut off or is damaged, as when a battery runs flat"
            warnings = (f"{path}: {cause}; {length_s:.1f} s of audio could be read", *warnings)
        blocks = _live(bag.blocks, path)
        yield Recording(blocks, track, length_s, bag.start_s, warnings, bag.walls.sights)


def is_odas(path: Path) -> bool:
    """By its suffix. Its sinks' files are often named .txt."""
    return path.suffix.lower() in (".json", ".txt")


def _from_files(
    path: Path, poses: Path, audio_start: str | None, settings: InputSettings
) -> Recording:
    blocks: Iterable[Heard]
    if is_odas(path):
        from array_triangulation.importers.odas import odas_bearings  # Slow to import.

        blocks = list(odas_bearings(path, settings.odas_hop_s))
        length_s = blocks[-1].end_s
    else:
        blocks, length_s = ear_blocks(path, settings.channel_map), duration_s(path)
    track = read_poses(poses)
    if np.ptp(track.times_s) > 300 * length_s and np.median(np.diff(track.times_s)) >= 1:
        raise InputError(
            f"{poses}: runs far past the audio; give seconds, "
            "or call the column time_ms, time_us or time_ns"
        )
    start_s, first_s = _seconds(audio_start or "0"), track.times_s[0]
    advice = _HOW_TO_START.format(first_s)
    if min(track.end_s, start_s + length_s) <= max(first_s, start_s):
        raise InputError(
            f"{poses}: the poses ({first_s:.1f} to {track.end_s:.1f} s) do not overlap "
            f"the audio ({start_s:.1f} to {start_s + length_s:.1f} s); {advice}"
        )
    times_s = (track.times_s - start_s).round(6)  # A Unix time holds no more than that.
    track, warnings = _usable(poses, PoseTrack.of(times_s, track.poses), 0, length_s)
    if audio_start is None and first_s > 1 and track.end_s > length_s + 1:
        warnings += (f"{poses}: begins and ends after the audio; if their clocks differ, {advice}",)
    return Recording(_live(blocks, path), track, length_s, 0.0, warnings)


def _live(blocks: Iterable[Heard], path: Path) -> Iterator[Heard]:
    """Audio that can tell no direction is refused at its end."""
    blocks = iter(blocks)
    if not isinstance(first := next(blocks, None), AudioBlock):
        yield from chain([first] if first else [], blocks)
        return
    audio = (block for block in chain([first], blocks) if isinstance(block, AudioBlock))
    yield from live_ears(audio, path)


def _seconds(text: str) -> float:
    """A number, or an ISO 8601 time as a Unix time."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number * unix_unit_s(number)
    try:
        return datetime.fromisoformat(text.upper().replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        raise InputError(
            "--audio-start must be seconds, or a time such as 2026-05-01T05:30:00.250+02:00, "
            f"not {text!r}"
        ) from None


def _usable(
    path: Path, track: PoseTrack, start_s: float, end_s: float
) -> tuple[PoseTrack, tuple[str, ...]]:
    try:
        track, warnings = usable_poses(track, start_s, end_s)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return track, tuple(f"{path}: {text}" for text in [*warnings, heading_warning(track)] if text)
