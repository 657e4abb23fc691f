"""A Gaussian mixture in the plane, fitted to weighted particles."""

from dataclasses import dataclass

import numpy as np

from audition_core.typing import Array
from localizer.belief import normalized, systematic_draw

_LEAST_VARIANCE_M2 = 1e-6
_LEAST_WEIGHT = 1e-3


@dataclass(frozen=True)
class Mixture:
    """`weights` (k,), `means` (k, 2) and `covariances` (k, 2, 2)."""

    weights: Array
    means: Array
    covariances: Array

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Points (count, 2)."""
        component = systematic_draw(self.weights, count, rng)
        roots = np.linalg.cholesky(self.covariances)[component]
        steps = np.einsum("nij,nj->ni", roots, rng.standard_normal((count, 2)))
        return self.means[component] + steps

    def log_density(self, points: Array) -> Array:
        """At `points` (n, 2)."""
        joint = self._log_joint(points)
        top = joint.max(axis=0)
        return top + np.log(np.exp(joint - top).sum(axis=0))

    def refitted(self, points: Array, weights: Array, iterations: int = 2) -> "Mixture":
        """Weighted expectation-maximization from here. scikit-learn's takes no weights."""
        mixture = self
        for _ in range(iterations):
            share = normalized(mixture._log_joint(points).T).T * weights + 1e-300
            total = share.sum(axis=1)
            share /= total[:, None]
            means = share @ points
            centred = points - means[:, None]
            covariances = (centred.swapaxes(1, 2) * share[:, None]) @ centred
            mixture = Mixture(total, means, covariances + _LEAST_VARIANCE_M2 * np.eye(2))
        return mixture._without_dead_component()

    def _log_joint(self, points: Array) -> Array:
        dx, dy = points.T[:, None] - self.means.T[:, :, None]
        xx, xy, _, yy = self.covariances.reshape(-1, 4).T[:, :, None]
        determinant = xx * yy - xy**2
        distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
        scale = (self.weights[:, None] + 1e-300) / (2 * np.pi * np.sqrt(determinant))
        return np.log(scale) - distance / 2

    def _without_dead_component(self) -> "Mixture":
        """Reuse a component that has died to split the heaviest, keeping that one's moments."""
        dead, heavy = self.weights.argmin(), self.weights.argmax()
        if self.weights[dead] > _LEAST_WEIGHT:
            return self
        weights, means, covariances = (
            self.weights.copy(),
            self.means.copy(),
            self.covariances.copy(),
        )
        variances, axes = np.linalg.eigh(covariances[heavy])
        step = 0.5 * np.sqrt(variances[1]) * axes[:, 1]
        weights[[dead, heavy]] = weights[heavy] / 2
        means[[dead, heavy]] = means[heavy] + [step, -step]
        covariances[[dead, heavy]] = covariances[heavy] - np.outer(step, step)
        return Mixture(weights / weights.sum(), means, covariances)
