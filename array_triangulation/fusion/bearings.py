"""A bearing is what one track of one array did in one window of time."""

from dataclasses import dataclass

import numpy as np

from array_triangulation.doa_table import SCATTER, directions_of, envelopes_of, sharpness
from array_triangulation.fingerprints import band_hz
from array_triangulation.stft import STEP_S
from audition_core.geometry import azimuth_and_elevation
from audition_core.typing import Array

BEARING = np.dtype(
    [
        ("array", "i4"),
        ("steady", "?"),
        ("described", "?"),  # Whether the array gave a fingerprint of the sound.
        *((name, "f8") for name in ("azimuth", "elevation", "votes", "power", "start_s", "end_s")),
        ("low_hz", "f4"),  # NaN without a fingerprint's bands.
        ("high_hz", "f4"),
        ("systematic", "f8"),  # The azimuth's errors by the array's own account; 0 if it gave none.
        ("random", "f8"),
    ]
)
"""Angles are in radians in the array's own frame, and the power is a mean, not in dB."""
_STEADY_SIGMA = np.radians(3.0)  # A river is wide, and each array hears its nearest part.


@dataclass(frozen=True)
class Window:
    """The DoA `rows` of all arrays from `start_s`, and which of the `bearings` each is part of."""

    start_s: float
    duration_s: float
    rows: Array
    owners: Array
    bearings: Array

    @classmethod
    def of(cls, start_s: float, duration_s: float, rows: Array, arrays: Array) -> "Window":
        """From rows in order of time, and the array that gave each."""
        if pitchless := rows["envelope_only"].any():  # Like is compared with like.
            rows = envelopes_of(rows)
        keys = arrays.astype(np.int64) << 32 | rows["id"].astype(np.uint32)
        _, firsts, owners = np.unique(keys, return_index=True, return_inverse=True)
        shares = owners == np.arange(len(firsts))[:, None]
        bearings = np.zeros(len(firsts), BEARING)
        bearings["array"], bearings["steady"] = arrays[firsts], rows["steady"][firsts]
        bearings["described"] = shares @ rows["spectrum"].any(axis=1)
        # Squared, so that a step in which another bird bends the peak counts for little.
        weights = shares * (rows["votes"].astype(float) ** 2 * sharpness(rows))
        weights /= weights.sum(axis=1, keepdims=True)
        vectors = weights @ directions_of(rows)
        bearings["azimuth"], bearings["elevation"] = azimuth_and_elevation(vectors)
        bearings["systematic"] = weights @ np.radians(rows["systematic_deg"])
        bearings["random"] = np.sqrt(weights**2 @ np.radians(rows["random_deg"]) ** 2)
        bearings["votes"] = shares @ rows["votes"]
        bearings["power"] = shares @ 10 ** (rows["power"].astype(float) / 10) / shares.sum(axis=1)
        bearings["start_s"] = rows["time_s"][firsts]
        bearings["end_s"] = np.where(shares, rows["time_s"], -np.inf).max(axis=1) + STEP_S
        band = band_hz(rows["print"], rows["print_db"], shares)
        bearings["low_hz"], bearings["high_hz"] = (np.nan, np.nan) if pitchless else band
        return cls(start_s, duration_s, rows, owners, bearings)


def brief(bearings: Array) -> Array:
    """Which may be one click. Among many, as of rain, some are alike at all arrays by chance."""
    return bearings["end_s"] - bearings["start_s"] < 2.5 * STEP_S


def azimuth_sigmas(bearings: Array, lasting: Array | float) -> Array:
    """In radians, given the error that no averaging removes. Overhead, azimuth means little."""
    variances = lasting**2 + bearings["systematic"] ** 2 + _STEADY_SIGMA**2 * bearings["steady"]
    variances += np.maximum(SCATTER**2 / bearings["votes"], bearings["random"] ** 2)
    return np.sqrt(variances) / np.maximum(np.cos(bearings["elevation"]), 0.1)
