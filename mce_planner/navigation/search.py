"""Searches a building: chooses the next place to listen from, and the way there."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.navigation.sight import Sight, in_sight
from mce_planner.navigation.ways import Ways

_PERIOD_S = 1.0
_MARGIN_M = 1.0
_SOURCES, _FEW = 48, 8
_BEST_M, _EARSHOT_M = 1.0, 1.3  # A place is worth less the farther it is beyond the first.
_HIDDEN = 0.15  # Of a place's worth, where something is in the way. It may be low.
_SETTING_OUT_M = 2.5  # Added to each way, so that a place is not taken only for being near.
_PERSISTENCE = 1.4
_ENOUGH_S = 2.0  # Listening for this long from one side halves what more of it is worth.
_REMEMBERED_S = 90.0
_SPOT_M, _STALLED_S = 0.5, 6.0
_NEAR_M = 1.5
_ARRIVED_M = 0.25
_LONG_WAY = 12  # Places. A way as long as this is kept for two periods.
# What a metre costs inside the stand-off. Once the source is placed, no way goes through there.
_CROWDING = (6.0, 400.0)
_PLACED_M, _OVERHEAD_M = 0.15, 1.3
_FARTHER, _FARTHER_M = 12, 2.0  # Some sources are moved away, in case a doorway passes for one.


class Search:
    """A place is worth the chance that the source is near it, in sight and seen from a new side,
    over the effort of getting there. Where the source is in sight across open floor, the strategy
    chooses the moves, for as long as that gets the robot anywhere.
    """

    def __init__(self, radius_m: float) -> None:
        self._radius_m = radius_m
        self._way_m: Array | None = None
        self._chosen_s = self._planned_s = -np.inf
        self._visits: Array = np.empty((0, 3))  # Rows of x, y and time.

    def next(
        self,
        time_s: float,
        pose: Array,
        sources_m: Array,
        grid: OccupancyGrid,
        seen: Obstacles,
        stand_off_m: float,
    ) -> tuple[Array | None, Array]:
        """The way (n, 2) to drive, or none if the strategy is to choose; and what to listen for.

        `sources_m` (m, 3) are equally likely and in random order. `seen` is the newest scan.
        """
        here_m = pose[:2]
        due = time_s - self._chosen_s > _PERIOD_S - 0.01
        if self._way_m is not None and not due:
            return self._way_m, sources_m
        visible = in_sight(here_m, sources_m[:, :2], grid)
        if due:
            recent = self._visits[:, 2] > time_s - _REMEMBERED_S
            self._visits = np.vstack([self._visits[recent], [*here_m, time_s]])
            self._chosen_s = time_s
            if visible.sum() > len(sources_m) / 3 and self._is_open(pose, sources_m[visible], seen):
                self._way_m = None
            elif (
                self._way_m is None
                or len(self._way_m) < _LONG_WAY
                or time_s > self._planned_s + 1.5 * _PERIOD_S
            ):
                self._planned_s = time_s
                self._way_m = self._choose(here_m, sources_m, visible, grid, seen, stand_off_m)
        if visible.any():
            sources_m = np.resize(sources_m[visible], sources_m.shape)
        return self._way_m, sources_m

    def _is_open(self, pose: Array, sources_m: Array, seen: Obstacles) -> bool:
        stayed = np.linalg.norm(self._visits[:, :2] - pose[:2], axis=1) < _SPOT_M
        offset_m = np.median(sources_m[:, :2], axis=0) - pose[:2]
        share = max(1 - _NEAR_M / (np.linalg.norm(offset_m) + 1e-9), 0)
        line_m = pose[:2] + np.linspace(0, share, 30)[:, None] * offset_m
        return stayed.sum() * _PERIOD_S <= _STALLED_S and not seen.blocked(pose, line_m).any()

    def _choose(
        self,
        here_m: Array,
        sources_m: Array,
        visible: Array,
        grid: OccupancyGrid,
        seen: Obstacles,
        stand_off_m: float,
    ) -> Array | None:
        heights_m, likely_m = np.abs(sources_m[:_SOURCES, 2:]), self._likely_m(sources_m, grid)
        known = seen.with_radius(self._radius_m, grid)
        spanned_m = np.vstack([known.points_m, np.percentile(likely_m, [20, 80], axis=0)])
        ways = Ways.around(here_m, spanned_m, _MARGIN_M, known, grid)
        _keep_off(ways, sources_m, visible, stand_off_m)
        efforts_m = ways.set_out(here_m)
        options = np.flatnonzero(np.isfinite(efforts_m) & ways.every_third())
        if not len(options):
            return None
        places_m = ways.places_m[options]
        worth = self._worth(places_m, likely_m, grid, np.maximum(stand_off_m, 0.5 * heights_m))
        worth /= _SETTING_OUT_M + efforts_m[options]
        if self._way_m is not None:
            worth[np.linalg.norm(places_m - self._way_m[-1], axis=1) < _SPOT_M] *= _PERSISTENCE
        worth[np.linalg.norm(places_m - here_m, axis=1) < 2 * _ARRIVED_M] = 0
        return ways.places_m[ways.to(options[worth.argmax()])]

    def _likely_m(self, sources_m: Array, grid: OccupancyGrid) -> Array:
        """Some of the sources (n, 2), with a few moved farther off where nothing is in the way."""
        likely_m = sources_m[:_SOURCES, :2].copy()
        moved_m = likely_m[:_FARTHER]
        onward_m = moved_m - self._visits[:, :2].mean(axis=0)
        onward_m *= _FARTHER_M / (np.linalg.norm(onward_m, axis=1, keepdims=True) + 1e-9)
        passable = Sight(grid, moved_m, 36, _FARTHER_M).to(moved_m + onward_m)[2].diagonal()
        moved_m += onward_m * passable[:, None]
        return likely_m

    def _worth(
        self, places_m: Array, sources_m: Array, grid: OccupancyGrid, stand_off_m: Array
    ) -> Array:
        sight = Sight.of_sources(grid, sources_m, _BEST_M + 2 * _EARSHOT_M)

        def hearing(from_m: Array) -> tuple[Array, Array]:
            sides, apart_m, seen = sight.to(from_m)
            beyond_m = np.maximum(apart_m - np.maximum(_BEST_M, stand_off_m + 0.3), 0)
            nearness = (apart_m > stand_off_m + 0.15) / (1 + (beyond_m / _EARSHOT_M) ** 2) ** 2
            return sides, nearness * np.where(seen, 1, _HIDDEN)

        sides, heard = hearing(self._visits[:, :2])
        listened_s = np.zeros((len(sources_m), sight.rays))
        np.add.at(listened_s, (np.arange(len(sources_m))[:, None], sides), _PERIOD_S * heard)
        listened_s = ndimage.correlate1d(listened_s, [0.3, 0.6, 0.9, 1, 0.9, 0.6, 0.3], mode="wrap")
        sides, heard = hearing(places_m)
        worth = np.mean(heard / (1 + np.take_along_axis(listened_s, sides, 1) / _ENOUGH_S), axis=0)
        stayed_s = _PERIOD_S * np.sum(cdist(places_m, self._visits[:, :2]) < _SPOT_M, axis=1)
        return worth / (1 + stayed_s / _ENOUGH_S)


def _keep_off(ways: Ways, sources_m: Array, visible: Array, stand_off_m: float) -> None:
    """Only a source in sight can be run into, however little of the belief that is."""
    apart_m = np.linalg.norm(sources_m[:, :2] - np.median(sources_m[:, :2], axis=0), axis=1)
    placed = np.median(apart_m) < _PLACED_M and np.median(sources_m[:, 2]) < _OVERHEAD_M
    in_the_way_m = sources_m[visible | placed, :2][:_SOURCES]
    cost = _CROWDING[int(placed)] / max(len(in_the_way_m), _FEW)
    ways.avoid(in_the_way_m, stand_off_m + 0.2, cost)
