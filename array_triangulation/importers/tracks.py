"""Directions that another program has tracked, in steps of 100 ms."""

import numpy as np

from array_triangulation.doa_table import STEADY_AFTER_S, doa_rows
from array_triangulation.stft import STEP_S
from audition_core.typing import Array

TRACK_ROW = np.dtype(
    [("time_s", "f8"), ("id", "i4"), ("direction", "f4", 3), ("activity", "f4"), ("steady", "?")]
)
_UNBROKEN = 0.9


def finished(tracks: Array) -> Array:
    """In order of time, with the steady ones marked."""
    tracks = tracks[np.argsort(tracks["time_s"], kind="stable")]
    _, firsts, owners, counts = np.unique(
        tracks["id"], return_index=True, return_inverse=True, return_counts=True
    )
    ends_s = np.zeros(len(firsts))
    ends_s[owners] = tracks["time_s"] + STEP_S
    spans_s = ends_s - tracks["time_s"][firsts]
    tracks["steady"] = (counts * STEP_S >= np.maximum(STEADY_AFTER_S, _UNBROKEN * spans_s))[owners]
    return tracks


def as_doa_rows(tracks: Array) -> Array:
    """With the activity, from 0 to 1, in place of the power."""
    rows = doa_rows(tracks["time_s"], tracks["id"], tracks["direction"])
    rows["power"], rows["steady"] = 10 * np.log10(tracks["activity"] + 1e-9), tracks["steady"]
    return rows
