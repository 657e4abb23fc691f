"""The table on `ears/cues`, as it is received."""

from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from audition_core.codec import MalformedMessageError, decode_as, stamp_s
from audition_core.typing import Array
from binaural_frontend.frontend import CUE_ROW

_LONGEST_S = 60.0
_LARGEST = 1e6
_FARTHEST_M = 1.0
_MOST_PER_WEIGHT = 3.0  # No bin scores more than 2.3 for any direction.


def read_cue_message(cloud: Any) -> Array:
    """The `CUE_ROW`s in a PointCloud2, if a front end could have made them."""
    rows = decode_as(cloud, CUE_ROW)
    if not (np.abs(rows["time_s"] - stamp_s(cloud)) < _LONGEST_S).all():
        raise MalformedMessageError("the cues' times are far from their stamp")
    values = structured_to_unstructured(rows[list(CUE_ROW.fields or ())[1:]])
    if not (np.abs(values) < _LARGEST).all():
        raise MalformedMessageError("the cues are not finite")
    if (np.abs(rows["centre_m"]) > _FARTHEST_M).any():
        raise MalformedMessageError("the microphones are not on the robot")
    for kind in "onset", "steady":
        strongest = np.abs(rows[f"{kind}_evidence"]).max(axis=1)
        if (strongest > _MOST_PER_WEIGHT * rows[f"{kind}_weight"]).any():
            raise MalformedMessageError(f"the {kind} evidence is more than its weight allows")
    return rows
