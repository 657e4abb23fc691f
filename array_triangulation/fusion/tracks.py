"""One array's bearings over time: what each of its tracks did."""

from collections.abc import Iterable

import numpy as np

from array_triangulation.fusion.bearings import BEARING, Window
from audition_core.typing import Array

_LONGEST_S = 10.0  # A longer track has several rows, so that a bird that moves can be followed.
_LEAST_VOTES = 5.0


def pooled_tracks(chunks: Iterable[Array]) -> Array:
    """Rows of `BEARING` in order of time, from each chunk's DoA rows."""
    parts = [np.zeros(0, BEARING)]
    for rows in filter(len, chunks):
        _, firsts, owners = np.unique(rows["id"], return_index=True, return_inverse=True)
        pieces = (rows["time_s"] - rows["time_s"][firsts][owners] + 1e-3) // _LONGEST_S
        pieces = np.where(rows["steady"], 0, pieces).astype(np.int32)
        parts.append(Window.of(rows["time_s"][0], _LONGEST_S, rows, pieces).bearings)
    tracks = np.concatenate(parts)
    tracks["array"] = 0
    tracks = tracks[tracks["votes"] >= _LEAST_VOTES]
    return tracks[np.argsort(tracks["start_s"], kind="stable")]
