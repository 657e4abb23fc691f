"""Puts a recorder's files in order of time, by the dates in their names."""

import glob
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from audition_core.audio_files import AUDIO_SUFFIXES
from audition_core.errors import InputError

_STAMP = re.compile(
    r"(?<!\d)((?:19|20)?\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_Tt $]{0,2}"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[._](\d{3}))?(?!\d)"
)
_ROUNDING_S = 1.0  # A name has whole seconds.
_OVERLAP_S = 3.0


def audio_paths(path: Path, folder: Path, pattern: str) -> list[Path]:
    """The file at `path`, those in that folder and below, or those that `pattern` matches."""
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [file for file in path.rglob("*") if not _hidden(file.relative_to(path))]
    else:
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
        found = [folder / name for name in names]
    files = sorted(
        file for file in found if file.suffix.lower() in AUDIO_SUFFIXES and file.is_file()
    )
    if not files:
        raise InputError(f"{path}: {'holds no audio files' if path.is_dir() else 'no such file'}")
    return files


def _hidden(path: Path) -> bool:
    """Such as what macOS and Windows leave on a card."""
    return any(part.startswith((".", "$")) or part == "__MACOSX" for part in path.parts)


def stamp_of(name: str) -> datetime | None:
    """As in `20260501_053000.WAV` or `site_2026-05-01T05-30-00.flac`."""
    for match in _STAMP.finditer(name):
        year, month, day, hour, minute, second, ms = (int(part or 0) for part in match.groups())
        try:
            return datetime(year + 2000 * (year < 100), month, day, hour, minute, second, 1000 * ms)
        except ValueError:
            continue
    return None


def starts_of(paths: Sequence[Path], durations_s: Sequence[float]) -> list[datetime]:
    """When each timestamped file begins. One that follows another closely continues it."""
    stamps = []
    for path in paths:
        if not (stamp := stamp_of(path.stem)):
            raise InputError(
                f"{path}: has no date and time in its name, such as 20260501_053000; "
                "if the files follow each other without a gap, list them in order under audio"
            )
        stamps.append(stamp)
    order = sorted(range(len(paths)), key=stamps.__getitem__)
    for before, index in pairwise(order):
        end = stamps[before] + timedelta(seconds=durations_s[before])
        gap_s = (stamps[index] - end).total_seconds()
        if gap_s < -min(_OVERLAP_S, durations_s[before] / 2):
            raise InputError(f"{paths[index]}: begins before {paths[before].name} ends")
        if gap_s < _ROUNDING_S:
            stamps[index] = end
    return stamps
