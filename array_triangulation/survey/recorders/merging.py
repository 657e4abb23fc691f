"""Joins what the arrays and the mono recorders of one site have found."""

import numpy as np

from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.recorders.placement import Placement
from array_triangulation.survey.refinement import Refinement
from audition_core.geometry.ellipses import worst_sigma_m
from audition_core.position_table import LABELS, SOURCE
from audition_core.typing import Array

_GATE = 13.8  # χ² with two degrees of freedom, at 99.9%.


def merged(by_arrays: Array, by_recorders: Array) -> Array:
    """Rows of `EVENT_ROW` in order of time, and one for a sound that both have placed."""
    events, kept = by_arrays.copy(), np.ones(len(by_recorders), bool)
    free, ends_s = events["label"] == LABELS.index(SOURCE), np.maximum.accumulate(events["end_s"])
    for index in np.flatnonzero(by_recorders["label"] == LABELS.index(SOURCE)):
        own = by_recorders[index]
        near = np.arange(
            ends_s.searchsorted(own["start_s"]), by_arrays["start_s"].searchsorted(own["end_s"])
        )
        near = near[free[near] & (events["end_s"][near] > own["start_s"])]
        apart_m = np.c_[own["x"] - events["x"][near], own["y"] - events["y"][near]]
        weights = np.linalg.inv((events["covariance"][near] + own["covariance"]).reshape(-1, 2, 2))
        squares = np.einsum("ni,nij,nj->n", apart_m, weights, apart_m)
        if squares.min(initial=np.inf) < _GATE:
            best = squares.argmin()
            free[near[best]] = kept[index] = False
            _update(events[near[best]], own, apart_m[best], weights[best])
    both = np.concatenate([events, by_recorders[kept]])
    return both[np.argsort(both["start_s"], kind="stable")]


def joined_check(poses: Poses, arrays: Refinement, recorders: Placement) -> Refinement:
    """With the `poses` of all the stations. The check is the arrays', if there are two or more."""
    own = arrays if len(arrays.poses) > 1 else recorders
    faults = [*arrays.faults, *recorders.faults]
    return Refinement(poses, own.places, faults, own.check, [*arrays.caveats, *recorders.warnings])


def _update(event: np.void, other: np.void, apart_m: Array, weights: Array) -> None:
    """As a Kalman filter does: the two estimates' errors are independent."""
    covariance = event["covariance"].reshape(2, 2)
    gain = covariance @ weights
    event["x"], event["y"] = np.array([event["x"], event["y"]]) + gain @ apart_m
    covariance = covariance - gain @ covariance
    event["covariance"], event["sigma_m"] = covariance.ravel(), worst_sigma_m(covariance)
    event["score"], event["by_sound"] = max(event["score"], other["score"]), True
    event["arrays"] += other["arrays"]
    event["heard_by"] |= other["heard_by"]
