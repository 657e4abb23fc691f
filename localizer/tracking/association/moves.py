"""Notices that what passed for a source's new path is another source's turn."""

import math

import numpy as np

from audition_core.typing import Array
from localizer.filter.source_filter import SourceFilter

# In nats, chosen on simulated searches with seeds from 100000. Among walls, a vague belief has
# less to lose, and less to show: it bends to a hidden place that fits both sounds a little.
_TWO_PLACES, _TWO_PLACES_IF_IT_BENDS = 7.5, 4.0
_APART_M = 0.6


def left_at_s(still: SourceFilter, heard_from_m: Array, *, placed: bool) -> float | None:
    """When the sound changed to these places (n, 3), if that is no new path to it."""
    if math.dist(np.median(heard_from_m[:, :2], axis=0), still.belief().position_m) < _APART_M:
        return None
    nats, time_s = still.change_point(heard_from_m)
    bends = still.knows_walls and not placed
    return time_s if nats > (_TWO_PLACES_IF_IT_BENDS if bends else _TWO_PLACES) else None
