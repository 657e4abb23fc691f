"""A resample-move particle filter (Gilks and Berzuini, 2001) for a source that stays put.

Resampling alone would soon leave copies of a few particles. Metropolis steps against the whole
posterior spread them out again without blurring it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from audition_core.typing import Array
from localizer.belief import normalized, systematic_draw
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.odometry import CLOCK, carry_along, turned
from localizer.filter.particles import SLIP, SLIP_S, XY
from localizer.filter.posterior import Posterior
from localizer.filter.proposals import Proposals
from localizer.walls.walls import Walls

_MAX_SWEEPS = 6
# While the belief narrows, it must not lose its hold of the robot's errors. Sweeps are cheap then.
_EARLY_KEYFRAMES, _EARLY_SWEEPS = 45, 2
_ANNEALING = np.geomspace(1e-3, 1, 12)
_NO_SLIP_RAD = np.radians(2)


class ParticleFilter:
    """`particles` (ROWS, n) with their `weights`. All changes to the posterior go through it."""

    def __init__(self, posterior: Posterior, count: int, rng: np.random.Generator) -> None:
        self._posterior = posterior
        self._rng = rng
        self._looks = 0
        self.particles = posterior.prior.draw(count, rng)
        self.weights: Array = np.full(count, 1 / count)

    def follow_odometry(self, driven: Array) -> None:
        """Move on to these sums of odometry. On the way, some particles' wheels slip."""
        posterior, particles = self._posterior, self.particles
        step = driven - posterior.driven
        posterior.follow(driven)
        if not posterior.keyframes:
            return
        carry_along(particles, step)
        oldest_s, now_s = posterior.prior.window_s
        due = self._rng.random(len(self.weights)) * (now_s - oldest_s) < step[CLOCK]
        due &= (np.abs(particles[SLIP]) < _NO_SLIP_RAD) | (particles[SLIP_S] < oldest_s)
        slips = posterior.prior.draw_slips(int(due.sum()), self._rng)
        particles[SLIP, due], particles[SLIP_S, due] = slips, now_s
        pivots_m = posterior.pivots_m(particles[SLIP_S, due])
        particles[XY, due] = turned(particles[XY, due], pivots_m, slips)

    def diffuse(self, covariance: Array) -> None:
        """Let the source wander."""
        root = np.linalg.cholesky(covariance + 1e-18 * np.eye(2))
        self.particles[XY] += root @ self._rng.standard_normal(self.particles[XY].shape)

    def hear(self, observations: list[Keyframe], walls: Callable[[], Walls | None]) -> None:
        """Take some observations. As a stretch ends, look at the `walls` again."""
        posterior = self._posterior
        posterior.make_room()
        newest, known = len(posterior.stretches) - 1, posterior.walls
        looks = not known or any(map(posterior.begins_a_stretch, observations))
        seen = walls() if looks else None
        older = self._stale(newest, known, seen)

        def changing(particles: Array) -> Array:
            parts = [(index, index + 1) for index in older] + [(newest, len(posterior.stretches))]
            logs = [posterior.stretch_log_likelihood(particles, *part) for part in parts]
            logs += [posterior.log_likelihood_of_place(particles[XY])] if seen else []
            return np.sum(logs, axis=0)

        with self._reweighting(changing, moving=bool(seen)):
            if seen:
                posterior.look_again(seen, [*older, newest])
            posterior.hear(observations)

    def revise(self, index: int, observations: list[Keyframe]) -> None:
        """Take these in place of what one stretch has heard."""
        posterior = self._posterior
        later = len(posterior.stretches) - index - 1
        with self._reweighting(
            lambda at: posterior.stretch_log_likelihood(at, index, len(posterior.stretches) - later)
        ):
            posterior.revise(index, observations)

    def add_measurements(
        self, time_s: float, points_m: Array, covariances: Array, sounding: bool
    ) -> None:
        """Reweight by how these change what the arrays say."""
        posterior = self._posterior
        with self._reweighting(lambda at: posterior.log_likelihood_of_place(at[XY])):
            posterior.measurements.add(time_s, points_m, covariances, sounding)

    def restart(self, observations: list[Keyframe], walls: Walls | None) -> None:
        """Draw afresh from the prior, and bring these observations in gradually."""
        posterior, count = self._posterior, len(self.weights)
        posterior.clear()
        posterior.walls = walls
        posterior.hear(observations)
        posterior.make_room()
        posterior.follow(posterior.driven)
        self.particles = posterior.prior.draw(count, self._rng)
        self.weights = np.full(count, 1 / count)
        for gain, exponent in zip(np.diff(_ANNEALING, prepend=0), _ANNEALING, strict=True):
            self._reweight(gain * posterior.log_likelihood(self.particles), exponent)

    def _stale(self, count: int, known: Walls | None, seen: Walls | None) -> Sequence[int]:
        """Which of `count` older stretches look again: all at first, and then one now and then."""
        if not seen or seen is known:
            return []
        self._looks += 1
        return [self._looks // 2 % count] * (self._looks % 2) if known and count else range(count)

    @contextmanager
    def _reweighting(self, part: Callable[[Array], Array], moving: bool = False) -> Iterator[None]:
        """Reweight by how the block changes `part` of the log-likelihood."""
        before = part(self.particles)
        yield
        if self._posterior.keyframes:
            self._reweight(part(self.particles) - before, moving=moving)

    def _reweight(self, log_factors: Array, exponent: float = 1.0, moving: bool = False) -> None:
        self.weights = normalized(np.log(self.weights + 1e-300) + log_factors)
        count = len(self.weights)
        alive = 1 / np.sum(self.weights**2) / count
        if alive < 0.7 or moving:
            self.particles = self.particles.take(systematic_draw(self.weights, count, self._rng), 1)
            self.weights = np.full(count, 1 / count)
            early = exponent == 1 and len(self._posterior.keyframes) < _EARLY_KEYFRAMES
            self._move(min(round(1 + 1 / alive) + _EARLY_SWEEPS * early, _MAX_SWEEPS), exponent)

    def _move(self, sweeps: int, exponent: float) -> None:
        def log_target(particles: Array) -> Array:
            log_likelihood = self._posterior.log_likelihood(particles)
            return self._posterior.prior.log_density(particles) + exponent * log_likelihood

        current = log_target(self.particles)
        proposals = Proposals(self._posterior, self.particles, self._rng)
        for _ in range(sweeps):
            proposal, log_ratio = proposals.draw(self.particles)
            proposed = log_target(proposal)
            accept = -self._rng.standard_exponential(len(current)) < proposed - current + log_ratio
            self.particles = np.where(accept, proposal, self.particles)
            current = np.where(accept, proposed, current)
