"""Notices that what passed for a source's new path is another source's turn."""

import math

import numpy as np

from audition_core.typing import Array
from localizer.filter.source_filter import SourceFilter

_TWO_PLACES = 7.5  # In nats, chosen on simulated searches with seeds from 100000.
_APART_M = 0.6


def left_at_s(still: SourceFilter, heard_from_m: Array) -> float | None:
    """When the sound changed to these places (n, 3), if that is no new path to it."""
    if math.dist(np.median(heard_from_m[:, :2], axis=0), still.belief().position_m) < _APART_M:
        return None
    nats, time_s = still.change_point(heard_from_m)
    return time_s if nats > _TWO_PLACES else None
