"""The paper's measurement model (Section 2.4): cues as a regression on azimuth and distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audition_core.geometry import azimuth_and_distance
from audition_core.typing import Array

ORDER = 4
CUES = ("itd_s", "ild_db", "ic")


def regressors(azimuth: Array, distance: Array, distance_order: int) -> Array:
    """Phi of Eq. 3, (..., 9 (distance_order + 1)): each Fourier term times each power."""
    angles = azimuth[..., None] * np.arange(1, ORDER + 1, dtype=azimuth.dtype)
    fourier = np.concatenate([np.ones_like(angles[..., :1]), np.cos(angles), np.sin(angles)], -1)
    powers = np.polynomial.polynomial.polyvander(distance, distance_order)
    return np.asarray(fourier[..., None] * powers[..., None, :]).reshape(*azimuth.shape, -1)


@dataclass(frozen=True, eq=False)
class RegressionModel:
    """W (regressors, cues) and R (cues, cues). With ITD and ILD alone it is bearing-only."""

    coefficients: Array
    noise_covariance: Array
    distance_range_m: tuple[float, float]

    @classmethod
    def fit(cls, azimuth: Array, distance_m: Array, cues: Array) -> "RegressionModel":
        """Least squares on frames of `cues` (n, 3), or (n, 2) for bearing-only."""
        from sklearn.linear_model import LinearRegression  # Slow to import; nodes never fit.

        span = (float(distance_m.min()), float(distance_m.max()))
        design = regressors(azimuth, _scaled(distance_m, span), ORDER if cues.shape[1] == 3 else 0)
        regression = LinearRegression(fit_intercept=False).fit(design, cues)
        return cls(regression.coef_.T, np.cov((cues - regression.predict(design)).T), span)

    def whitened(self, cues: Array) -> Array:
        """`cues` (..., 3) in units in which the measurement noise has unit covariance."""
        return cues[..., : len(self._whitening)] @ self._whitening

    def predict_whitened(self, pose: Array, sources_m: Array) -> Array:
        """g(x) of Eq. 3, `whitened`; the leading axes of pose and sources (..., 2) broadcast."""
        azimuth, distance_m = azimuth_and_distance(pose, sources_m)
        order = len(self.coefficients) // (2 * ORDER + 1) - 1
        design = regressors(azimuth, _scaled(distance_m, self.distance_range_m), order)
        return design @ (self.coefficients @ self._whitening).astype(design.dtype)

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(np.linalg.cholesky(self.noise_covariance)).T


def _scaled(distance_m: Array, span: tuple[float, float]) -> Array:
    """To [-1, 1], and held there: a quartic runs away outside the range it was fitted on."""
    return np.clip(2 * (distance_m - span[0]) / (span[1] - span[0]) - 1, -1, 1)
