"""Tracks from HARKBird 4's MUSIC spectrum, for folders in which its own tracker was turned off."""

from itertools import dropwhile
from pathlib import Path

import numpy as np

from array_triangulation.stft import vertex
from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.typing import Array

_AZIMUTHS = 72  # From -180° in steps of 5°.
_LARGEST_MB = 500
# In median absolute deviations over its row, as the scale depends on the gain. In HARKBirdNET's
# three examples, songs reach 10 to 27, and the pauses between them mostly 2 to 7.
_PROMINENT = 8.0
_SAME_TRACK = np.radians(10)


def spectrum_peaks(path: Path) -> tuple[Array, int]:
    """Reports (row, id, elevation, azimuth) of the peaks that last, and the number of rows.

    Only a row's highest peak counts, since side lobes are often more than half as high.
    """
    spectrum = _read(path)
    spectrum -= np.median(spectrum, axis=1, keepdims=True)
    spread = np.median(np.abs(spectrum), axis=1)
    rows = np.flatnonzero(spectrum.max(axis=1) > _PROMINENT * spread)
    columns = spectrum[rows].argmax(axis=1)
    left, top, right = (spectrum[rows, (columns + step) % _AZIMUTHS] for step in (-1, 0, 1))
    azimuths = (columns + vertex(left, top, right)) * 2 * np.pi / _AZIMUTHS - np.pi
    turns = np.abs(wrap(np.diff(azimuths, prepend=0)))
    ids = np.cumsum((np.diff(rows, prepend=-2) > 1) | (turns > _SAME_TRACK))
    reports = np.column_stack([rows, ids, 0 * rows, azimuths])
    return reports[np.bincount(ids)[ids] > 1], len(spectrum)


def _read(path: Path) -> Array:
    try:
        if path.stat().st_size > _LARGEST_MB * 10**6:
            raise ValueError(f"is larger than {_LARGEST_MB} MB")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = ((number, _cells(line)) for number, line in enumerate(file, 1))
            below_title = dropwhile(lambda line: len(line[1]) < _AZIMUTHS / 2, lines)
            rows = [_row(number, cells) for number, cells in below_title if cells]
        if not rows:
            raise ValueError(f"has no row of {_AZIMUTHS} numbers")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    return np.reshape(rows, (-1, _AZIMUTHS)).clip(-1e30, 1e30)


def _cells(line: str) -> list[str]:
    """HARKBird writes tabs. Beside those or semicolons, a comma is a decimal mark."""
    line = line.replace(",", "." if "\t" in line or ";" in line else " ")
    return line.replace(";", " ").replace('"', " ").strip("\x1a").split()


def _row(number: int, cells: list[str]) -> Array:
    """Digital silence gives NaN or an infinite level, and so no peak."""
    try:
        row = np.array(cells, float).reshape(_AZIMUTHS)
    except ValueError as error:
        raise ValueError(f"line {number} is not {_AZIMUTHS} numbers, one for each 5°") from error
    return row if np.isfinite(row).all() else np.zeros(_AZIMUTHS)
