"""An occupancy grid of the robot's surroundings, from scans at known poses."""

import numpy as np

from audition_core.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from audition_core.typing import Array

CELL_M = 0.05
REACH_M = 5.0  # Farther returns are too sparse to draw a wall.
_SIDE = 512
_HALF = round(REACH_M / CELL_M) + 1
_SECTORS = 360
_HIT, _MOST, _LEAST = 2, 8, -2  # A wall is drawn by two scans, and cleared by eight.
_WIDEST_GAP = np.radians(12)
_AVERAGED = 20
_OFFSETS = np.add.outer(1j * np.arange(-_HALF, _HALF + 1), np.arange(-_HALF, _HALF + 1)) * CELL_M
_DISTANCES_M = np.abs(_OFFSETS).astype(np.float32)


def _sector(offsets: Array) -> Array:
    return np.rint(np.angle(offsets) * (_SECTORS / (2 * np.pi))).astype(int) % _SECTORS


_SECTOR_OF_CELL = _sector(_OFFSETS)


class LocalGrid:
    """A square of 25 m that scrolls with the robot. Points are complex numbers, in metres."""

    def __init__(self, centre: complex) -> None:
        self._corner = centre - _SIDE * CELL_M * (0.5 + 0.5j)
        self._odds = np.zeros((_SIDE, _SIDE), np.int8)
        self._seen = np.zeros((_SIDE, _SIDE), bool)
        self._hits = np.zeros((_SIDE, _SIDE), np.int8)
        self._in_cell = np.zeros((_SIDE, _SIDE), np.complex64)  # The hits' mean, from its corner.

    def add(self, lidar: complex, ends: Array, returned: Array) -> None:
        """Take beams from `lidar` to `ends` (n,), where those that `returned` hit something."""
        self._scroll(lidar)
        window, beams = self._window(lidar), ends - lidar
        swept_m = _swept_m(beams)
        passed = swept_m[_SECTOR_OF_CELL] - 2 * CELL_M > _DISTANCES_M
        odds = self._odds[window]
        odds -= passed & (odds > _LEAST)
        self._seen[window] |= passed

        points = (ends[returned & (np.abs(beams) < REACH_M)] - self._corner) / CELL_M
        cells = points.imag.astype(int), points.real.astype(int)
        self._hits[cells] = np.minimum(self._hits[cells] * (self._odds[cells] > 0) + 1, _AVERAGED)
        in_cell = points - (cells[1] + 1j * cells[0])
        self._in_cell[cells] += (in_cell - self._in_cell[cells]) / self._hits[cells]
        self._odds[cells] = np.minimum(self._odds[cells] + _HIT, _MOST)
        self._seen[cells] = True

    def surfaces(self, near: complex) -> Array:
        """Where the beams ended (n,), on average, in each occupied cell within reach."""
        window = self._window(near)
        rows, columns = np.nonzero(self._odds[window] > 0)
        cells = columns + window[1].start + 1j * (rows + window[0].start)
        return self._corner + CELL_M * (cells + self._in_cell[window][rows, columns])

    def grid(self) -> OccupancyGrid | None:
        """The part that has been seen, if any has."""
        rows, columns = (np.flatnonzero(self._seen.any(axis=axis)) for axis in (1, 0))
        if not len(rows):
            return None
        part = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        cells = np.where(self._seen[part], np.int8(FREE), np.int8(UNKNOWN))
        cells[self._odds[part] > 0] = OCCUPIED
        corner = self._corner + CELL_M * complex(columns[0], rows[0])
        return OccupancyGrid(cells, CELL_M, np.array([corner.real, corner.imag, 0.0]))

    def _window(self, centre: complex) -> tuple[slice, slice]:
        cell = (centre - self._corner) / CELL_M
        row, column = (int(np.clip(at, _HALF, _SIDE - _HALF - 1)) for at in (cell.imag, cell.real))
        return slice(row - _HALF, row + _HALF + 1), slice(column - _HALF, column + _HALF + 1)

    def _scroll(self, centre: complex) -> None:
        off = (centre - self._corner) / CELL_M - _SIDE * (0.5 + 0.5j)
        if max(abs(off.real), abs(off.imag)) < _SIDE / 2 - _HALF - 2:
            return
        shift = round(off.imag), round(off.real)
        self._corner += CELL_M * complex(shift[1], shift[0])
        rows, columns = (np.arange(_SIDE) + by for by in shift)
        kept = np.outer((rows >= 0) & (rows < _SIDE), (columns >= 0) & (columns < _SIDE))
        for layer in self._odds, self._seen, self._hits, self._in_cell:
            layer[:] = layer[np.ix_(rows % _SIDE, columns % _SIDE)] * kept


def _swept_m(beams: Array) -> Array:
    """How far each sector is free: the shorter of the beams on its two sides."""
    order = np.argsort(np.angle(beams))
    angles, lengths_m = np.angle(beams)[order], np.minimum(np.abs(beams), REACH_M)[order]
    centres = np.angle(np.exp(2j * np.pi * np.arange(_SECTORS) / _SECTORS))
    after = np.searchsorted(angles, centres) % len(beams)
    gaps = (angles[after] - angles[after - 1]) % (2 * np.pi)
    swept_m = np.minimum(lengths_m[after], lengths_m[after - 1]) * (gaps > 0) * (gaps < _WIDEST_GAP)
    np.minimum.at(swept_m, _sector(beams), np.abs(beams))
    return swept_m.astype(np.float32)
