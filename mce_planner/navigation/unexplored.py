"""Where someone who has fallen silent may still be: on floor that the lidar has not yet seen."""

import numpy as np

from audition_core.geometry.occupancy import UNKNOWN, OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.navigation.ways import Ways

_PERIOD_S = 2.0
_MARGIN_M = 3.0
_EFFORT_M = 8.0
_SEEN_EMPTY = 0.03


class Unexplored:
    """Unseen floor counts for less the longer the way there, as it is to the far side of a wall."""

    def __init__(self) -> None:
        self._found: tuple[float, Ways, Array] | None = None

    def shares(
        self, time_s: float, here_m: Array, places_m: Array, seen: Obstacles, grid: OccupancyGrid
    ) -> Array:
        """How much of the belief in each of `places_m` (n, 2) is worth a look."""
        if not self._found or time_s - self._found[0] > _PERIOD_S:
            known = seen.with_radius(seen.radius_m, grid)
            ways = Ways.around(here_m, known.points_m, _MARGIN_M, known, grid)
            self._found = time_s, ways, ways.set_out(here_m)
        _, ways, efforts_m = self._found
        nearness = np.exp(-efforts_m[ways.indices(places_m)] / _EFFORT_M)
        return np.where(grid.at(places_m) == UNKNOWN, 1, _SEEN_EMPTY) * nearness + 1e-6
