"""The usual measures of a tracker."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from audition_core.typing import Array
from localizer.listing.source import Source

CUTOFF_M = 1.0


def distances_m(truths_m: Array, sources: Sequence[Source]) -> Array:
    """From each of `truths_m` (n, 2) to each source."""
    places_m = np.reshape([source.belief.position_m for source in sources], (-1, 2))
    return np.linalg.norm(truths_m[:, None] - places_m, axis=2)


def gospa_m(apart_m: Array) -> float:
    """Of Rahmathullah, García-Fernández and Svensson (2017), with p = 1 and alpha = 2."""
    capped_m = np.minimum(apart_m, CUTOFF_M)
    unpaired = abs(apart_m.shape[0] - apart_m.shape[1])
    return float(capped_m[linear_sum_assignment(capped_m)].sum() + unpaired * CUTOFF_M / 2)


def matches(truths_m: Array, sources: Sequence[Source]) -> dict[int, Source]:
    """The source of each truth that has one: within the cutoff, or with it in its 95% ellipse."""
    apart_m = distances_m(truths_m, sources)
    held = [[source.belief.covers(truth_m) for source in sources] for truth_m in truths_m]
    possible = (apart_m < CUTOFF_M) | np.reshape(held, apart_m.shape).astype(bool)
    pairs = zip(*linear_sum_assignment(np.where(possible, apart_m, 1e6)), strict=True)
    return {int(truth): sources[index] for truth, index in pairs if possible[truth, index]}


def held(truths_m: Array, sources: Sequence[Source]) -> list[bool]:
    """Whether each truth is in the ellipse of the source that is paired with it, however far."""
    pairs = zip(*linear_sum_assignment(distances_m(truths_m, sources)), strict=True)
    return [sources[index].belief.covers(truths_m[truth]) for truth, index in pairs]


def switches(ids: Sequence[int]) -> int:
    """How often one truth's id changes. While it has none, the id is 0."""
    return sum(before != after for before, after in pairwise(filter(None, ids)))
