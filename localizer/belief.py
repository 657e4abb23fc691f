"""What is believed about the source, in the forms that users and the planner need."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from audition_core.geometry.ellipses import CHI2_95
from audition_core.typing import Array

_WIDE_M2 = (0.5, 2.0)
HeadAt = Callable[[Array], Array]  # From times (n,) to the head's poses (n, 3).


@dataclass(frozen=True)
class Belief:
    """Weighted `particles_m` (n, 3), with height over the ears, and the estimate from them.

    `covariance` (2, 2) is that of the error of `position_m` (2,).
    """

    particles_m: Array
    weights: Array
    position_m: Array
    covariance: Array

    def __post_init__(self) -> None:
        shapes = tuple(np.shape(field) for field in vars(self).values())
        count = np.size(self.weights)
        if shapes != ((count, 3), (count,), (2,), (2, 2)):
            raise ValueError(f"a Belief takes the shapes (n, 3), (n,), (2,), (2, 2), not {shapes}")

    @property
    def height_m(self) -> float:
        """The mean height over the ears."""
        return float(self.weights @ self.particles_m[:, 2])

    def covers(self, point_m: Array) -> bool:
        """Whether the 95% ellipse holds `point_m` (2,)."""
        offset_m = point_m - self.position_m
        return bool(offset_m @ np.linalg.solve(self.covariance, offset_m) <= CHI2_95)


def moments(points: Array, weights: Array) -> tuple[Array, Array]:
    """The mean (d,) and covariance (d, d) of `points` (n, d) with `weights` that sum to 1."""
    mean = weights @ points
    centred = points - mean
    return mean, (centred.T * weights) @ centred


def entropy(covariance: Array) -> Array:
    """Eq. 4, in nats, for covariances (..., 2, 2)."""
    determinant = covariance[..., 0, 0] * covariance[..., 1, 1] - covariance[..., 0, 1] ** 2
    return 0.5 * np.log((2 * np.pi * np.e) ** 2 * np.maximum(determinant, 1e-24))


def normalized(log_weights: Array) -> Array:
    """Weights that sum to 1 along the last axis."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def systematic_draw(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` indices in proportion to `weights`, with the least sampling noise."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (np.arange(count) + rng.random()) / count * cumulative[-1])


def covering_covariance(offsets_m: Array, weights: Array) -> Array:
    """The second moment of `offsets_m` (n, 2), scaled so that its 95% ellipse holds 95% of them.

    A belief along a ray has a long thin tail, for which the plain covariance is far too wide.
    A wide one's ellipse holds a little more, as the particles tell its modes' shares only roughly.
    """
    moment = (offsets_m.T * weights) @ offsets_m + 1e-10 * np.eye(2)
    squared = np.einsum("ni,ni->n", offsets_m @ np.linalg.inv(moment), offsets_m)
    order, share = np.argsort(squared), np.interp(np.trace(moment), _WIDE_M2, [0.95, 0.98])
    edge = squared[order[np.searchsorted(np.cumsum(weights[order]), share)]]
    return moment * max(edge / CHI2_95, 1e-3)
