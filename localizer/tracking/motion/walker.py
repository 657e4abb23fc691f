"""The belief in a source that walks: a bootstrap particle filter on its position and velocity.

It runs beside the belief in a still source, which may set off at any time, so particles keep
flowing in from there. Once it is under way, it keeps to its own pace, and may stop.
"""

import numpy as np

from audition_core.audio.spectra import phasors
from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.walls.legs import View
from localizer.walls.walls import Walls

_COUNT = 1000
_SPEEDS_M_S = (0.04, 1.4)
_PACES_M_S, _PACE_SPREAD, _DRIFTS = (0.08, 0.55), 0.4, 0.35  # That share has the slow pace.
_BRISK_M_S = 0.4
_TURNS_PER_S, _WANDER = 0.35, (0.05, 0.3)  # At a brisk pace: of the log speed, and of the heading.
_NEW_PACE_PER_S = (0.15, 0.02)  # Before it is under way, and then.
_SETS_OFF_PER_S = (0.15, 0.04)
# By ear, and with a lidar. A walk along the bearing sounds much like a stop.
_STOPS_PER_M, _GOES_ON_PER_S = (0.15, 0.4), 0.04
# A still source that is fitted to a walker's bearings bends to them with any height.
_MOUTH_M, _TALLEST_M, _OWN_HEIGHT = (1.3, 0.25), 1.9, 0.15
_JITTER_M = 0.03
_NEAREST_M, _FARTHEST_M = 0.8, 7.0
_LEGS_SIGMA_M = 0.13
_ON_MOVING_LEGS, _ON_STILL_LEGS, _ON_OTHER_LEGS = 3.0, 2.0, 1.0
_IN_THE_OPEN, _OUT_OF_VIEW = 0.25, 0.8
_TO_THE_LEGS = 0.01


class Walker:
    """Places and velocities are complex numbers.

    `on_legs` is the share of the particles that have lately been walking on legs that move.
    """

    def __init__(
        self, time_s: float, places_m: Array, ears_m: float, rng: np.random.Generator
    ) -> None:
        self._rng, self.time_s, self._ears_m = rng, time_s, ears_m
        self._places: Array = np.zeros(_COUNT, complex)
        self._velocities: Array = np.zeros(_COUNT, np.complex64)
        self._heights_m: Array = np.zeros(_COUNT)
        self._stopped_s: Array = np.zeros(_COUNT)  # Infinite while it walks.
        self.weights: Array = np.zeros(_COUNT)
        self._seen_s = -np.inf
        self.restart(places_m)

    def restart(self, places_m: Array) -> None:
        """Set off from one of `places_m` (m, 3), in any direction."""
        self.under_way, self.on_legs = False, 0.0
        self._set_off(np.arange(_COUNT), places_m)

    def walk_on(self) -> None:
        """Leave the particles that have stopped to the belief in a still source."""
        self.reweight(np.isinf(self._stopped_s))
        self.under_way, self.on_legs, self._stopped_s[:] = False, 0.0, np.inf

    @property
    def places_m(self) -> Array:
        """The particles (n, 3)."""
        return np.array([self._places.real, self._places.imag, self._heights_m]).T

    @property
    def velocities_m_s(self) -> Array:
        """The particles' (n,)."""
        return self._velocities * np.isinf(self._stopped_s)

    @property
    def velocity_m_s(self) -> Array:
        """The mean (2,)."""
        mean = self.weights @ self.velocities_m_s
        return np.array([mean.real, mean.imag])

    @property
    def is_watched(self) -> bool:
        """Whether scans are coming."""
        return self.time_s - self._seen_s < 1

    def stopped_by_s(self, chance: float) -> float:
        """The time since which it has stood, with this `chance`; infinite if it may still walk."""
        order = np.argsort(self._stopped_s)
        return float(self._stopped_s[order[np.cumsum(self.weights[order]).searchsorted(chance)]])

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Equally likely places (count, 3)."""
        return self.places_m[systematic_draw(self.weights, count, rng)]

    def predict(
        self, time_s: float, still_m: Array, listener_m: Array, walls: Walls | None
    ) -> None:
        """Walk on until `time_s`. If it has stood so far, it was at one of `still_m` (m, 3)."""
        elapsed_s, self.time_s, rng = min(time_s - self.time_s, 5.0), time_s, self._rng
        if elapsed_s <= 0:
            return
        if 1 / (self.weights @ self.weights) < _COUNT / 2:
            kept = systematic_draw(self.weights, _COUNT, rng)
            for array in self._places, self._velocities, self._heights_m, self._stopped_s:
                array[:] = array[kept]
            self.weights = np.full(_COUNT, 1 / _COUNT)
        self._set_off(self._some(_SETS_OFF_PER_S[self.under_way] * elapsed_s), still_m)

        # Uniform, with the variance of a normal: it is three times as fast, and steps add up.
        noise = (rng.random((5, _COUNT), np.float32) - 0.5) * np.float32(np.sqrt(12 * elapsed_s))
        speeds, headings = np.abs(self._velocities), np.angle(self._velocities)
        pace = np.minimum(speeds / _BRISK_M_S, 1)
        chance = rng.random(_COUNT, np.float32) / (_TURNS_PER_S * elapsed_s * pace**2)
        headings += np.where(chance < 1, 2 * np.pi * chance, _WANDER[1] * pace * noise[1])
        speeds = np.clip(speeds * np.exp(_WANDER[0] * noise[0]), *_SPEEDS_M_S)
        changing = self._some(_NEW_PACE_PER_S[self.under_way] * elapsed_s)
        speeds[changing] = self._speeds(len(changing))
        self._velocities = speeds * phasors(headings)
        if self.under_way:
            walks = np.isinf(self._stopped_s)
            rates = np.where(walks, _STOPS_PER_M[self.is_watched] * speeds, _GOES_ON_PER_S)
            changes = rng.random(_COUNT) < rates * elapsed_s
            self._stopped_s[changes] = np.where(walks[changes], time_s, np.inf)
        self._places += elapsed_s * self.velocities_m_s
        self._places += _JITTER_M * (noise[2] + 1j * noise[3])
        self._heights_m += _JITTER_M * noise[4]

        x_m, y_m = self._places.real - listener_m[0], self._places.imag - listener_m[1]
        squares_m2 = x_m * x_m + y_m * y_m + 1e-6
        log_prior = -squares_m2 / (2 * _FARTHEST_M**2) - (_NEAREST_M**2 / squares_m2) ** 2
        if walls:
            log_prior += walls.log_prior(self._places)
        self.reweight(np.exp(np.maximum(log_prior, -20) * elapsed_s))

    def see(self, view: View) -> None:
        """Someone is where the lidar sees legs that move as they do, or where it cannot see."""
        self._seen_s = view.time_s
        if len(moving := view.legs[view.moved]):
            some = self._some(_TO_THE_LEGS)
            self._places[some], self._stopped_s[some] = self._rng.choice(moving, len(some)), np.inf
            self.weights[some] *= 0.1
        factors = np.where(view.room_m(self._places) > _LEGS_SIGMA_M, _IN_THE_OPEN, _OUT_OF_VIEW)
        walks = np.isinf(self._stopped_s)
        if len(view.legs):
            near = np.exp(-((np.abs(self._places - view.legs[:, None]) / _LEGS_SIGMA_M) ** 2) / 4)
            alike = view.moved[:, None] == walks
            odds = np.where(alike, np.where(walks, _ON_MOVING_LEGS, _ON_STILL_LEGS), _ON_OTHER_LEGS)
            factors = np.maximum(factors, (near * odds).max(axis=0))
        self.reweight(factors)
        self.on_legs += 0.25 * (self.weights @ (walks & (factors > 1)) - self.on_legs)

    def reweight(self, factors: Array) -> None:
        """Take the likelihoods (n,) of something for each particle."""
        weights = self.weights * factors + 1e-30
        self.weights = weights / weights.sum()

    def _some(self, share: float) -> Array:
        return self._rng.integers(_COUNT, size=self._rng.poisson(share * _COUNT))

    def _set_off(self, which: Array, places_m: Array) -> None:
        rng, count = self._rng, len(which)
        speeds = np.abs(self._velocities[which]) if self.under_way else self._speeds(count)
        x, y, z = places_m[rng.integers(len(places_m), size=count)].T
        own = (z < _TALLEST_M - self._ears_m) & (rng.random(count) < _OWN_HEIGHT)
        self._heights_m[which] = np.where(own, z, rng.normal(*_MOUTH_M, count) - self._ears_m)
        self._places[which], self.weights[which] = x + 1j * y, 1 / _COUNT
        self._velocities[which] = speeds * phasors(2 * np.pi * rng.random(count))
        self._stopped_s[which] = np.inf

    def _speeds(self, count: int) -> Array:
        typical = np.where(self._rng.random(count) < _DRIFTS, *_PACES_M_S)
        return typical * self._rng.lognormal(0, _PACE_SPREAD, count)
