"""A position from the times at which a sound arrives. Times are in metres: seconds × speed.

Recorder i hears it at a_i = (1 + ε) ‖x − p_i‖ + b, where b is when it was sung and ε the error of
the speed of sound. The misses have Student's distribution, so one echo does not move x.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.fusion.triangulation import Place
from audition_core.typing import Array

GATE = 3.0
"""Standard deviations within which an arrival fits."""
FREEDOMS = 4.0
"""Those of Student's distribution."""
_SPEED_SIGMA = 0.01  # As from 6 °C.
_WIND = 0.003  # Of the way: 1 m/s.
_HEIGHT_M = (4.0, 10.0)  # The mean over the recorders, and its standard deviation.
_HEIGHTS_M = np.r_[-1.5:8:0.5, 8:20:1.0, 20:50:2.0]
_FAR_M = 100.0  # The standard deviation of a range that the arrivals leave open.
PRIOR_SIGMAS = np.array([_FAR_M, _FAR_M, _HEIGHT_M[1], 1e6, _SPEED_SIGMA])
"""Of x, y, z, b and ε."""


@dataclass(frozen=True)
class Recorders:
    """`places_m` (R, 3), and what their errors and their clocks' add to an arrival (R,)."""

    places_m: Array
    sigmas_m: Array
    speed_m_s: float

    def some(self, which: Array) -> "Recorders":
        """By index or mask."""
        return Recorders(self.places_m[which], self.sigmas_m[which], self.speed_m_s)

    def distances_m(self, points_m: Array) -> Array:
        """(..., R) from points (..., 3)."""
        return cdist(points_m.reshape(-1, 3), self.places_m).reshape(*points_m.shape[:-1], -1)

    def level_m(self, points_m: Array) -> Array:
        """The height of the plane through the recorders, at or nearest to points (..., 2 or 3)."""
        flat_m = self.places_m[:, :2]
        near_m = points_m[..., :2].clip(flat_m.min(axis=0), flat_m.max(axis=0))
        return self.places_m[:, 2].mean() + (near_m - flat_m.mean(axis=0)) @ self._slope

    @cached_property
    def _slope(self) -> Array:
        offsets_m = self.places_m - self.places_m.mean(axis=0)
        return np.linalg.lstsq(offsets_m[:, :2], offsets_m[:, 2], rcond=0.1)[0]

    def arrival_sigmas_m(self, points_m: Array, peak_sigmas_m: Array | float) -> Array:
        """All errors of the arrivals (..., R) from points (..., 3) but that of the speed."""
        distances_m = self.distances_m(points_m)
        further_m = distances_m - distances_m.min(axis=-1, keepdims=True)
        return np.sqrt(self.sigmas_m**2 + peak_sigmas_m**2 + (_WIND * further_m) ** 2)


@dataclass(frozen=True)
class Solutions:
    """For K starts: points (K, 3), misses (K, R), and the information (K, 5, 5) on x, b and ε."""

    points_m: Array
    misses_m: Array
    information: Array
    speed_errors: Array
    slopes: Array

    @property
    def variances_m2(self) -> Array:
        """Of the arrivals (K, R) that each solution predicts."""
        return np.sum(self.slopes @ np.linalg.inv(self.information) * self.slopes, axis=2)


def solve(
    recorders: Recorders,
    arrivals_m: Array,
    sigmas_m: Array,
    starts_m: Array,
    fixed_heights: bool = False,
) -> Solutions:
    """Reweighted Gauss-Newton steps. An infinite sigma leaves an arrival out."""
    state = np.c_[starts_m, np.zeros((len(starts_m), 2))]
    distances_m = recorders.distances_m(starts_m)
    weights = np.broadcast_to(sigmas_m**-2.0, distances_m.shape)
    state[:, 3] = np.sum(weights * (arrivals_m - distances_m), axis=1) / weights.sum(axis=1)
    means = state * [1, 1, 1, 1, 0]
    if not fixed_heights:
        means[:, 2] = recorders.level_m(starts_m) + _HEIGHT_M[0]
    priors = PRIOR_SIGMAS**-2
    priors[2] = 1e6 if fixed_heights else priors[2]
    # No step is much longer than the way to the nearest recorder, where the slopes change.
    damping = np.diag([1.0, 1, 1, 0, 0]) / (1 + distances_m.min(axis=1) / 2)[:, None, None] ** 2
    slopes = np.ones((*distances_m.shape, 5))
    for leniency in 9, 4, 1, 1, 1, 0:
        offsets_m = state[:, None, :3] - recorders.places_m
        slopes[..., 4] = distances_m = np.sqrt((offsets_m**2).sum(axis=2) + 1e-6)
        slopes[..., :3] = offsets_m / distances_m[..., None]
        misses_m = arrivals_m - (1 + state[:, 4:]) * distances_m - state[:, 3:4]
        trust = weights / (1 + weights * misses_m**2 / (FREEDOMS * max(leniency, 1)))
        weighted = slopes.swapaxes(1, 2) * trust[:, None]
        information = weighted @ slopes + np.diag(priors)
        if leniency:
            pulls = weighted @ misses_m[..., None] + (priors * (means - state))[..., None]
            state += np.linalg.solve(information + damping, pulls)[..., 0]
    return Solutions(state[:, :3], misses_m, information, state[:, 4], slopes)


def place_of(recorders: Recorders, arrivals_m: Array, peaks_m: Array, near_m: Array) -> Place:
    """The posterior's mean and covariance, given the peaks' standard deviations.

    Recorders near one plane tell a height poorly and not linearly, so all heights are summed over.
    """
    starts_m = np.tile(near_m, (len(_HEIGHTS_M), 1))
    starts_m[:, 2] = recorders.level_m(near_m) + _HEIGHTS_M
    sigmas_m = recorders.arrival_sigmas_m(near_m, peaks_m)
    found = solve(recorders, arrivals_m, sigmas_m, starts_m, fixed_heights=True)
    squares = (found.misses_m / sigmas_m) ** 2
    costs = (FREEDOMS + 1) * np.log1p(squares / FREEDOMS).sum(axis=1)
    costs += (found.speed_errors / _SPEED_SIGMA) ** 2
    costs += ((_HEIGHTS_M - _HEIGHT_M[0]) / _HEIGHT_M[1]) ** 2
    weights = np.exp((costs.min() - costs) / 2) * np.gradient(_HEIGHTS_M)
    weights /= weights.sum()
    mean_m = weights @ found.points_m
    apart_m = (found.points_m - mean_m)[:, :2]
    covariance = np.tensordot(weights, np.linalg.inv(found.information)[:, :2, :2], 1)
    misfit = float(weights @ np.minimum(squares, GATE**2).sum(axis=1)) / max(len(sigmas_m) - 4, 1)
    return Place(mean_m, covariance * max(misfit, 1) + (weights * apart_m.T) @ apart_m, misfit)
