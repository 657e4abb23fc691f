"""Puts a recorder's files in order of time, by the dates in their names."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from audition_core.errors import InputError

_AFTER_YEAR = (
    r"[-_.]?(\d\d)[-_.]?(\d\d)[-_Tt $]{0,2}(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[._](\d{3}))?(?!\d)"
)
# A whole year first, and of those the last: a plot's number may stand in front.
_STAMPS = [re.compile(rf"(?<!\d)(?=({year}){_AFTER_YEAR})") for year in (r"(?:19|20)\d\d", r"\d\d")]
_ROUNDING_S = 1.0  # A name has whole seconds.
_OVERLAP_S = 3.0


def stamp_of(path: Path) -> datetime | None:
    """As in `20260501_053000.WAV`, `oak_2026-05-01T05-30-00.flac` or `20260501/053000.WAV`."""
    for name in path.name, f"{path.parent.name}_{path.name}":
        for match in (match for stamp in _STAMPS for match in [*stamp.finditer(name)][::-1]):
            year, month, day, hour, minute, second, ms = (int(part or 0) for part in match.groups())
            if name != path.name and match.end(6) <= len(path.parent.name):
                continue  # The folder's own time is not each file's.
            try:
                year += 2000 * (year < 100)
                return datetime(year, month, day, hour, minute, second, 1000 * ms)
            except ValueError:
                continue
    return None


def starts_of(paths: Sequence[Path], durations_s: Sequence[float]) -> list[datetime]:
    """When each timestamped file begins. One that follows another closely continues it."""
    stamps = []
    for path in paths:
        if not (stamp := stamp_of(path)):
            raise InputError(
                f"{path}: has no date and time in its name, such as 20260501_053000; "
                "if the files follow each other without a gap, list them in order under audio"
            )
        stamps.append(stamp)
    starts = list(stamps)
    for before, index in pairwise(sorted(range(len(paths)), key=stamps.__getitem__)):
        overlap_s = durations_s[before] - (stamps[index] - stamps[before]).total_seconds()
        if overlap_s > min(_OVERLAP_S, durations_s[before] / 2):
            raise InputError(f"{paths[index]}: begins before {paths[before].name} ends")
        end = starts[before] + timedelta(seconds=durations_s[before])
        if abs((stamps[index] - end).total_seconds()) < _ROUNDING_S:
            starts[index] = end
    return starts
