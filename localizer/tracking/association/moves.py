"""Notices that a source has gone from its place, or that another has taken its turn."""

import math

import numpy as np

from audition_core.typing import Array
from localizer.filter.source_filter import SourceFilter

LAST_CHUNKS = 5
# In nats, chosen on simulated searches with seeds from 100000.
_ELSEWHERE, _IN_ONE_CHUNK, _STILL_HEARD = 5.0, 3.5, 1.0
_TWO_PLACES = 7.5
_APART_M = 0.6


def sounds_elsewhere(gains: Array, own: slice) -> bool:
    """Whether the last sounds came from another place than the `own` among `gains` (chunks, n).

    One chunk is not enough, so a door that slams does not count.
    """
    newest_first = gains[::-1]
    heard = np.cumsum(newest_first[:, own], axis=0).max(axis=1)
    others = np.cumsum(np.minimum(newest_first, _IN_ONE_CHUNK), axis=0).max(axis=1)
    return bool(np.any((others > _ELSEWHERE) & (np.maximum.accumulate(heard) < _STILL_HEARD)))


def left_at_s(still: SourceFilter, heard_from_m: Array) -> float | None:
    """When the sound changed to these places (n, 3), if by the walls that is no new path to it."""
    if math.dist(np.median(heard_from_m[:, :2], axis=0), still.belief().position_m) < _APART_M:
        return None
    nats, time_s = still.change_point(heard_from_m)
    return time_s if nats > _TWO_PLACES else None
