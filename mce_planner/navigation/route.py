"""The way to a goal round obstacles that rollouts, a metre or two deep, would not see past."""

from dataclasses import replace

import numpy as np

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.navigation.ways import CELL_M, Ways

_PERIOD_S = 1.0
_REACH_M = 4.5  # Beyond the lidar's. What has not been seen is taken to be free.
_MARGIN_M = 1.5
_MEMORY_S = 30.0  # People move on, and odometry drifts.
_LEEWAY_M = 0.03
_NEAREST_WAYPOINT_M = 0.4


class Route:
    """The way to one goal. Without a grid, it remembers what the lidar has seen of late."""

    def __init__(self, squeezed_m: float) -> None:
        """A way keeps the obstacles' own radius if it can, and `squeezed_m` in a doorway."""
        self._squeezed_m = squeezed_m
        self._seen: Array = np.empty((0, 3))  # Rows of x, y and time.
        self._found_s = -np.inf
        self.way_m: Array | None = None
        """The places (n, 2) on the way round; none while the straight line is free."""

    def next_waypoint(
        self, time_s: float, pose: Array, goal_m: Array, seen: Obstacles, grid: OccupancyGrid | None
    ) -> tuple[Array, float]:
        """The farthest place in sight on the shortest way, and the way left from there."""
        self._seen = self._seen[self._seen[:, 2] > time_s - _MEMORY_S]
        known = np.vstack([np.insert(seen.points_m, 2, time_s, axis=1), self._seen])
        obstacles = (
            seen.with_radius(seen.radius_m, grid) if grid else replace(seen, points_m=known[:, :2])
        )
        hidden = _hidden(pose, goal_m[None], obstacles, _LEEWAY_M)[0]
        if not grid and (hidden or len(self._seen)):
            cells = np.rint(known[:, :2] / CELL_M * 2)
            self._seen = known[np.unique(cells[:, 0] + 1j * cells[:, 1], return_index=True)[1]]
        if not hidden:
            self.way_m = None
            return goal_m, 0.0
        if self.way_m is None or time_s - self._found_s > _PERIOD_S - 0.01:
            self.way_m, self._found_s = (
                self._way_round(pose[:2], goal_m, obstacles, bool(grid)),
                time_s,
            )
        back_m = self.way_m[::-1]
        near = np.linalg.norm(back_m - pose[:2], axis=1) < _NEAREST_WAYPOINT_M
        index = int(np.argmax(near | ~_hidden(pose, back_m, obstacles, 0.0)))
        return back_m[index], float(CELL_M * index + np.linalg.norm(back_m[0] - goal_m))

    def _way_round(self, here_m: Array, goal_m: Array, known: Obstacles, mapped: bool) -> Array:
        """A `mapped` wall ends the way, even if the lidar sees through it, as through glass."""
        spanned_m = np.vstack([known.points_m, goal_m])
        ways = Ways.around(here_m, spanned_m, _MARGIN_M, known.with_radius(self._squeezed_m))
        reachable = np.flatnonzero(np.isfinite(ways.set_out(here_m)))
        end = ways.index(goal_m)
        if mapped and len(reachable):
            end = reachable[np.linalg.norm(ways.places_m[reachable] - goal_m, axis=1).argmin()]
        return ways.places_m[ways.to(end)]


def _hidden(pose: Array, places_m: Array, obstacles: Obstacles, leeway_m: float) -> Array:
    offsets_m = places_m - pose[:2]
    offsets_m *= np.minimum(_REACH_M / (np.linalg.norm(offsets_m, axis=1, keepdims=True) + 1e-9), 1)
    lines_m = pose[:2] + np.linspace(0, 1, 40)[1:, None, None] * offsets_m
    return np.max(obstacles.blocked(pose, lines_m, leeway_m), axis=0)
