"""A resample-move particle filter (Gilks and Berzuini, 2001) for a source that stays put.

Resampling alone would soon leave copies of a few particles. Metropolis steps against the whole
posterior spread them out again without blurring it.
"""

import numpy as np

from audition_core.typing import Array
from localizer.belief import normalized, systematic_draw
from localizer.filter.keyframes import MOMENT, SHIFT, TURN
from localizer.filter.particles import DISTANCE_ERROR, TURN_ERROR, XY, XYZ
from localizer.filter.posterior import Posterior

_MAX_SWEEPS = 6
_ANNEALING = np.geomspace(1e-3, 1, 12)


class ParticleFilter:
    """`particles` (11, n) with their `weights`. `driven` holds odometry's running sums now."""

    def __init__(self, posterior: Posterior, count: int, rng: np.random.Generator) -> None:
        self._posterior = posterior
        self._rng = rng
        self.driven: Array = np.zeros(5)
        self.particles = posterior.draw_prior(count, rng)
        self.weights: Array = np.full(count, 1 / count)

    def follow_odometry(self, driven: Array) -> None:
        """What odometry overstates, it takes the source along with: round a turn, or ahead."""
        step = driven - self.driven
        turn, (moment_x, moment_y) = step[TURN], step[MOMENT]
        x, y = self.particles[XY]
        swing = np.stack([moment_y - turn * y, turn * x - moment_x])
        self.particles[XY] += self.particles[TURN_ERROR] * swing
        self.particles[XY] += np.outer(step[SHIFT], self.particles[DISTANCE_ERROR])
        self.driven = driven

    def diffuse(self, covariance: Array) -> None:
        """Let the source wander."""
        root = np.linalg.cholesky(covariance + 1e-18 * np.eye(2))
        self.particles[XY] += root @ self._rng.standard_normal(self.particles[XY].shape)

    def refresh_newest_keyframe(self) -> None:
        """Reweight by what the newest keyframe has heard since it was last taken in."""
        newest = len(self._posterior.keyframes) - 1
        before = self._posterior.log_likelihood(self.particles, self.driven, newest)
        self._posterior.refresh_newest()
        self._reweight(self._posterior.log_likelihood(self.particles, self.driven, newest) - before)

    def add_measurements(self, time_s: float, points_m: Array, covariances: Array) -> None:
        """Reweight by how these change what the arrays say."""
        measurements = self._posterior.measurements
        before = measurements.log_likelihood(self.particles[XY])
        measurements.add(time_s, points_m, covariances)
        if self._posterior.keyframes:
            self._reweight(np.asarray(measurements.log_likelihood(self.particles[XY]) - before))

    def restart(self) -> None:
        """Draw afresh from the prior, and bring the kept keyframes in gradually."""
        self.particles = self._posterior.draw_prior(len(self.weights), self._rng)
        self.weights = np.full(len(self.weights), 1 / len(self.weights))
        for gain, exponent in zip(np.diff(_ANNEALING, prepend=0), _ANNEALING, strict=True):
            log_likelihood = self._posterior.log_likelihood(self.particles, self.driven)
            self._reweight(gain * log_likelihood, exponent)

    def _reweight(self, log_factors: Array, exponent: float = 1.0) -> None:
        self.weights = normalized(np.log(self.weights + 1e-300) + log_factors)
        count = len(self.weights)
        alive = 1 / np.sum(self.weights**2) / count
        if alive < 0.7:
            self.particles = self.particles[:, systematic_draw(self.weights, count, self._rng)]
            self.weights = np.full(count, 1 / count)
            self._move(min(round(1 + 1 / alive), _MAX_SWEEPS), exponent)

    def _move(self, sweeps: int, exponent: float) -> None:
        def log_target(particles: Array) -> Array:
            log_likelihood = self._posterior.log_likelihood(particles, self.driven)
            return self._posterior.log_prior(particles) + exponent * log_likelihood

        current = log_target(self.particles)
        for _ in range(sweeps):
            proposal, log_jacobian = self._propose()
            proposed = log_target(proposal)
            accept = (
                -self._rng.standard_exponential(len(current)) < proposed - current + log_jacobian
            )
            self.particles = np.where(accept, proposal, self.particles)
            current = np.where(accept, proposed, current)

    def _propose(self) -> tuple[Array, Array]:
        """Steps along differences between particles, which have the belief's own shape and size.

        A quarter go along the line of sight instead, where bearings say the least.
        """
        rng, count = self._rng, len(self.weights)
        first, second = rng.integers(count, size=(2, count))
        scale = np.exp(rng.uniform(np.log(0.15), 0, count))
        proposal = self.particles + scale * (self.particles[:, first] - self.particles[:, second])

        radial = rng.random(count) < 0.25
        listener = np.append(self._posterior.keyframes[-1].position_m, 0)[:, None]
        offsets = self.particles[XYZ] - listener
        spread = np.std(np.log(np.hypot(*offsets[XY]) + 1e-9)) + 0.02
        log_stretch = np.where(radial, 2 * spread * rng.standard_normal(count), 0)
        stretched = self.particles.copy()
        stretched[XYZ] = listener + offsets * np.exp(log_stretch)
        return np.where(radial, stretched, proposal), 3 * log_stretch
