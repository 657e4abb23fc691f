"""The belief in a source that walks: a bootstrap particle filter on its position and velocity.

It runs beside the belief in a still source, which may set off at any time, so particles keep
flowing in from there.
"""

import numpy as np

from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.walls.legs import View
from localizer.walls.walls import Walls

_COUNT = 1000
_SPEEDS_M_S = (0.05, 1.2)
_BRISK_M_S = 0.4
_TURNS_PER_S, _WANDER = 0.35, (0.12, 0.3)  # At a brisk pace: of the log speed, and of the heading.
_NEW_PACE_PER_S = 0.15
_JITTER_M = 0.03
_NEAREST_M, _FARTHEST_M = 0.8, 7.0
_SETS_OFF_PER_S = 0.15
_LEGS_SIGMA_M = 0.13
_ON_MOVING_LEGS, _ON_STILL_LEGS, _IN_THE_OPEN, _OUT_OF_VIEW = 3.0, 1.0, 0.25, 0.8
_TO_THE_LEGS = 0.01


class Walker:
    """Places and velocities are complex numbers.

    `on_legs` is the share of the particles that have lately been on legs that move, and
    `on_still_legs` on any legs.
    """

    def __init__(self, time_s: float, places_m: Array, rng: np.random.Generator) -> None:
        self._rng, self.time_s = rng, time_s
        self._places: Array = np.zeros(_COUNT, complex)
        self._velocities: Array = np.zeros(_COUNT, complex)
        self._heights_m: Array = np.zeros(_COUNT)
        self.weights: Array = np.full(_COUNT, 1 / _COUNT)
        self._seen_s = -np.inf
        self.on_legs = self.on_still_legs = 0.0
        self.restart(places_m)

    def restart(self, places_m: Array) -> None:
        """Set off from one of `places_m` (m, 3), in any direction."""
        self._set_off(np.arange(_COUNT), places_m)

    @property
    def places_m(self) -> Array:
        """The particles (n, 3)."""
        return np.column_stack([self._places.real, self._places.imag, self._heights_m])

    @property
    def velocity_m_s(self) -> Array:
        """The mean (2,)."""
        mean = self.weights @ self._velocities
        return np.array([mean.real, mean.imag])

    @property
    def is_watched(self) -> bool:
        """Whether scans are coming."""
        return self.time_s - self._seen_s < 1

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
        if 1 / np.sum(self.weights**2) < _COUNT / 2:
            kept = systematic_draw(self.weights, _COUNT, rng)
            self._places, self._velocities = self._places[kept], self._velocities[kept]
            self._heights_m, self.weights = self._heights_m[kept], np.full(_COUNT, 1 / _COUNT)
        self._set_off(np.flatnonzero(rng.random(_COUNT) < _SETS_OFF_PER_S * elapsed_s), still_m)

        pace = np.minimum(np.abs(self._velocities) / _BRISK_M_S, 1)
        noise = rng.standard_normal((5, _COUNT)) * np.sqrt(elapsed_s)
        chance = rng.random(_COUNT) / (_TURNS_PER_S * elapsed_s * pace**2)
        turns = np.where(chance < 1, 2 * np.pi * chance, _WANDER[1] * pace * noise[1])
        self._velocities *= np.exp(_WANDER[0] * noise[0] + 1j * turns)
        speeds = np.abs(self._velocities)
        changing = np.flatnonzero(rng.random(_COUNT) < _NEW_PACE_PER_S * elapsed_s)
        self._velocities[changing] *= self._speeds(len(changing)) / speeds[changing]
        speeds = np.abs(self._velocities)
        self._velocities *= np.clip(speeds, *_SPEEDS_M_S) / speeds
        self._places += self._velocities * elapsed_s + _JITTER_M * (noise[2] + 1j * noise[3])
        self._heights_m += _JITTER_M * noise[4]

        ranges_m = np.abs(self._places - complex(*listener_m)) + 1e-3
        log_prior = -((ranges_m / _FARTHEST_M) ** 2) / 2 - (_NEAREST_M / ranges_m) ** 4
        if walls:
            log_prior += walls.log_prior(self._places)
        self._reweight(np.exp(np.maximum(log_prior, -20) * elapsed_s))

    def see(self, view: View) -> None:
        """Someone who walks is where the lidar sees legs move, or else where it cannot see."""
        self._seen_s = view.time_s
        if len(moving := view.legs[view.moved]):
            some = np.flatnonzero(self._rng.random(_COUNT) < _TO_THE_LEGS)
            self._places[some] = self._rng.choice(moving, len(some))
            self.weights[some] *= 0.1
        factors = np.where(view.room_m(self._places) > _LEGS_SIGMA_M, _IN_THE_OPEN, _OUT_OF_VIEW)
        if len(view.legs):
            near = np.exp(-((np.abs(self._places[:, None] - view.legs) / _LEGS_SIGMA_M) ** 2) / 4)
            on_legs = near * np.where(view.moved, _ON_MOVING_LEGS, _ON_STILL_LEGS)
            factors = np.maximum(factors, on_legs.max(axis=1))
        self._reweight(factors)
        still = self.weights @ (near.max(axis=1) > 0.5) if len(view.legs) else 0.0
        self.on_still_legs += 0.25 * (still - self.on_still_legs)
        self.on_legs += 0.25 * (self.weights @ (factors > 1) - self.on_legs)

    def hear(self, likelihoods: Array) -> None:
        """Take the `likelihoods` (n,) of a sound for each particle."""
        self._reweight(likelihoods)

    def _reweight(self, factors: Array) -> float:
        weights = self.weights * factors + 1e-30
        total = float(weights.sum())
        self.weights = weights / total
        return total

    def _set_off(self, which: Array, places_m: Array) -> None:
        rng, count = self._rng, len(which)
        x, y, self._heights_m[which] = places_m[rng.integers(len(places_m), size=count)].T
        self._places[which], self.weights[which] = x + 1j * y, 1 / _COUNT
        self._velocities[which] = self._speeds(count) * np.exp(2j * np.pi * rng.random(count))

    def _speeds(self, count: int) -> Array:
        return np.exp(self._rng.uniform(np.log(_SPEEDS_M_S[0]), np.log(_SPEEDS_M_S[1]), count))
