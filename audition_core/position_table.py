"""The table on `sources/positions`: where the fixed arrays place each sound."""

import numpy as np

from audition_core.typing import Array

LABELS = SOURCE, GHOST, NOISE = "source", "ghost", "noise"
POSITION_ROW = np.dtype(
    [
        *((name, "f4") for name in ("x", "y", "z", "score", "sigma_m")),
        ("covariance", "f4", (4,)),  # Of x and y, row by row.
        ("start_s", "f8"),
        ("end_s", "f8"),
        ("label", "u1"),  # Its place in LABELS.
        ("arrays", "u1"),
        ("by_sound", "u1"),  # 0 if only geometry and timing were at hand.
    ]
)
_MOST = 16
_FAR_M = 1e7


def sources_in(rows: Array) -> tuple[Array, Array]:
    """The places (n, 2) and covariances (n, 2, 2) of the sources whose numbers make sense."""
    rows = rows[rows["label"] == LABELS.index(SOURCE)][:_MOST]
    x, y, xx, xy, _, yy = numbers = np.vstack([rows["x"], rows["y"], rows["covariance"].T]).astype(
        float
    )
    with np.errstate(invalid="ignore"):
        sane = (np.abs(numbers) < _FAR_M).all(axis=0) & (xx > 0) & (xx * yy > xy**2)
    return np.c_[x, y][sane], np.c_[xx, xy, xy, yy].reshape(-1, 2, 2)[sane]
