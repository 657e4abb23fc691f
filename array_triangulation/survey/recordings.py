"""Finds what each array of a site has recorded, and cuts it into chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation import odas
from array_triangulation.array_files import ArrayFile, channel_list
from array_triangulation.harkbird import HarkBirdFolder
from array_triangulation.microphone_files import read_microphones
from array_triangulation.settings import ListenerSettings
from array_triangulation.site_file import Site
from array_triangulation.survey.audio_paths import audio_paths
from array_triangulation.survey.chunks import AudioContent, Chunk, TrackContent
from array_triangulation.survey.timestamps import stamp_of, starts_of
from audition_core.arrays import Array
from audition_core.errors import InputError, NoAudioError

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

    @classmethod
    def of(cls, site: Site, settings: ListenerSettings) -> "Recordings":
        """Opens every file, so that a fault shows before the work begins."""
        warnings: list[str] = []
        found = [_recording(site, entry, settings, warnings) for entry in site.entries]
        paths = [{c.content.path.resolve() for c in chunks} for chunks, _ in found]
        for index, entry in enumerate(site.entries):
            for other, own in zip(site.entries[:index], paths, strict=False):
                if own & paths[index] and other.get("channels") == entry.get("channels"):
                    raise InputError(
                        f"{min(own & paths[index])}: is given for both {other['name']} and "
                        f"{entry['name']}"
                    )
        dated = next((index for index, (_, start) in enumerate(found) if start), 0)
        zero = found[dated][1]
        timed = []
        for entry, (chunks, start) in zip(site.entries, found, strict=True):
            late_s = _between_s(zero, start) if start and zero else 0.0
            late_s += entry.get("offset_s", 0.0)
            timed.append([replace(chunk, start_s=chunk.start_s + late_s) for chunk in chunks])
        if zero and (reset_s := _first_shared_s(timed)) > _RESET_S:
            zero += timedelta(seconds=reset_s)
            timed = [[replace(c, start_s=c.start_s - reset_s) for c in own] for own in timed]
        return cls(timed, zero, dated, warnings)


def _first_shared_s(recordings: list[list[Chunk]]) -> float:
    """When two arrays first record on the same day or so."""
    starts = sorted((chunk.start_s, array) for array, own in enumerate(recordings) for chunk in own)
    shared = (at_s for (at_s, a), (next_s, b) in pairwise(starts) if a != b and next_s - at_s < 1e5)
    return next(shared, 0.0)


def _between_s(earlier: datetime, later: datetime) -> float:
    """A time without a zone is taken to be in the other's."""
    first = earlier.replace(tzinfo=earlier.tzinfo or later.tzinfo)
    return (later.replace(tzinfo=later.tzinfo or first.tzinfo) - first).total_seconds()


def _recording(
    site: Site, entry: dict[str, Any], settings: ListenerSettings, warnings: list[str]
) -> tuple[list[Chunk], datetime | None]:
    """Chunks timed from the recording's own beginning, and when that was."""
    kinds = [kind for kind in _INPUTS if kind in entry]
    if len(kinds) != 1:
        raise InputError(f"{site.path}: array {entry['name']}: give one of {', '.join(_INPUTS)}")
    if kinds == ["audio"]:
        chunks, start = _audio(site, entry, settings, warnings)
    else:
        path = site.beside(entry[kinds[0]])
        folder = HarkBirdFolder.read(path) if kinds == ["harkbird"] else None
        tracks = (
            folder.tracks
            if folder
            else odas.read_odas(path, entry.get("odas_hop_s", odas.HOP_S))[0]
        )
        chunks, start = list(_track_chunks(path, tracks, folder)), stamp_of(path)
    if "start" in entry:
        try:
            start = datetime.fromisoformat(entry["start"].replace("Z", "+00:00"))
        except ValueError as error:
            raise InputError(
                f"{site.path}: start must be like 2026-05-01T05:30:00, not {entry['start']!r}"
            ) from error
    return chunks, start


def _audio(
    site: Site, entry: dict[str, Any], settings: ListenerSettings, warnings: list[str]
) -> tuple[list[Chunk], datetime | None]:
    if "mics" not in entry:
        raise InputError(f"{site.path}: array {entry['name']}: audio needs mics")
    microphones = read_microphones(site.beside(entry["mics"]))
    channels = channel_list(entry.get("channels", ""))
    listed = isinstance(entry["audio"], list)
    names = entry["audio"] if listed else [entry["audio"]]
    paths = [path for n in names for path in audio_paths(site.beside(n), site.path.parent)]
    files = []
    for path in paths:
        try:
            files.append(ArrayFile.open(path, microphones, channels))
        except NoAudioError as error:
            if len(paths) == 1 or (listed and not stamp_of(path) and path != paths[-1]):
                raise
            warnings.append(f"{error}, and was left out")
    if not files:
        raise InputError(f"{site.path}: array {entry['name']}: its audio files hold no samples")
    durations_s = [file.duration_s for file in files]
    stamped = all(stamp_of(file.path) for file in files)
    if stamped or (len(files) > 1 and not (listed and len(paths) == len(names))):
        stamps = starts_of([file.path for file in files], durations_s)
        start: datetime | None = min(stamps)
        starts_s = [(stamp - min(stamps)) / timedelta(seconds=1) for stamp in stamps]
    else:
        start, starts_s = None, [0.0, *accumulate(durations_s[:-1])]
    chunks, played_s = [], 0.0
    for start_s, file in sorted(zip(starts_s, files, strict=True), key=lambda pair: pair[0]):
        content = AudioContent(file, settings, len(paths) == 1)
        cuts_s = [CHUNK_S * n for n in range(max(round(file.duration_s / CHUNK_S), 1))]
        for cut_s, end_s in zip(cuts_s, [*cuts_s[1:], file.duration_s], strict=True):
            chunks.append(Chunk(content, start_s + cut_s, cut_s, played_s + cut_s, end_s - cut_s))
        played_s += file.duration_s
    return chunks, start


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
