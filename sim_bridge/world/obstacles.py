"""Boxes on the floor. They stop the base and the lidar; sound passes through them."""

import numpy as np
from scipy import ndimage

from audition_core.typing import Array

NO_BOXES = np.empty((0, 2, 2))  # Each box is its lowest and its highest corner.
_SIDE_M = (0.15, 1.2)
_FREE_M = 0.55  # Round the places that must stay free.
_CELL_M = 0.04


def scatter(count: int, floor_m: Array, free_m: Array, rng: np.random.Generator) -> Array:
    """Up to `count` boxes (n, 2, 2), clear of the places `free_m` (k, 2). They may overlap."""
    centres, sides = (
        rng.uniform(0, floor_m, (20 * count, 2)),
        rng.uniform(*_SIDE_M, (20 * count, 2)),
    )
    boxes = np.stack([centres - sides / 2, centres + sides / 2], axis=1)
    return boxes[gaps_m(free_m, boxes).min(axis=0) > _FREE_M][:count]


def gaps_m(points_m: Array, boxes: Array) -> Array:
    """The distances (..., boxes) from `points_m` (..., 2)."""
    points = points_m[..., None, :]
    return np.linalg.norm(points - np.clip(points, boxes[:, 0], boxes[:, 1]), axis=-1)


def clearance_m(points_m: Array, floor_m: Array, boxes: Array) -> Array:
    """How far `points_m` (..., 2) are from the nearest wall or box."""
    walls_m = np.minimum(points_m, floor_m - points_m).min(axis=-1)
    return np.minimum(walls_m, gaps_m(points_m, boxes).min(axis=-1, initial=np.inf))


def connected(ends_m: Array, floor_m: Array, boxes: Array, radius_m: float) -> bool:
    """Whether a disc of `radius_m` can get from one of `ends_m` (2, 2) to the other."""
    cells_m = _CELL_M * np.moveaxis(np.indices((floor_m / _CELL_M).astype(int) + 1), 0, -1)
    regions = ndimage.label(clearance_m(cells_m, floor_m, boxes) > radius_m)[0]
    first, second = regions[tuple(np.rint(ends_m / _CELL_M).astype(int).T)]
    return bool(first and first == second)
