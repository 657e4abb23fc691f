"""What the lidar sees, as something to keep paths away from."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from audition_core.arrays import Array


def scan_points(angles: Array, ranges_m: Array) -> Array:
    """The returns (n, 2) of a scan in the lidar's frame."""
    seen = np.isfinite(ranges_m) & (ranges_m > 0)
    return ranges_m[seen, None] * np.stack([np.cos(angles[seen]), np.sin(angles[seen])], 1)


class Obstacles:
    """Points (n, 2) that the robot's centre must stay `radius_m` from."""

    def __init__(self, points_m: Array, radius_m: float) -> None:
        self._points_m = points_m
        self._radius_m = radius_m

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points_m)

    def blocked(self, pose: Array, paths: Array, leeway_m: float = 0.0) -> Array:
        """Which places on `paths` (..., 3) are too near. A robot that already is may draw away."""
        limit_m = min(self._radius_m - leeway_m, self._tree.query(pose[:2])[0] - 1e-6)
        return np.isfinite(self._tree.query(paths[..., :2], distance_upper_bound=limit_m)[0])
