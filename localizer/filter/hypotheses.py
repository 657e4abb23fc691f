"""The separate places that a set of particles believes in."""

import numpy as np
from scipy import ndimage

from audition_core.typing import Array
from localizer.belief import moments

HYPOTHESIS_ROW = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),
        ("id", "u4"),  # 0 is the likeliest.
        ("weight", "f4"),
        ("covariance", "f4", (4,)),  # xx, xy, yx, yy
    ]
)
_SECTORS = 36
_RINGS_M = np.geomspace(0.3, 30, 10)
_LEAST_CELL = 0.002
_LEAST_MODE = 0.02
_FINE, _SHARPNESS, _WIDE_M = 120, 3.0, 1.5
_BLUR = ndimage.gaussian_filter1d(np.eye(_FINE), 1, mode="wrap")
_ONE_RAY = 2.0
_ONE_MODE_M = 0.15
_NEAR_M = 0.05  # Within this, the median acts as a mean.


def hypotheses(
    particles_m: Array, weights: Array, listener_m: Array, most: int | None = None
) -> Array:
    """The modes as `HYPOTHESIS_ROW`s: connected cells of a log-polar grid round the listener."""
    dx, dy = (particles_m[:, :2] - listener_m).T
    azimuths = np.arctan2(dy, dx)
    sector = np.floor(azimuths * (_SECTORS / (2 * np.pi))).astype(int) % _SECTORS
    seam = np.bincount(sector, weights, _SECTORS).argmin()
    rings = len(_RINGS_M) + 1
    cell = (sector - seam) % _SECTORS * rings + np.searchsorted(_RINGS_M, np.hypot(dx, dy))
    mass = np.bincount(cell, weights, _SECTORS * rings).reshape(_SECTORS, rings)
    labels = ndimage.label(mass > _LEAST_CELL, np.ones((3, 3)))[0].ravel()[cell]

    fine = np.floor(azimuths * (_FINE / (2 * np.pi))).astype(int) % _FINE
    density = (_BLUR @ np.bincount(fine, weights, _FINE))[fine]
    totals = np.bincount(labels, weights)
    totals[0] = 0  # The scattered rest.
    ranked = np.argsort(-totals)[: max(np.sum(totals > _LEAST_MODE), 1)][:most]
    rows = np.zeros(len(ranked), HYPOTHESIS_ROW)
    for rank, label in enumerate(ranked):
        mine = np.flatnonzero(labels == label)
        own_m, own = particles_m.take(mine, axis=0), weights[mine]
        mean, covariance = moments(own_m, own / own.sum())
        # A wide mode is mostly haze, so its place is taken from its densest directions.
        sharpness = _SHARPNESS * min(np.trace(covariance[:2, :2]) / _WIDE_M**2, 1)
        # Its rays ahead and behind may meet overhead, and the place must not fall between them.
        turns = (azimuths[mine] - azimuths[mine[density[mine].argmax()]]).astype(np.float32)
        favour = np.exp(sharpness * (np.log(density[mine] + 1e-300) + _ONE_RAY * np.cos(turns)))
        mean[:2] = _median(own_m[:, :2], own * favour, mean[:2])
        rows[rank] = (*mean, rank, totals[label], covariance[:2, :2].ravel())
    return rows


def likeliest_m(particles_m: Array, weights: Array, listener_m: Array) -> Array:
    """The place (2,) of the first of the `hypotheses`. A narrow belief needs no search for them."""
    mean_m, covariance = moments(particles_m[:, :2], weights)
    if np.trace(covariance) < _ONE_MODE_M**2:
        return _median(particles_m[:, :2], weights, mean_m)
    best = hypotheses(particles_m, weights, listener_m, most=1)[0]
    return np.array([best["x"], best["y"]])


def _median(points_m: Array, weights: Array, start_m: Array) -> Array:
    """The geometric median, by Weiszfeld's iteration. A few far points hardly move it."""
    points, median = points_m @ [1, 1j], complex(*start_m)
    for _ in range(4):
        pulls = weights / (np.abs(points - median) + _NEAR_M)
        median = pulls @ points / pulls.sum()
    return np.array([median.real, median.imag])
