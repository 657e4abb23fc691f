"""Where to head for: the belief's likeliest place, or the person whose legs stand in it."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakSet

import numpy as np
from scipy.spatial.distance import cdist

from audition_core.geometry.occupancy import UNKNOWN, OccupancyGrid
from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.localizer import State
from mce_planner.navigation.people import Person
from mce_planner.target import Target

_DRAWS = 150
_PLACE_M = 0.7  # The kernel under which the belief's mode is taken.
_MOUTH_M = 0.2  # How far a mouth is from above the legs, with the errors of both.
_BY_CHANCE = 0.01  # The share of a room that such a kernel covers.
_ONE_LEG = 0.4  # The odds that such a thing is a person.
_LEGLESS = 0.25  # The share of callers whose legs cannot be seen, as on a sofa.
_MISHEARD = 0.15  # The chance that one short call gives a wrong belief.
_LIKELY = 0.6
_PERSISTENCE = 1.3
_DISPROVED_S = (4.0, 12.0)  # For one who stands, and for a walker, whom the belief lags.
_VANISHED_S, _WALK_M_S, _ANYWAY_M = 12.0, 0.3, 0.6
_QUIET_S = 5.0  # Longer than a pause between calls.


@dataclass(frozen=True)
class Aim:
    """`sources_m` (n, 2) are equally likely by sound alone.

    `chance` is that the source is the `person` at `place_m`, or 0 if nobody is likely.
    `vanished` is such a person who has just walked out of sight.
    """

    place_m: Array
    sources_m: Array
    person: Person | None
    chance: float
    quiet: bool
    vanished: Person | None

    @cached_property
    def spread_m(self) -> float:
        """The radius round `place_m` that holds 90% of the belief."""
        return float(np.sort(np.hypot(*(self.sources_m - self.place_m).T))[_DRAWS * 9 // 10])


class Aiming:
    """With even odds beforehand that the source is a person in view, the odds on each are the
    belief's mass round them over `_BY_CHANCE`. Their legs then lead, until sound disproves it.
    """

    def __init__(self, odds: float = 1.0) -> None:
        """Other `odds` are those beforehand on someone who walks or shows two legs."""
        self._odds = odds
        self._place_m: Array | None = None
        self._person: Person | None = None
        self._vanished: Person | None = None
        self._passed_over: WeakSet[Person] = WeakSet()
        self._chance, self._agreed_s, self._heard_s = 0.0, -np.inf, -np.inf

    def update(
        self, time_s: float, target: Target, people: list[Person], grid: OccupancyGrid | None
    ) -> Aim:
        """`target` must have particles."""
        sounding = target.state is not State.SILENT
        heard_s = target.last_s if target.id else time_s if sounding else self._heard_s
        quiet = not sounding or time_s - heard_s > _QUIET_S
        drawn = systematic_draw(target.weights, _DRAWS, np.random.default_rng(0))
        sources_m = target.particles_m[drawn, :2].astype(float)
        self._place_m = self._mode_m(sources_m)
        others, least = 1.0, _LIKELY
        if quiet:  # Floor that is seen empty counts, and the likeliest person must beat the mode.
            others = _LEGLESS + (1 - _LEGLESS) * np.mean(not grid or grid.at(sources_m) == UNKNOWN)
            odds = _kernel(self._place_m[None], sources_m, _PLACE_M).mean() / others
            least = min(odds / (1 + odds), _LIKELY)
            people = [each for each in people if each.on_two_legs or each not in self._passed_over]
        self._keep_track(time_s, people)
        chances = _chances(target, people, _MISHEARD * quiet, others, self._odds)
        self._choose(chances, heard_s, least)
        place_m = self._person.place_m if self._person else self._place_m
        return Aim(place_m, sources_m, self._person, self._chance, quiet, self._vanished)

    @property
    def on_a_walker(self) -> bool:
        """Whether it follows the legs of someone who walks."""
        return bool(self._vanished or (self._person and self._person.walks))

    def pass_over(self) -> None:
        """What it took for the caller shows no second leg from close by, and stays silent."""
        if self._person:
            self._passed_over.add(self._person)
        self._person, self._chance = None, 0.0

    def _keep_track(self, time_s: float, people: list[Person]) -> None:
        """Whoever turns up where a walker who has vanished could have got to is that walker."""
        if self._person and self._person.walks and self._person not in people:
            self._vanished = self._person
        if not (gone := self._vanished) or time_s - gone.seen_s > _VANISHED_S:
            self._vanished = None
            return
        reach_m = _ANYWAY_M + _WALK_M_S * (time_s - gone.seen_s)
        for person in people:
            new = person.seen_s > gone.seen_s and (person.walks or person.on_two_legs)
            if new and np.linalg.norm(person.place_m - gone.place_m) < reach_m:
                self._person, self._vanished = person, None
                self._chance, self._agreed_s = _LIKELY, self._heard_s

    def _choose(self, chances: dict[Person, float], heard_s: float, least: float) -> None:
        news, self._heard_s = heard_s > self._heard_s, heard_s
        best = max(chances, key=chances.__getitem__, default=None)
        own = self._person if self._person in chances else None
        # In silence the belief is old, and says nothing against someone who has walked on.
        if best and chances[best] > max(least, self._chance if own and not news else 0):
            self._person, self._chance, self._agreed_s = best, chances[best], heard_s
        elif not own or heard_s - self._agreed_s > _DISPROVED_S[own.walks]:
            self._person, self._chance = None, 0.0
        elif news:
            self._chance = min(self._chance, _LIKELY)

    def _mode_m(self, sources_m: Array) -> Array:
        """By mean shift. Of two modes that are about as likely, it keeps to the one that it had."""
        some_m = sources_m[::4]
        starts_m = some_m if self._place_m is None else np.vstack([some_m, self._place_m])
        densities = _kernel(starts_m, sources_m, _PLACE_M).sum(axis=1)
        densities[len(some_m) :] *= _PERSISTENCE
        place_m = starts_m[densities.argmax()]
        for _ in range(3):
            weights = _kernel(place_m[None], sources_m, _PLACE_M)[0]
            place_m = weights @ sources_m / weights.sum()
        return place_m


def _chances(
    target: Target, people: list[Person], anyone: float, others: float, prior: float
) -> dict[Person, float]:
    """That each is the source, with the odds `anyone` wherever they are, against `others`."""
    places_m = np.reshape([person.place_m for person in people], (-1, 2))
    odds = _kernel(places_m, target.particles_m[:, :2], _MOUTH_M) @ target.weights / _BY_CHANCE
    odds += anyone
    odds *= [prior if person.on_two_legs or person.walks else _ONE_LEG for person in people]
    return dict(zip(people, (odds / (others + odds.sum())).tolist(), strict=True))


def _kernel(first_m: Array, second_m: Array, sigma_m: float) -> Array:
    return np.exp(-np.minimum(cdist(first_m, second_m, "sqeuclidean") / (2 * sigma_m**2), 50))
