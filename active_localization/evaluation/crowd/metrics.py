"""The usual measures of a tracker."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from active_localization.evaluation.case import Metrics
from audition_core.typing import Array
from localizer.listing.source import Source
from localizer.localizer import Report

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


def of_the_list(seconds: Sequence[tuple[Report, Array]]) -> Metrics:
    """From each second's report and true places (n, 2), of which the first should be main."""
    paired = [matches(truths_m, report.sources) for report, truths_m in seconds]
    (report, truths_m), pairs = seconds[-1], paired[-1]
    shown = Counter(source.id for then, _ in seconds for source in then.sources)
    matched = Counter(source.id for each in paired for source in each.values())
    return {
        "errors_m": [
            math.dist(pairs[index].belief.position_m, truth_m) if index in pairs else math.inf
            for index, truth_m in enumerate(truths_m)
        ],
        "held": held(truths_m, report.sources),
        "false": sum(2 * matched[key] < count for key, count in shown.items()),
        "gospa_m": gospa_m(distances_m(truths_m, report.sources)),
        "switches": sum(
            switches([each[index].id for each in paired if index in each])
            for index in range(len(truths_m))
        ),
        "all_listed": len(pairs) == len(truths_m),
        "chosen": len(pairs) == len(truths_m) > 0 and pairs[0].id == report.main_id,
    }
