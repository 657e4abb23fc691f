"""One array among few that stands elsewhere than the site file says passes for bent bearings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement.adjustment import Adjustment, adjust
from array_triangulation.survey.refinement.scale import Stretch, size_costs
from audition_core.typing import Array

FEW = 4
"""Arrays. Among more, a wrong one is outvoted."""
# Logarithms of odds: against any one array's being misplaced, and for saying that it is.
_MISPLACED, _SHOWN = 3.0, 6.0
ASIDE, _REACH = 0.1, 0.3  # By how much it then is, and at most, against the site's span.
_SURE, _LIKELY = 0.98, 0.8
_GOOD = np.radians(3)  # Worse bearings are often bent as if an array were misplaced.
_TEMPERED = 4.0  # Bent bearings can favour a wrong reading. Tuned on seeds from 100000.


def freed(given: Poses, array: int, sigma_m: float, yaw_sigma: float = 0.0) -> Poses:
    """With so much more doubt about one array."""
    variances = np.outer(np.arange(len(given)) == array, [sigma_m**2, sigma_m**2, yaw_sigma**2])
    return replace(given, covariance=given.covariance + np.diag(variances.ravel()))


def shows_a_move(given: Poses, moved: Poses, azimuths: Array, sigmas: Array) -> bool:
    """Whether other places, such as the `moved` ones, explain far more than bent bearings can."""
    shifts_m = np.linalg.norm(moved.places_m - given.places_m, axis=1)
    readings = _readings(given, azimuths, sigmas)
    # A reading that begins at the fitted places can flatter a few false matches.
    if not readings or shifts_m.max() > _REACH * given.span_m:
        covariance = given.covariance + np.diag(np.outer(shifts_m**2, [1, 1, 0]).ravel())
        free = replace(given, places_m=moved.places_m, covariance=covariance)
        readings.append(adjust(free, azimuths, sigmas))
    return adjust(given, azimuths, sigmas).cost - min(one.cost for one in readings) > _SHOWN


def hedged(
    given: Poses,
    found: Adjustment,
    azimuths: Array,
    sigmas: Array,
    stretch: Callable[[Poses], Stretch] | None,
) -> tuple[Poses, list[str]]:
    """The mean over `found` and each array's being misplaced, by their odds, and any warning.

    The covariance reaches every such reading that the sounds do not plainly rule out. Where no
    array is misplaced, the readings agree, and so add little.
    """
    readings = [found, *_readings(given, azimuths, sigmas)]
    costs = np.array([one.cost for one in readings])
    values = np.array([np.c_[one.poses.places_m[:, :2], one.poses.yaws] for one in readings])
    priors = _MISPLACED * (np.arange(len(readings)) > 0)
    if stretch and softmax(-costs - priors)[0] < _SURE:
        best = int(np.argmin(costs + priors))
        costs += size_costs(stretch(readings[best].poses), values[best], values)
    weights, doubts = softmax(-costs - priors), softmax(-costs / _TEMPERED)
    mean = np.tensordot(weights, values, 1)
    apart = (values - mean).reshape(len(readings), -1)
    covariance = np.tensordot(weights, np.array([one.poses.covariance for one in readings]), 1)
    poses = replace(
        given,
        places_m=np.c_[mean[:, :2], given.places_m[:, 2]],
        yaws=mean[:, 2],
        covariance=covariance + (doubts * apart.T) @ apart,
        bearing_sigmas=np.sqrt(weights @ [one.poses.lasting() ** 2 for one in readings]),
    )
    shift_m = weights @ np.linalg.norm(values[..., :2] - given.places_m[:, :2], axis=2).max(axis=1)
    warning = (
        f"one of the arrays seems to stand about {shift_m:.1f} m from its stated place, and the "
        "ellipses were widened for that; measure the distances between the arrays again"
    )
    return poses, [warning] * bool(weights[0] < 1 - _LIKELY and poses.lasting().mean() < _GOOD)


def _readings(given: Poses, azimuths: Array, sigmas: Array) -> list[Adjustment]:
    arrays = range(len(given)) if len(given) <= FEW else ()
    return [adjust(freed(given, n, ASIDE * given.span_m), azimuths, sigmas) for n in arrays]
