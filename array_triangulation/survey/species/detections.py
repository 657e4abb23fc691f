"""The detection tables that a site file names, and their rows on the site's clock."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath

import numpy as np

from array_triangulation.importers.detections import Detection, read_detections
from array_triangulation.site_file import Site
from array_triangulation.survey.event_table import EVENT_LABELS, SOUND_STEM, sound_stem
from array_triangulation.survey.recordings.chunks import Chunk
from array_triangulation.survey.recordings.paths import paths_of
from array_triangulation.survey.recordings.timestamps import stamp_of
from audition_core.errors import InputError
from audition_core.typing import Array

DETECTION_ROW = np.dtype(
    [
        ("array", "u1"),
        ("start_s", "f8"),
        ("end_s", "f8"),
        ("low_hz", "f4"),
        ("high_hz", "f4"),
        ("species", "O"),
        ("confidence", "f4"),
    ]
)
_SUFFIXES = (".csv", ".txt", ".tsv")


@dataclass(frozen=True)
class _Table:
    path: Path
    arrays: list[int]
    """Those whose entries name it."""
    by_name: bool
    """Whether it was named itself, and not found in a folder."""
    rows: list[Detection]


@dataclass(frozen=True)
class _File:
    """`chunks` are places among those of its array."""

    array: int
    path: Path
    chunks: list[int]


class Detections:
    """Reads the tables at once. One in a folder that cannot be read is left out, with a warning."""

    def __init__(self, site: Site, min_confidence: float) -> None:
        self._names = [name.casefold() for name in site.names]
        self._faults: list[InputError] = []
        self.tables: list[_Table] = []
        arrays = defaultdict(list)
        for array, entry in enumerate(site.entries):
            if "detections" in entry:
                arrays[site.beside(entry["detections"])].append(array)
        for given, own in arrays.items():
            for path in _table_paths(given, site.path.parent):
                try:
                    rows = list(map(_unlabelled, read_detections(path, min_confidence)))
                    self.tables.append(_Table(path, own, path == given, rows))
                except InputError as error:
                    if path == given:
                        raise
                    self._faults.append(error)

    def timed(
        self, recordings: Sequence[Sequence[Chunk]], spans_s: Sequence[Array]
    ) -> tuple[Array, list[str]]:
        """Rows of `DETECTION_ROW` in order of time, one for each array, and warnings.

        For each array, `spans_s` says when its chunks (n, 2) begin and end on the site's clock.
        """
        files = _Files(recordings, self._names)
        rows, lost = [], []
        for table in self.tables:
            files_of = cache(lambda *where, table=table: files.meant(table, *where))
            for row in table.rows:
                if _sound_of(table, row):
                    continue
                found = [
                    (file.array, start_s, start_s + row.end_s - row.start_s, *row[4:])
                    for file in files_of(row.file, row.stations)
                    if (start_s := files.time_s(file, row, spans_s[file.array])) is not None
                ]
                rows += found
                lost += [] if found else [(table.path, row)]
        timed = np.array(list(dict.fromkeys(rows)), DETECTION_ROW)
        more = f", as were those of {len(self._faults) - 1} more tables" * (len(self._faults) > 1)
        warnings = [f"{error}; these detections were left out{more}" for error in self._faults[:1]]
        warnings += [_lost(lost)] if lost else []
        return timed[np.argsort(timed["start_s"], kind="stable")], warnings

    def in_sounds(self, events: Array) -> tuple[dict[int, Detection], list[str]]:
        """The surest detection in each event's separated sound that has any, and warnings."""
        best: dict[int, Detection] = {}
        stale = set()
        for table in self.tables:
            for row in table.rows:
                if sound := row.species and _sound_of(table, row):
                    index = int(sound[1]) - 1
                    if not (0 <= index < len(events) and sound[0] == sound_stem(events, index)):
                        stale.add(sound[0])
                    elif index not in best or row.confidence > best[index].confidence:
                        best[index] = row
        if not stale:
            return best, []
        return best, [
            f"the detections in {len(stale)} separated sounds, such as {min(stale)}, were left "
            "out, since this survey has other events; write its sounds and classify them again"
        ]


def _unlabelled(row: Detection) -> Detection:
    """A survey's own Raven tables have its labels where a user has not put a species."""
    return row._replace(species="") if row.species in EVENT_LABELS else row


def _sound_of(table: _Table, row: Detection) -> re.Match[str] | None:
    return SOUND_STEM.search(row.file or table.path.name)


class _Files:
    """Finds the recordings that a table means, though it was made in another folder or system."""

    def __init__(self, recordings: Sequence[Sequence[Chunk]], names: list[str]) -> None:
        self._recordings, self._names = recordings, names
        self._by_stem: dict[str, list[_File]] = defaultdict(list)
        self._by_array: list[list[_File]] = []
        self._played_s = [np.array([chunk.played_s for chunk in own]) for own in recordings]
        for array, own in enumerate(recordings):
            chunks = defaultdict(list)
            for index, chunk in enumerate(own):
                chunks[chunk.content.path].append(index)
            self._by_array.append([_File(array, *pair) for pair in chunks.items()])
            for file in self._by_array[-1]:
                # HARKBird names its folder after the recording.
                self._by_stem[file.path.stem.casefold().removeprefix("localized_")].append(file)

    def meant(self, table: _Table, name: str, stations: tuple[str, ...]) -> list[_File]:
        """At most one for each array. Recorders that start together may have the same names."""
        wanted = {station.casefold() for station in stations}
        arrays = [a for a in table.arrays if not wanted or self._names[a] in wanted]
        path = PurePosixPath(name.replace("\\", "/")) if name else PurePosixPath(table.path)
        words = path.name.casefold().split(".")
        stems = (".".join(words[:count]) for count in range(len(words), 0, -1))
        named = next(filter(None, map(self._by_stem.get, stems)), [])
        if files := [file for file in named if file.array in arrays]:
            shared = [_shared_folders(path, file.path) for file in files]
            files = [file for file, n in zip(files, shared, strict=True) if n == max(shared)]
        elif not name and (wanted or table.by_name):
            files = [file for array in arrays for file in self._dated(array, table.path)]
        owners = [file.array for file in files]
        return [file for file in files if owners.count(file.array) == 1]

    def time_s(self, file: _File, row: Detection, spans_s: Array) -> float | None:
        """With no file named, times run on through the later files, as they do in Raven."""
        chunks, played_s = self._recordings[file.array], self._played_s[file.array]
        first = chunks[file.chunks[0]]
        at_s = first.played_s - first.in_file_s + row.start_s
        index = max(int(np.searchsorted(played_s, at_s, "right")) - 1, file.chunks[0])
        index = min(index, file.chunks[-1]) if row.file else index
        into_s = at_s - chunks[index].played_s
        return float(spans_s[index, 0] + into_s) if 0 <= into_s < chunks[index].duration_s else None

    def _dated(self, array: int, table: Path) -> list[_File]:
        """The file with the date in a table's name, or else the first."""
        files, stamp = self._by_array[array], stamp_of(table)
        if not stamp or len(files) == 1:
            return files[:1]
        return [file for file in files if stamp_of(file.path) == stamp]


def _shared_folders(named: PurePosixPath, path: Path) -> int:
    pairs = zip(reversed(named.parent.parts), reversed(path.absolute().parent.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0].casefold() == pair[1].casefold(), pairs)))


def _table_paths(given: Path, folder: Path) -> list[Path]:
    """BirdNET leaves its settings among its tables."""

    def is_table(path: Path) -> bool:
        settings = path.stem.lower().endswith("params")
        return path.suffix.lower() in _SUFFIXES and path.is_file() and not settings

    if paths := paths_of(given, folder, is_table):
        return paths
    raise InputError(f"{given}: holds no table of detections ({', '.join(_SUFFIXES)})")


def _lost(rows: list[tuple[Path, Detection]]) -> str:
    table, row = rows[0]
    where = "".join(f" in {name}" for name in filter(None, [row.file, ", ".join(row.stations)]))
    return (
        f"{len(rows)} detections fit none of the recordings, or several, and were left out, "
        f"such as that at {row.start_s:g} s{where} in {table}"
    )
