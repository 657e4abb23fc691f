"""The ellipse of a position's covariance (2, 2)."""

import math

import numpy as np

from audition_core.typing import Array

CHI2_95 = -2 * np.log(0.05)  # In two dimensions.


def ellipse_axes(covariance: Array) -> Array:
    """The 95% ellipse's half-axes as the columns of (2, 2), the long one first."""
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray(directions * np.sqrt(CHI2_95 * np.maximum(variances, 0)))[:, ::-1]


def worst_sigma_m(covariance: Array) -> float:
    """The standard deviation along the worst direction."""
    return math.sqrt(_largest_variance(covariance))


def semi_major_m(covariance: Array) -> float:
    """The length of the 95% ellipse's long half-axis."""
    return math.sqrt(CHI2_95 * _largest_variance(covariance))


def _largest_variance(covariance: Array) -> float:
    (xx, xy), (_, yy) = covariance.tolist()
    return (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)


def ellipse_outline(centre_m: Array, covariance: Array) -> Array:
    """A closed polyline (41, 2) along the 95% ellipse."""
    angles = np.linspace(0, 2 * np.pi, 41)
    return centre_m + (ellipse_axes(covariance) @ [np.cos(angles), np.sin(angles)]).T
