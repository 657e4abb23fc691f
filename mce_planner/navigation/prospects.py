"""Where a source may be, and what listening from each place would be worth."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.sight import Sight

_BEST_M, _EARSHOT_M = 1.0, 1.3  # A place is worth less the farther it is beyond the first.
_HIDDEN = 0.15  # Of a place's worth, where something is in the way. It may be low.
_ENOUGH_S = 2.0  # Listening for this long from one side halves what more of it is worth.
_SIDES = np.array([0.3, 0.6, 0.9, 1, 0.9, 0.6, 0.3])  # How alike they are, in steps of 10°.
_REAL_M = 0.4  # A belief with this spread is as likely as not to lie on a source.
_PLACED_M = 0.1
_MISLED_M, _ANYWHERE = 1.8, 0.03
# Listening nearby for this long, and placing nothing, takes a factor of e off the chance.
_SOURCE_S, _FLOOR_S = 8.0, 1.0
_SQUARE_M = 0.9
_SQUARES, _LEAST_M2 = 64, 2.0
_PERSON = 0.5


@dataclass(frozen=True, eq=False)
class Draws:
    """Equally likely places (m, 3) of one source, in random order."""

    places_m: Array

    @cached_property
    def middle_m(self) -> Array:
        """Their median (3,)."""
        return np.median(self.places_m, axis=0)

    @cached_property
    def spread_m(self) -> float:
        """The radius round it that holds half of them."""
        return float(np.median(np.hypot(*(self.places_m - self.middle_m).T[:2])))

    @property
    def trust(self) -> float:
        """The chance that they lie on a source. An echo or a doorway gives a belief too, but
        one that stays vague.
        """
        return 1 / (1 + (self.spread_m / _REAL_M) ** 4)

    @property
    def need(self) -> float:
        """From 0 for a source that is placed exactly, to 1."""
        return 1 - 1 / (1 + (self.spread_m / _PLACED_M) ** 2 + 1e-3)

    def leads_to(self, places_m: Array) -> Array:
        """How likely the source is at `places_m` (n, 2) if they are wrong: more so near them."""
        apart_m = cdist(places_m, self.places_m[:16, :2])
        return _ANYWHERE + np.exp(-((apart_m / _MISLED_M) ** 2) / 2).mean(axis=1)


class Sought(NamedTuple):
    """The beliefs, if there are any yet, and where (k, 2) people stand.

    With `everyone`, sources that have not been heard yet are sought too. `in_the_way` are the
    beliefs not to drive through, whether they are sought or not. `a_caller` is likely a person.
    """

    sources: list[Draws]
    in_the_way: list[Draws]
    people_m: Array
    everyone: bool
    stand_off_m: float
    a_caller: bool


class Hearing:
    """How well sources at `sources_m` (m, 3) are heard, and were in a second at each of `visits_m`.

    The robot keeps `stand_off_m` (m, 1) from them.
    """

    def __init__(
        self,
        sources_m: Array,
        visits_m: Array,
        grid: OccupancyGrid | None,
        stand_off_m: Array | float,
    ) -> None:
        self._sight = Sight.of_sources(grid, sources_m[:, :2], _BEST_M + 2 * _EARSHOT_M)
        self._stand_off_m = stand_off_m
        self._sides, apart_m, self._seen = self._sight.to(visits_m)
        self._near = self._nearness(apart_m)
        self._in_vain_s = np.sum(self._near * self._seen, axis=1)

    def still_there(self, after_s: float = _SOURCE_S) -> Array:
        """The chance (m,) that a source in each place would not have been placed by now."""
        return np.exp(-self._in_vain_s / after_s)

    def worth(self, places_m: Array, hidden: float = _HIDDEN) -> Array:
        """Of `places_m` (n, 2) for each source (m, n): near, in sight, and from a new side."""
        listened_s = np.zeros((len(self._sides), self._sight.rays), np.float32)
        rows = np.arange(len(listened_s))[:, None]
        np.add.at(listened_s, (rows, self._sides), self._near * np.where(self._seen, 1, hidden))
        novelty = 1 / (1 + ndimage.correlate1d(listened_s, _SIDES, mode="wrap") / _ENOUGH_S)
        sides, apart_m, seen = self._sight.to(places_m)
        heard = self._nearness(apart_m) * (apart_m > self._stand_off_m + 0.15)
        return heard * np.where(seen, 1, np.float32(hidden)) * novelty[rows, sides]

    def _nearness(self, apart_m: Array) -> Array:
        best_m = np.maximum(_BEST_M, self._stand_off_m + 0.3, dtype=np.float32)
        return 1 / (1 + (np.maximum(apart_m - best_m, 0) / _EARSHOT_M) ** 2) ** 2


def worth_for_source(places_m: Array, hearing: Hearing, trust: float) -> Array:
    """Of listening from `places_m` (n, 2), where `hearing` is of draws from a belief."""
    chances = trust + (1 - trust) * hearing.still_there()
    return chances @ hearing.worth(places_m) / len(chances)


def worth_for_people(places_m: Array, hearing: Hearing) -> Array:
    """The same for people in view, who may be the source if they have not been listened to."""
    return _PERSON * hearing.still_there() @ hearing.worth(places_m, 0)


def worth_for_floor(
    places_m: Array, areas_m2: Array, visits_m: Array, grid: OccupancyGrid
) -> Array:
    """The same for a source anywhere on the floor, of which each place stands for `areas_m2`."""
    squares = np.unique(np.floor(places_m / _SQUARE_M + 0.01) @ [1, 1j], return_inverse=True)[1]
    sizes_m2 = np.bincount(squares, areas_m2) + 1e-9
    sums_m3 = np.column_stack([np.bincount(squares, areas_m2 * each) for each in places_m.T])
    middles_m = sums_m3 / sizes_m2[:, None]
    largest = np.argsort(-sizes_m2)[:_SQUARES]
    hearing = Hearing(middles_m[largest], visits_m, grid, 0.0)
    left_m2 = sizes_m2[largest] * hearing.still_there(_FLOOR_S)
    return left_m2 @ hearing.worth(places_m, 0) / (left_m2.sum() + _LEAST_M2)
