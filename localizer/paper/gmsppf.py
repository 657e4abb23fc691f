"""The Gaussian mixture sigma-point particle filter (Section 2.5; van der Merwe and Wan, 2003)."""

from collections.abc import Callable

import numpy as np

from audition_core.typing import Array
from localizer.belief import normalized
from localizer.paper.mixture import Mixture

# The unscented transform in two dimensions, with kappa = 1.
_SIGMA_POINTS = np.sqrt(3) * np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
_SIGMA_WEIGHTS = np.array([2, 1, 1, 1, 1]) / 6

# From sources (..., 2) to observations (..., d), scaled so that their noise has unit covariance.
Measurement = Callable[[Array], Array]


class Gmsppf:
    """A bank of sigma-point Kalman filters proposes; importance sampling corrects; EM refits."""

    def __init__(self, prior: Mixture, particles: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self.mixture = prior
        self.particles = prior.sample(particles, rng)
        self.weights: Array = np.full(particles, 1 / particles)

    def step(self, process_noise: Array, measure: Measurement, observed: Array) -> None:
        """One time update with Q (2, 2), and one measurement update."""
        now = self.mixture
        # The source's dynamics are linear, so its sigma-point time update is this sum exactly.
        predicted = Mixture(now.weights, now.means, now.covariances + process_noise)
        proposal = sigma_point_update(predicted, measure, observed)
        self.particles = proposal.sample(len(self.particles), self._rng)
        log_likelihood = -0.5 * np.sum((observed - measure(self.particles)) ** 2, axis=-1)
        log_ratio = predicted.log_density(self.particles) - proposal.log_density(self.particles)
        self.weights = normalized(log_likelihood + log_ratio)
        self.mixture = proposal.refitted(self.particles, self.weights)


def sigma_point_update(prior: Mixture, measure: Measurement, observed: Array) -> Mixture:
    """An unscented Kalman update of every component, weighted by how well it foresaw `observed`."""
    offsets = _SIGMA_POINTS @ np.linalg.cholesky(prior.covariances).swapaxes(1, 2)
    predictions = measure(prior.means[:, None] + offsets)
    expected = _SIGMA_WEIGHTS @ predictions
    deviations = predictions - expected[:, None]
    weighted = deviations * _SIGMA_WEIGHTS[:, None]
    innovation_covariance = deviations.swapaxes(1, 2) @ weighted + np.eye(len(observed))
    cross_covariance = offsets.swapaxes(1, 2) @ weighted

    precision = np.linalg.inv(innovation_covariance)
    gain = cross_covariance @ precision
    innovation = observed - expected
    surprise = np.einsum("ki,kij,kj->k", innovation, precision, innovation)
    log_evidence = -0.5 * (surprise + np.linalg.slogdet(innovation_covariance)[1])
    return Mixture(
        normalized(np.log(prior.weights + 1e-300) + log_evidence),
        prior.means + np.einsum("kij,kj->ki", gain, innovation),
        prior.covariances - gain @ cross_covariance.swapaxes(1, 2),
    )
