"""What the lidar sees, as something to keep paths away from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array

DISC_LEEWAY_M = 0.02
OVERHEAD_M = 1.7  # A source that is this far over the ears is no person, and is not in the way.
NARROW_M = 0.15  # A source with half of its belief this near to one place is an obstacle.


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Points (n, 2) that the robot's centre must stay `radius_m` from.

    `fence` is the centre and radius of a circle that it must stay inside. `discs_m` (k, 3) are x,
    y and radius of circles that it must stay out of, such as those round a person's legs.
    """

    points_m: Array
    radius_m: float
    fence: tuple[Array, float] | None = None
    discs_m: Array = field(default_factory=lambda: np.empty((0, 3)))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points_m, 32, compact_nodes=False, balanced_tree=False)

    def with_radius(self, radius_m: float, grid: OccupancyGrid | None = None) -> "Obstacles":
        """The same, and the walls of any `grid`, to be kept at another distance."""
        walls_m = grid.centres_m(np.argwhere(grid.occupied)) if grid else np.empty((0, 2))
        return replace(self, points_m=np.vstack([self.points_m, walls_m]), radius_m=radius_m)

    def room_m(self, places_m: Array, most_m: float) -> Array:
        """How much room there is to spare at `places_m` (..., 2), up to `most_m`."""
        gaps_m = self._tree.query(places_m, distance_upper_bound=self.radius_m + most_m)[0]
        room_m = np.minimum(gaps_m - self.radius_m, most_m)
        if self.fence:
            centre_m, reach_m = self.fence
            room_m = np.minimum(room_m, reach_m - np.linalg.norm(places_m - centre_m, axis=-1))
        if len(self.discs_m):
            room_m = np.minimum(room_m, self._outside_m(places_m).min(axis=-1))
        return room_m

    def blocked(self, pose: Array, paths: Array, leeway_m: float = 0.0) -> Array:
        """Which places on `paths` (..., 3) are too near. A robot that already is may draw away."""
        limit_m = min(self.radius_m - leeway_m, self._tree.query(pose[:2])[0] - 1e-6)
        near = np.isfinite(self._tree.query(paths[..., :2], distance_upper_bound=limit_m)[0])
        if self.fence:
            centre_m, reach_m = self.fence
            reach_m = max(reach_m, float(np.linalg.norm(pose[:2] - centre_m)) + 1e-6)
            near |= np.linalg.norm(paths[..., :2] - centre_m, axis=-1) > reach_m
        if len(self.discs_m):
            limits_m = np.minimum(-min(leeway_m, DISC_LEEWAY_M), self._outside_m(pose) - 1e-6)
            near |= (self._outside_m(paths) < limits_m).any(axis=-1)
        return near

    def _outside_m(self, places_m: Array) -> Array:
        x, y, radii_m = self.discs_m.T
        return np.hypot(places_m[..., :1] - x, places_m[..., 1:2] - y) - radii_m
