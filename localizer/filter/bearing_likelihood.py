"""From summed bearing evidence to an honest likelihood of the direction.

A likelihood is a table (2, LATERAL_STEPS) over front and back, and the lateral angle from right
to left. Its mean is 1, which is what a listener who heard nothing would give everywhere.
"""

from functools import lru_cache

import numpy as np

from audition_core.geometry import lateral_angle
from audition_core.typing import Array
from binaural_frontend.evidence.steering import AZIMUTHS
from localizer.belief import normalized

LATERAL_STEPS = 721
STEPS_PER_RAD = (LATERAL_STEPS - 1) / np.pi
_SIDE_RAD = np.radians(50)  # Bearing errors are twice as large here as straight ahead.
_SHARPNESS = 7.0
_FRONT_BACK_CONFUSION = 0.35
_IN_FRONT = np.cos(AZIMUTHS) > 0


def even_error_angle(lateral: Array) -> Array:
    """A warp of the lateral angle under which bearing errors are the same size everywhere."""
    return np.arctan(lateral / float(_SIDE_RAD)) * float(_SIDE_RAD)


def bearing_likelihood(evidence: Array, weight: float, sigma_deg: float, outliers: float) -> Array:
    """The table for `evidence` (azimuths,) that is summed over `weight` bins.

    More evidence sharpens it only down to `sigma_deg`, the error that listening on at one pose
    does not average out. With the probability `outliers`, the evidence is about something else.
    """
    return likelihood_of(_SHARPNESS * evidence / np.sqrt(weight), sigma_deg, outliers)


def likelihood_of(log_likelihood: Array, sigma_deg: float, outliers: float) -> Array:
    """The same for a `log_likelihood` (azimuths,)."""
    posterior = normalized(log_likelihood).astype(np.float32)
    sides = np.stack([posterior * _IN_FRONT, posterior * ~_IN_FRONT])
    blurred = sides @ _error_kernel(round(4 * sigma_deg) / 4)
    table = (1 - _FRONT_BACK_CONFUSION) * blurred + _FRONT_BACK_CONFUSION * blurred[::-1]
    return np.asarray((1 - outliers) * table / table.mean() + outliers, np.float32)


def entries(lateral: Array, behind: Array) -> Array:
    """Where in a flattened table the lateral angles lie."""
    step = np.clip(lateral * np.float32(STEPS_PER_RAD) + LATERAL_STEPS / 2, 0, LATERAL_STEPS - 1)
    return step.astype(np.int32) + behind * np.int32(LATERAL_STEPS)


@lru_cache(maxsize=64)
def _error_kernel(sigma_deg: float) -> Array:
    """(azimuths, LATERAL_STEPS): a Student's t with four degrees of freedom."""
    true = even_error_angle(np.linspace(-np.pi / 2, np.pi / 2, LATERAL_STEPS))
    heard = even_error_angle(lateral_angle(AZIMUTHS))
    kernel = (1 + ((heard[:, None] - true) / np.radians(sigma_deg)) ** 2 / 4) ** -2.5
    return np.asarray(kernel / kernel.sum(axis=1, keepdims=True), np.float32)
