"""Searches a building: chooses the next place to listen from, and the way there."""

import numpy as np
from scipy.spatial.distance import cdist

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.obstacles import NARROW_M, OVERHEAD_M, Obstacles
from mce_planner.navigation.prospects import (
    Draws,
    Hearing,
    Sought,
    worth_for_floor,
    worth_for_people,
    worth_for_source,
)
from mce_planner.navigation.sight import in_sight
from mce_planner.navigation.ways import COARSE_M, Ways

_PERIOD_S = 1.0
_MARGIN_M = 1.5
_DRAWS, _FEW = 48, 8
_SETTING_OUT_M = 2.5  # Added to each way, so that a place is not taken only for being near.
_PERSISTENCE = 1.5
_ELSEWHERE = 0.5  # The odds that a source is not where a vague belief has it.
_HOPELESS = 0.05
_REMEMBERED_S = 180.0
_SPOT_M, _STAYED_S, _STALLED_S = 0.5, 3.0, 6.0
_NEAR_M = 1.5
_IN_SIGHT, _TRUSTED = 0.5, 0.5
_LONG_WAY = 12  # Places. A way as long as this is kept for two periods.
# What a metre costs inside the stand-off of a vague belief, of a vague caller, and of a source
# that is placed. An echo gathers in a doorway or a gap, which a higher cost closes.
_CROWDING, _CROWDING_A_CALLER, _CROWDING_PLACED = 6.0, 14.0, 400.0


class Search:
    """A place is worth the chance that a source is near it, in sight and seen from a new side,
    over the effort of getting there. Where the one source is in sight across open floor, the
    strategy chooses the moves, for as long as that gets the robot anywhere.
    """

    def __init__(self, radius_m: float, keep_per_height: float) -> None:
        """It listens from at least `keep_per_height` times a source's height over the ears."""
        self._radius_m, self._keep_per_height = radius_m, keep_per_height
        self._way_m: Array | None = None
        self._chosen_s = self._planned_s = -np.inf
        self._visits: Array = np.empty((0, 3))  # Rows of x, y and time.

    def next(
        self,
        time_s: float,
        pose: Array,
        sought: Sought,
        grid: OccupancyGrid | None,
        seen: Obstacles,
    ) -> Array | None:
        """The way (n, 2) to drive, or none if the strategy is to choose. `seen` is a scan."""
        if time_s - self._chosen_s < _PERIOD_S - 0.01:
            return self._way_m
        recent = self._visits[:, 2] > time_s - _REMEMBERED_S
        self._visits, self._chosen_s = (
            np.vstack([self._visits[recent], [*pose[:2], time_s]]),
            time_s,
        )
        if (
            sought.sources
            and not sought.everyone
            and self._is_open(pose, sought.sources[0], grid, seen)
        ):
            self._way_m = None
        elif (
            self._way_m is None
            or len(self._way_m) < _LONG_WAY
            or time_s > self._planned_s + 1.5 * _PERIOD_S
        ):
            self._planned_s = time_s
            self._way_m = self._choose(pose, sought, grid, seen)
        return self._way_m

    def _is_open(
        self, pose: Array, draws: Draws, grid: OccupancyGrid | None, seen: Obstacles
    ) -> bool:
        visible = in_sight(pose[:2], draws.places_m[:, :2], grid)
        if visible.mean() < (1 / 3 if draws.trust > _TRUSTED else _IN_SIGHT):
            return False
        stayed = np.linalg.norm(self._visits[:, :2] - pose[:2], axis=1) < _SPOT_M
        offset_m = np.median(draws.places_m[visible, :2], axis=0) - pose[:2]
        share = max(1 - _NEAR_M / (np.linalg.norm(offset_m) + 1e-9), 0)
        line_m = pose[:2] + np.linspace(0, share, 30)[:, None] * offset_m
        if stayed.sum() * _PERIOD_S > _STALLED_S or seen.blocked(pose, line_m).any():
            return False
        hearing = Hearing(draws.places_m[:_FEW], self._visits[:, :2], grid, 0.0)
        return bool(max(draws.trust, hearing.still_there().mean()) > _TRUSTED)

    def _choose(
        self, pose: Array, sought: Sought, grid: OccupancyGrid | None, seen: Obstacles
    ) -> Array | None:
        sources, in_the_way, people_m, everyone, stand_off_m, a_caller = sought
        known, visits_m = seen.with_radius(self._radius_m, grid), self._visits[:, :2]
        spans_m = [np.percentile(each.places_m[:, :2], [20, 80], axis=0) for each in sources]
        ways = Ways.around(pose[:2], np.vstack([known.points_m, *spans_m]), _MARGIN_M, known, grid)
        for draws in in_the_way:
            _keep_off(ways, pose[:2], draws, grid, stand_off_m, a_caller)
        ways.mind_heading(pose)
        efforts_m = ways.set_out(pose[:2])
        chances = ways.chances()
        options = np.flatnonzero(np.isfinite(efforts_m) & ways.coarse() & (chances > _HOPELESS))
        if not len(options):
            return None
        places_m, chances = ways.places_m[options], chances[options]
        areas_m2, trust = COARSE_M**2 * chances, 0.0
        if sources and not everyone:
            areas_m2, trust = areas_m2 * sources[0].leads_to(places_m), sources[0].trust
        worth = (
            worth_for_floor(places_m, areas_m2, visits_m, grid) if grid else np.zeros(len(options))
        )
        if len(people_m):
            worth += worth_for_people(places_m, Hearing(people_m, visits_m, grid, stand_off_m))
        worth *= _ELSEWHERE * (1 - trust)
        for draws in sources:
            some_m = draws.places_m[:_DRAWS]
            keep_m = np.maximum(stand_off_m, self._keep_per_height * np.abs(some_m[:, 2:]))
            hearing = Hearing(some_m, visits_m, grid, keep_m)
            worth += draws.need * worth_for_source(places_m, hearing, trust)
        stayed_s = _PERIOD_S * np.sum(cdist(places_m, visits_m) < _SPOT_M, axis=1)
        worth *= chances / (1 + stayed_s / _STAYED_S) / (_SETTING_OUT_M + efforts_m[options])
        if self._way_m is not None:
            worth[np.linalg.norm(places_m - self._way_m[-1], axis=1) < _SPOT_M] *= _PERSISTENCE
        worth[np.linalg.norm(places_m - pose[:2], axis=1) < _SPOT_M] = 0
        return ways.places_m[ways.to(options[worth.argmax()])]


def _keep_off(
    ways: Ways,
    here_m: Array,
    draws: Draws,
    grid: OccupancyGrid | None,
    stand_off_m: float,
    a_caller: bool,
) -> None:
    """Only a source in sight can be run into, so that part of a vague belief counts double."""
    placed = draws.spread_m < NARROW_M
    places_m = draws.places_m[: 2 * _DRAWS]
    within_reach = places_m[:, 2] < OVERHEAD_M
    in_the_way_m = places_m[within_reach & (in_sight(here_m, places_m[:, :2], grid) | placed), :2]
    cost = _CROWDING_PLACED if placed else _CROWDING_A_CALLER if a_caller else _CROWDING
    cost /= max(len(in_the_way_m), len(places_m) / 2)
    ways.avoid(in_the_way_m, stand_off_m + 0.2, cost)
