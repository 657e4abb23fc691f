"""The true sources as the table on `truth/sources`, and the places asked for on `truth/place`."""

import numpy as np

from audition_core.typing import Array

PLACE_ROW = np.dtype([("x", "f8"), ("y", "f8"), ("id", "u4")])
TRUE_SOURCE_ROW = np.dtype([("x", "f8"), ("y", "f8"), ("z", "f8"), ("id", "u4"), ("sought", "u1")])
NEW = 0
"""The `id` of a place for one more talker. The sources' ids count from 1."""


def true_source_table(places_m: Array, heights_m: Array, sought: Array) -> Array:
    """`TRUE_SOURCE_ROW`s for places (n, 2)."""
    rows = np.zeros(len(places_m), TRUE_SOURCE_ROW)
    (rows["x"], rows["y"]), rows["z"], rows["id"] = places_m.T, heights_m, 1 + np.arange(len(rows))
    rows["sought"] = sought
    return rows
