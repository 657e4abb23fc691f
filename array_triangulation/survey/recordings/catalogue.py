"""Finds what each array of a site has recorded, and cuts it into chunks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import accumulate, combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation.importers import odas
from array_triangulation.importers.harkbird import HarkBirdFolder
from array_triangulation.listener.files import ArrayFile
from array_triangulation.microphones.files import read_microphones
from array_triangulation.settings import ListenerSettings
from array_triangulation.site_file import Site
from array_triangulation.survey.recordings.audio_paths import audio_paths
from array_triangulation.survey.recordings.chunks import (
    AudioContent,
    Chunk,
    Content,
    RecorderContent,
    TrackContent,
)
from array_triangulation.survey.recordings.file_dates import Dates, dates_of, starts_of, typed_date
from array_triangulation.survey.recordings.timestamps import stamp_of
from audition_core.audio.channels import channel_list
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError, NoAudioError
from audition_core.typing import Array

CHUNK_S = 60.0
_RESET_S = 3e7  # A clock that is a year early has been reset, and must not be the origin of time.
_INPUTS = ("audio", "harkbird", "odas")


@dataclass(frozen=True)
class Recordings:
    """Each array's chunks in order, timed from `zero` on the clock of the `dated` array."""

    chunks: list[list[Chunk]]
    zero: datetime | None
    dated: int
    warnings: list[str]
    readings: dict[str, str]
    """For each array, how its date was read."""

    @classmethod
    def of(cls, site: Site, settings: ListenerSettings) -> "Recordings":
        """Opens every file, so that a fault shows before the work begins."""
        warnings: list[str] = []
        found = [_recording(site, entry, settings, warnings) for entry in site.entries]
        inputs = [{_input(chunk.content) for chunk in chunks} for chunks, _ in found]
        for (first, own), (second, other) in combinations(zip(site.names, inputs, strict=True), 2):
            if shared := own & other:
                raise InputError(f"{min(shared)[0]}: is given for both {first} and {second}")
        starts, readings = _in_one_zone(site.names, [dates for _, dates in found])
        dated = next((index for index, start in enumerate(starts) if start), 0)
        zero = starts[dated]
        timed = []
        for entry, (chunks, _), start in zip(site.entries, found, starts, strict=True):
            late_s = (start - zero).total_seconds() if start and zero else 0.0
            late_s += entry.get("offset_s", 0.0)
            timed.append([replace(chunk, start_s=chunk.start_s + late_s) for chunk in chunks])
        if zero and (reset_s := _first_shared_s(timed)) > _RESET_S:
            zero += timedelta(seconds=reset_s)
            timed = [[replace(c, start_s=c.start_s - reset_s) for c in own] for own in timed]
        return cls(timed, zero, dated, warnings, readings)


def _input(content: Content) -> tuple[Path, tuple[int, ...]]:
    """Arrays may share a file, each with channels of its own."""
    channels = content.file.channels if isinstance(content, AudioContent | RecorderContent) else ()
    return content.path.resolve(), tuple(sorted(channels))


def _first_shared_s(recordings: list[list[Chunk]]) -> float:
    """When two arrays first record on the same day or so."""
    starts = sorted((chunk.start_s, array) for array, own in enumerate(recordings) for chunk in own)
    shared = (at_s for (at_s, a), (next_s, b) in pairwise(starts) if a != b and next_s - at_s < 1e5)
    return next(shared, 0.0)


def _in_one_zone(
    names: list[str], dates: list[Dates | None]
) -> tuple[list[datetime | None], dict[str, str]]:
    """Each array's start and its reading. One without a zone gets the others' local one."""
    zones = [zone for own in dates if own and (zone := min(own.times).tzinfo)]
    zone = min(zones, key=lambda zone: zone == timezone.utc, default=None)
    starts: list[datetime | None] = []
    readings = {}
    for name, own in zip(names, dates, strict=True):
        start = min(own.times) if own else None
        starts.append(start and start.replace(tzinfo=start.tzinfo or zone))
        if own and start:
            assumed = f", and taken to be in {zone}" if zone and not start.tzinfo else ""
            readings[name] = own.reading + assumed
        elif any(dates):
            readings[name] = "has no date, and is taken to begin with the first array that has"
    return starts, readings


def _recording(
    site: Site, entry: dict[str, Any], settings: ListenerSettings, warnings: list[str]
) -> tuple[list[Chunk], Dates | None]:
    """Chunks timed from the recording's own beginning, and when that was."""
    kinds = [kind for kind in _INPUTS if kind in entry]
    if len(kinds) != 1:
        raise InputError(f"{site.path}: array {entry['name']}: give one of {', '.join(_INPUTS)}")
    if kinds == ["audio"]:
        chunks, dates = _audio(site, entry, settings, warnings)
    else:
        path = site.beside(entry[kinds[0]])
        folder = HarkBirdFolder.read(path) if kinds == ["harkbird"] else None
        tracks = (
            folder.tracks
            if folder
            else odas.read_odas(path, entry.get("odas_hop_s", odas.HOP_S))[0]
        )
        chunks, dates = list(_track_chunks(path, tracks, folder)), _dates(site, entry, [path])
    return chunks, _start(site, entry) or dates


@contextmanager
def _naming(site: Site, entry: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{site.path}: array {entry['name']}: {error}") from error


def _start(site: Site, entry: dict[str, Any]) -> Dates | None:
    with _naming(site, entry):
        return typed_date(entry["start"], entry.get("date_order", "")) if "start" in entry else None


def _dates(site: Site, entry: dict[str, Any], paths: list[Path]) -> Dates | None:
    start = _start(site, entry)
    with _naming(site, entry):
        return dates_of(paths, entry.get("date_order", ""), start.times[0] if start else None)


def _audio(
    site: Site, entry: dict[str, Any], settings: ListenerSettings, warnings: list[str]
) -> tuple[list[Chunk], Dates | None]:
    if "mics" not in entry and "mono" not in entry:
        raise InputError(f"{site.path}: array {entry['name']}: audio needs mics")
    microphones = None
    if "mics" in entry:
        microphones = read_microphones(site.beside(entry["mics"])).in_air(site.poses.speed_m_s)
    channels = channel_list(entry.get("channels", ""))
    listed = isinstance(entry["audio"], list)
    names = entry["audio"] if listed else [entry["audio"]]
    paths = [path for n in names for path in audio_paths(site.beside(n), site.path.parent)]
    files = []
    for path in paths:
        try:
            files.append(
                ArrayFile.open(path, microphones, channels)
                if microphones
                else _mono(path, channels)
            )
        except NoAudioError as error:
            if len(paths) == 1 or (listed and not stamp_of(path) and path != paths[-1]):
                raise
            warnings.append(f"{error}, and was left out")
    if not files:
        raise InputError(f"{site.path}: array {entry['name']}: its audio files hold no samples")
    durations_s = [file.duration_s for file in files]
    usable = [file.path for file in files]
    if dates := _dates(site, entry, usable):
        starts = starts_of(usable, dates, durations_s)
        first = min(starts)
        starts_s = [(start - first).total_seconds() for start in starts]
    elif len(files) == 1 or (listed and len(paths) == len(names)):
        starts_s = [0.0, *accumulate(durations_s[:-1])]
    else:
        raise InputError(
            f"{min(usable, key=lambda path: bool(stamp_of(path)))}: has no date and time in its "
            "name, such as 20260501_053000; if the files follow each other without a gap, list "
            "them in order under audio"
        )
    chunks, played_s = [], 0.0
    for start_s, file in sorted(zip(starts_s, files, strict=True), key=lambda pair: pair[0]):
        content: Content = (
            AudioContent(file, settings, len(paths) == 1)
            if isinstance(file, ArrayFile)
            else RecorderContent(file)
        )
        cuts_s = [CHUNK_S * n for n in range(max(round(file.duration_s / CHUNK_S), 1))]
        for cut_s, end_s in zip(cuts_s, [*cuts_s[1:], file.duration_s], strict=True):
            chunks.append(Chunk(content, start_s + cut_s, cut_s, played_s + cut_s, end_s - cut_s))
        played_s += file.duration_s
    return chunks, dates


def _mono(path: Path, channels: list[int]) -> AudioFile:
    """The first channel, unless the site file names another."""
    file = AudioFile.of(path)
    if len(channels) > 1 or not set(channels) <= set(file.channels):
        raise InputError(f"{path}: channels must be one of 0 to {file.channels[-1]} for a recorder")
    return replace(file, channels=channels or [0])


def _track_chunks(path: Path, tracks: Array, folder: HarkBirdFolder | None) -> Iterator[Chunk]:
    minutes = (tracks["time_s"] + 1e-6) // CHUNK_S
    for own in np.split(tracks, np.flatnonzero(np.diff(minutes)) + 1):
        start_s = float((own["time_s"][0] + 1e-6) // CHUNK_S * CHUNK_S) if len(own) else 0.0
        part = folder and replace(
            folder,
            tracks=own,
            sounds={i: folder.sounds[i] for i in sorted({*own["id"].tolist()} & {*folder.sounds})},
        )
        yield Chunk(TrackContent(path, own, part), start_s, start_s, start_s, CHUNK_S)
