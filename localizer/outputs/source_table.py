"""The list of sources as the table on `source/list`."""

import numpy as np

from audition_core.typing import Array
from localizer.localizer import Report

SOURCE_ROW = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),  # Above the floor.
        ("first_s", "f8"),
        ("last_s", "f8"),
        ("id", "u4"),
        ("state", "u4"),
        ("main", "u4"),
        ("walking", "u4"),
        ("level_db", "f4"),
        ("velocity", "f4", (2,)),
        ("covariance", "f4", (4,)),  # xx, xy, yx, yy
    ]
)


def source_table(report: Report, ear_height_m: float) -> Array:
    """`SOURCE_ROW`s, in the order of their ids."""
    rows = [
        (
            *source.belief.position_m,
            ear_height_m + source.belief.height_m,
            source.first_s,
            source.last_s,
            source.id,
            source.state,
            source.id == report.main_id,
            source.walking,
            source.level_db,
            source.velocity_m_s,
            source.belief.covariance.ravel(),
        )
        for source in report.sources
    ]
    return np.array(rows, SOURCE_ROW)
