"""The way to where the robot can stand before a source."""

from dataclasses import replace

import numpy as np

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.navigation.sight import Sight, in_sight
from mce_planner.navigation.ways import Ways

_PERIOD_S = 1.0
_STEP_M = 0.01
_SHORT_M = 0.14  # A straight drive may end this far before the stand-off, or begin this far in.
_THERE_M = 0.12
_NEARLY_M, _PATIENCE_S = 0.3, 4.0  # The last of a way may be too cramped to drive.
_MARGIN_M = 1.5
# In metres off the stand-off: each metre of the way, having no sight of the source, and a change.
_EFFORT, _HIDDEN_M, _CHANGE_M = 0.06, 0.8, 0.08


class StandOff:
    """Straight at the source where the floor is free. Otherwise to the best place within reach."""

    def __init__(self, squeezed_m: float) -> None:
        self._squeezed_m = squeezed_m
        self._way_m: Array | None = None
        self._found_s = self._far_s = -np.inf

    def next(
        self,
        time_s: float,
        pose: Array,
        source_m: Array,
        stand_off_m: float,
        seen: Obstacles,
        grid: OccupancyGrid | None,
    ) -> Array | float:
        """A way (n, 2) to follow; or how far to drive straight at the source, which may be 0."""
        here_m, known = pose[:2], seen.with_radius(self._squeezed_m + 0.02, grid)
        distance_m = float(np.linalg.norm(source_m - here_m)) + 1e-9
        steps_m = np.arange(_STEP_M, min(distance_m - stand_off_m, 10), _STEP_M)
        blocked = known.blocked(pose, here_m + np.outer(steps_m / distance_m, source_m - here_m))
        free_m = _STEP_M * int(np.append(blocked, True).argmax())
        clear = in_sight(here_m, source_m[None], grid)[0]
        if clear and abs(distance_m - stand_off_m - free_m) < _SHORT_M:
            self._way_m, self._far_s = None, time_s if free_m > _NEARLY_M else self._far_s
            return free_m
        if self._way_m is None or time_s - self._found_s > _PERIOD_S - 0.01:
            source_disc_m = [*source_m, min(stand_off_m, 0.6) - 0.1]
            discs_m = np.vstack([known.discs_m, source_disc_m])
            known = replace(known, radius_m=self._squeezed_m, discs_m=discs_m)
            self._way_m, self._found_s = (
                self._way(here_m, source_m, stand_off_m, known, grid),
                time_s,
            )
        if (left_m := np.linalg.norm(self._way_m[-1] - here_m)) > _NEARLY_M:
            self._far_s = time_s
        if left_m > _THERE_M and time_s - self._far_s < _PATIENCE_S:
            return self._way_m
        return free_m if clear and free_m < _THERE_M else 0.0

    def _way(
        self,
        here_m: Array,
        source_m: Array,
        stand_off_m: float,
        known: Obstacles,
        grid: OccupancyGrid | None,
    ) -> Array:
        ways = Ways.around(here_m, np.vstack([known.points_m, source_m]), _MARGIN_M, known, grid)
        efforts_m = ways.set_out(here_m)
        if not len(options := np.flatnonzero(np.isfinite(efforts_m))):
            return here_m[None]
        places_m = ways.places_m[options]
        costs_m = np.abs(np.linalg.norm(places_m - source_m, axis=1) - stand_off_m)
        costs_m += _EFFORT * efforts_m[options]
        sight = Sight.of_sources(grid, source_m[None], stand_off_m + 2.0)
        costs_m += _HIDDEN_M * ~sight.to(places_m)[2][0]
        if self._way_m is not None:
            costs_m += _CHANGE_M * (np.linalg.norm(places_m - self._way_m[-1], axis=1) > _THERE_M)
        return ways.places_m[ways.to(options[costs_m.argmin()])]
