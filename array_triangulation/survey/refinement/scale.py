"""A site's size, which its bearings cannot tell, from when each sound reaches the arrays.

The arrays' clocks are only roughly aligned. But from one sound to the next their errors cancel, and
the change in the delays is the change in the differences of the distances.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy.spatial.distance import pdist

from array_triangulation.fusion.triangulation import Rays
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement.matching import MatchedSound
from audition_core.typing import Array

_MOST_SOUNDS = 400
_SOON_S = 15.0  # In which a crystal drifts by under a millisecond.
_TELLING = 0.3  # Of the site's span: the least change in the distances that is worth measuring.
_PLACE = 0.1  # Of it too.
_LEAST_PLACES = 4
_MOST_COST = 8.0
_LEAST_SIGMA = 0.05  # Songs that a window cuts pull the delays towards 0 by about this much.
Stretch = tuple[float, float]
"""By what factor a site is larger than some poses say, and that factor's standard deviation."""


def stretch(sounds: Iterable[MatchedSound], poses: Poses, settings: FusionSettings) -> Stretch:
    """Its deviation is infinite if the sounds come from too few places."""
    rows, cells = [], []
    for sound in islice(sounds, _MOST_SOUNDS):
        arrays, row = sound.bearings["array"], np.full((3, len(poses)), np.nan)
        if place := Rays(sound.bearings, poses, settings).fit(np.arange(len(arrays))):
            row[0], row[1, arrays] = sound.time_s, sound.delays_s * poses.speed_m_s
            row[2, arrays] = np.linalg.norm(place.position_m - poses.places_m[arrays], axis=1)
            rows.append(row)
            cells.append(place.position_m[:2] // (_PLACE * poses.span_m))
    times_s, delays_m, distances_m = np.reshape(rows, (-1, 3, len(poses))).swapaxes(0, 1)
    first, second = np.nonzero(np.triu(np.abs(times_s[:, :1] - times_s[:, 0]) < _SOON_S, 1))
    changes_m = np.array([own[first] - own[second] for own in (delays_m, distances_m)])
    both = np.isfinite(changes_m[0])
    means_m = np.nansum(changes_m, axis=2, keepdims=True) / both.sum(axis=1, keepdims=True).clip(1)
    heard_m, expected_m = np.nan_to_num(changes_m - means_m)
    telling = np.linalg.norm(expected_m, axis=1) > _TELLING * poses.span_m
    used = np.unique([first[telling], second[telling]])
    if (places := len(np.unique(np.reshape(cells, (-1, 2))[used], axis=0))) < _LEAST_PLACES:
        return 1.0, np.inf
    factors = np.sum(heard_m * expected_m, axis=1)[telling] / np.sum(expected_m**2, axis=1)[telling]
    factor = np.median(factors)
    # That of a median, from the median deviation. Two places make one independent pair.
    sigma = 1.86 * np.median(np.abs(factors - factor)) / np.sqrt(places / 2)
    return float(factor), float(np.hypot(sigma, _LEAST_SIGMA))


def size_costs(found: Stretch, measured: Array, rivals: Array) -> Array:
    """Negative log likelihoods of rival poses (n, A, 3), from the stretch of those `measured`."""
    sizes_m = np.array([pdist(poses[:, :2]).sum() for poses in (measured, *rivals)])
    misses = (found[0] * sizes_m[0] / sizes_m[1:] - 1) / found[1]
    return np.minimum(misses**2 / 2, _MOST_COST)
