"""The paper's baseline: RANSAC (Fischler and Bolles, 1981) on the separated sounds' frequencies."""

import numpy as np
from sklearn.linear_model import RANSACRegressor

from array_triangulation.settings import FusionSettings
from audition_core.typing import Array

_INLIER_BINS = 2.0
_FEWEST = 5


def ransac_scores(spectra_db: Array, positions_m: Array, settings: FusionSettings) -> Array:
    """A line predicts two arrays' strongest frequencies from the third's. An inlier scores θ2."""
    peaks = spectra_db.argmax(axis=2).astype(float)
    if len(peaks) < _FEWEST:
        return np.zeros(len(peaks))
    model = RANSACRegressor(min_samples=2, residual_threshold=_INLIER_BINS, random_state=0)
    try:
        model.fit(peaks[:, :1], peaks[:, 1:])
    except ValueError:  # No consensus.
        return np.zeros(len(peaks))
    residuals = np.abs(model.predict(peaks[:, :1]) - peaks[:, 1:]).sum(axis=1)
    return settings.theta2 ** (residuals / _INLIER_BINS)
