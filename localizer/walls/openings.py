"""Whether a place lies in a doorway or a gap, and what floor lies behind it."""

import numpy as np
from scipy import ndimage

from audition_core.typing import Array
from localizer.walls.walls import Walls

_CELL_M, _HALF = 0.1, 45
_STEPS = np.arange(-_HALF, _HALF + 1)
_OFFSETS = _CELL_M * np.add.outer(1j * _STEPS, _STEPS)
_PLUG_M = 0.65  # A disc of this radius shuts a door, from anywhere within 0.4 m of its middle.
_AROUND = np.abs(_OFFSETS) > _PLUG_M
_NEAR = _AROUND & (np.abs(_OFFSETS) < 2.2)  # A longer way round does not count.
_RIM = _AROUND & (np.abs(_OFFSETS) < _PLUG_M + 2 * _CELL_M)
_LEAST_M2 = 0.6


def behind(walls: Walls, place: complex, listeners: Array) -> Array:
    """The places (n,) whose sound reaches all `listeners` (m,) only by way of `place`.

    There are none unless it is in an opening, through which some floor has been seen.
    """
    cells = walls.cells(place + _OFFSETS)
    solid, free = walls.solid.take(cells), walls.free.take(cells)
    parts = ndimage.label(free & ~solid & _NEAR)[0]
    beside, towards = np.unique(parts[_RIM]), listeners - place
    # A listener's side is where it stands, or else where its line of sight comes in.
    seeds = np.append(towards, towards * (_PLUG_M + _CELL_M) / (np.abs(towards) + 1e-9)) / _CELL_M
    rows, columns = np.clip(np.rint([seeds.imag, seeds.real]).astype(int) + _HALF, 0, 2 * _HALF)
    stands, looks = parts[rows, columns].reshape(2, -1)
    visited = np.where(stands > 0, stands, looks)
    areas_m2 = np.bincount(parts.ravel()) * _CELL_M**2
    beyond = [
        part for part in beside if part and part not in visited and areas_m2[part] > _LEAST_M2
    ]
    if not (beyond and visited.any()):
        return np.zeros(0, complex)
    # The room may go on where nothing has been seen, on that side.
    through = np.isin(parts, beyond)
    ahead = (_OFFSETS * _OFFSETS[through].mean().conjugate()).real > 0
    rooms = ndimage.label(~solid & _AROUND & ahead & (through | (parts == 0)))[0]
    return place + _OFFSETS[np.isin(rooms, rooms[through & ahead]) & (rooms > 0)]
