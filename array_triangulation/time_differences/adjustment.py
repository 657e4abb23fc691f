"""The recorders' own errors, from many sounds: of their clocks, and of places that are rough.

Each is a linear adjustment with the sounds' own unknowns eliminated. Arrivals (K, R) are in metres,
and NaN where unheard. One place cannot tell a recorder's error from its own position, so all its
sounds count once, and a few places give no estimate.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.time_differences.multilateration import (
    FREEDOMS,
    GATE,
    PRIOR_SIGMAS,
    Recorders,
    Solutions,
    solve,
)
from audition_core.typing import Array

_UNEVEN_M = 0.2  # What a recorder's errors differ by between directions.
_PERCH_M, _LEAST_PLACES = 2.0, 4
_LEAST_MISSES = 4.5  # Beyond those that the sounds' positions take up.
_STEPS, _COOLING = 12, 0.6
_BEST_M = 0.1  # The least error that a place is taken to have.


def clock_errors_m(recorders: Recorders, arrivals_m: Array, peaks_m: Array, near_m: Array) -> Array:
    """What each recorder's clock adds to all its arrivals."""
    shares = _shares(near_m)
    if shares.sum() < _LEAST_PLACES:
        return np.zeros(len(recorders.sigmas_m))
    found, sigmas_m = _solved(recorders, arrivals_m, peaks_m, near_m)
    weights = (sigmas_m**2 - recorders.sigmas_m**2 + _UNEVEN_M**2) ** -1.0
    left = _left(found, weights * (np.abs(found.misses_m) < GATE * sigmas_m), shares)
    normal = left.sum(axis=0) + np.diag(recorders.sigmas_m**-2.0)
    return np.linalg.solve(normal, np.einsum("kij,kj->i", left, found.misses_m))


def with_refined_places(
    given: Recorders, sync_m: float, arrivals_m: Array, peaks_m: Array, near_m: Array
) -> Recorders | None:
    """Those whose clocks are `sync_m` off, or None if the sounds are too few.

    The size of the places' errors is estimated too, since they may be far better than is stated.
    The new sigmas leave out a shift of all the recorders together, which no sound shows.
    """
    shares, count = _shares(near_m), len(given.sigmas_m)
    if shares @ (np.isfinite(arrivals_m).sum(axis=1) - 4).clip(0) < _LEAST_MISSES:
        return None
    stated_m = np.sqrt(given.sigmas_m**2 - sync_m**2).clip(_BEST_M)
    errors_m, scale = np.zeros((count, 4)), 1.0  # In x, y, z and time.
    for step in range(_STEPS):
        own = Recorders(
            given.places_m + errors_m[:, :3], given.sigmas_m * _COOLING**step, given.speed_m_s
        )
        own = replace(own, sigmas_m=np.hypot(own.sigmas_m, _UNEVEN_M))
        found, sigmas_m = _solved(own, arrivals_m - errors_m[:, 3], peaks_m, near_m)
        near_m = found.points_m
        left = _left(found, 1 / (sigmas_m**2 + found.misses_m**2 / FREEDOMS), shares)
        slopes = np.dstack([-found.slopes[..., :3], np.ones_like(sigmas_m)])
        normal = np.einsum("kia,kij,kjb->iajb", slopes, left, slopes, optimize=True).reshape(
            4 * count, -1
        )
        pull = np.einsum("kia,kij,kj->ia", slopes, left, found.misses_m).ravel()
        priors_m = np.c_[
            np.tile((scale * stated_m).clip(_BEST_M), (3, 1)).T, np.full(count, sync_m)
        ]
        covariance = np.linalg.inv(normal + np.diag(priors_m.ravel() ** -2.0))
        errors_m = (covariance @ (pull + normal @ errors_m.ravel())).reshape(count, 4)
        if step >= _STEPS // 3:  # A variance component: its squares over their redundancy.
            known = 1 - np.diag(covariance).reshape(count, 4) / priors_m**2
            squares = np.sum((errors_m[:, :3] / stated_m[:, None]) ** 2)
            scale = min(np.sqrt(squares / known[:, :3].sum()), 1.0)
    flat = covariance.reshape(count, 4, count, 4)[:, [0, 1], :, [0, 1]].mean(axis=0)
    apart = np.diag(flat) - 2 * flat.mean(axis=0) + flat.mean()
    return Recorders(given.places_m + errors_m[:, :3], np.sqrt(apart + sync_m**2), given.speed_m_s)


def _shares(near_m: Array) -> Array:
    return 1 / np.sum(cdist(near_m[:, :2], near_m[:, :2]) < _PERCH_M, axis=1)


def _solved(
    recorders: Recorders, arrivals_m: Array, peaks_m: Array, near_m: Array
) -> tuple[Solutions, Array]:
    sigmas_m = recorders.arrival_sigmas_m(near_m, peaks_m)
    sigmas_m[np.isnan(arrivals_m)] = np.inf
    return solve(recorders, np.nan_to_num(arrivals_m), sigmas_m, near_m), sigmas_m


def _left(found: Solutions, weights: Array, shares: Array) -> Array:
    """The information (K, R, R) in each sound's misses, less what its own unknowns take up."""
    weighted = found.slopes * weights[..., None]
    information = found.slopes.swapaxes(1, 2) @ weighted + np.diag(PRIOR_SIGMAS**-2)
    left = -weighted @ np.linalg.solve(information, weighted.swapaxes(1, 2))
    return (left + weights[..., None] * np.eye(weights.shape[1])) * shares[:, None, None]
