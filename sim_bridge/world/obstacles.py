"""Boxes in the empty room. They stop the base and the lidar; sound passes through them."""

import numpy as np

from audition_core.typing import Array

_SIDE_M = (0.15, 1.2)
_FREE_M = 0.55  # Round the places that must stay free.


def scatter(count: int, floor_m: Array, free_m: Array, rng: np.random.Generator) -> Array:
    """Up to `count` boxes (n, 2, 2), clear of the places `free_m` (k, 2). They may overlap."""
    centres, sides = (
        rng.uniform(0, floor_m, (20 * count, 2)),
        rng.uniform(*_SIDE_M, (20 * count, 2)),
    )
    boxes = np.stack([centres - sides / 2, centres + sides / 2], axis=1)
    return boxes[_gaps_m(free_m, boxes).min(axis=0) > _FREE_M][:count]


def _gaps_m(points_m: Array, boxes: Array) -> Array:
    """The distances (..., boxes) from `points_m` (..., 2)."""
    points = points_m[..., None, :]
    return np.linalg.norm(points - np.clip(points, boxes[:, 0], boxes[:, 1]), axis=-1)
