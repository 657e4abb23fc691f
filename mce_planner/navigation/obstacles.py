"""What the lidar sees, as something to keep paths away from."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from audition_core.typing import Array


class Obstacles:
    """Points (n, 2) that the robot's centre must stay `radius_m` from.

    `fence` is the centre and radius of a circle that it must stay inside.
    """

    def __init__(
        self, points_m: Array, radius_m: float, fence: tuple[Array, float] | None = None
    ) -> None:
        self._fence = fence
        self._points_m = points_m
        self._radius_m = radius_m

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points_m)

    def with_radius(self, radius_m: float, more_m: Array | None = None) -> "Obstacles":
        """The same, and any `more_m` (n, 2), to be kept at another distance."""
        points_m = self._points_m if more_m is None else np.vstack([self._points_m, more_m])
        return Obstacles(points_m, radius_m, self._fence)

    def room_m(self, places_m: Array, most_m: float) -> Array:
        """How much room there is to spare at `places_m` (..., 2), up to `most_m`."""
        gaps_m = self._tree.query(places_m, distance_upper_bound=self._radius_m + most_m)[0]
        room_m = np.minimum(gaps_m - self._radius_m, most_m)
        if self._fence:
            centre_m, reach_m = self._fence
            room_m = np.minimum(room_m, reach_m - np.linalg.norm(places_m - centre_m, axis=-1))
        return room_m

    def blocked(self, pose: Array, paths: Array, leeway_m: float = 0.0) -> Array:
        """Which places on `paths` (..., 3) are too near. A robot that already is may draw away."""
        limit_m = min(self._radius_m - leeway_m, self._tree.query(pose[:2])[0] - 1e-6)
        near = np.isfinite(self._tree.query(paths[..., :2], distance_upper_bound=limit_m)[0])
        if self._fence:
            centre_m, reach_m = self._fence
            reach_m = max(reach_m, float(np.linalg.norm(pose[:2] - centre_m)) + 1e-6)
            near |= np.linalg.norm(paths[..., :2] - centre_m, axis=-1) > reach_m
        return near
