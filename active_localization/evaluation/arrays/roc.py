"""ROC curves of all the methods over the same crossings: the paper's valid triplets."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import auc, roc_curve

from active_localization.evaluation.case import Metrics
from array_triangulation.fusion.fixes import Fix
from audition_core.typing import Array
from sim_bridge.site.birds import Song

FALSE_RATES = np.linspace(0, 1, 51) ** 2
_RIGHT_M, _WRONG_M = 1.0, 2.0  # A crossing between the two is neither.
_EDGE_S = 0.2  # Nor is one while a song is still on its way.


def curves(fixes: Mapping[str, Sequence[Fix]], songs: Sequence[Song]) -> Metrics:
    """Each method's curve, and its area with and without the triplets that have a steady bearing.

    A method without triplets gives a crossing the best score that it has for that time and place.
    """
    triplets = _table(fixes["RANSAC"])
    truths = np.array([[song.start_s, song.end_s, *song.position_m[:2], 1] for song in songs])
    right = _best(triplets, truths, _RIGHT_M) > 0
    near = _best(triplets, truths + np.array([-_EDGE_S, _EDGE_S, 0, 0, 0]), _WRONG_M) > 0
    river = np.array([fix.bearings["steady"].any() for fix in fixes["RANSAC"]])
    scores = {
        name: _table(own)[:, 4]
        if name in ("The paper's method", "RANSAC")
        else _best(triplets, _table(own), (_RIGHT_M + _WRONG_M) / 2)
        for name, own in fixes.items()
    }
    scores["Geometry alone"] = -np.array([fix.place.misfit for fix in fixes["RANSAC"]])
    scores["The paper's, less steady bearings"] = scores["The paper's method"] - river
    clear = right | ~near
    results: Metrics = {}
    birds = clear & ~river
    for name, score in scores.items():
        false_rates, true_rates, _ = roc_curve(right[clear], score[clear])
        results[name] = {
            "curve": np.interp(FALSE_RATES, false_rates, true_rates).round(4).tolist(),
            "area": auc(false_rates, true_rates),
            "false": int(np.sum(clear & ~right)),
            "ghosts": int(np.sum(birds & ~right)),
        }
        if results[name]["ghosts"]:
            results[name]["ghosts_area"] = auc(*roc_curve(right[birds], score[birds])[:2])
    return results


def _table(fixes: Sequence[Fix]) -> Array:
    """Rows of start, end, x, y and score, which is 0 for noise."""
    return np.array(
        [[f.start_s, f.end_s, *f.place.position_m[:2], f.score * (not f.steady)] for f in fixes]
    )


def _best(crossings: Array, others: Array, within_m: float) -> Array:
    best = np.zeros(len(crossings))
    for start_s, end_s, x, y, score in others:
        own = np.flatnonzero((crossings[:, 0] < end_s - 1e-3) & (crossings[:, 1] > start_s + 1e-3))
        own = own[np.hypot(crossings[own, 2] - x, crossings[own, 3] - y) < within_m]
        best[own] = np.maximum(best[own], score)
    return best
