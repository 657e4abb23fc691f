"""Whether two cards were swapped, when too few places sound for the azimuths to tell.

Arrays that face inwards hear much the same azimuths from each other's places. But a sound is also
steeper and louder at the nearer array. Those misses are scored with their scale unknown, so arrays
that measure them poorly raise no suspicion.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from array_triangulation.fusion.triangulation import Rays
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement.adjustment import crossings
from audition_core.geometry import wrap
from audition_core.typing import Array

_MOST_GROUPS, _MOST_PAIRS = 500, 20
_SAME_PLACE = np.radians(4)
_LEAST_MISSES = 0.004, 1.0  # In the elevation's cosine, and in dB: the best that arrays do.
_SUSPECT = 6.0  # The log of how many times more probable the swap must make the sounds.


def swapped_cards(
    groups: Iterable[Array], poses: Poses, names: Sequence[str], settings: FusionSettings
) -> str:
    """A clause that names the two, or nothing. Each of the `groups` is one sound's bearings."""
    places: list[Array] = []
    for group in sorted(islice(groups, _MOST_GROUPS), key=lambda own: -own["votes"].min()):
        group = np.sort(group, order="array")
        if not any(_is_same(group, place) for place in places):
            places.append(group)
    if not places:
        return ""

    def cost(pair: tuple[int, int]) -> float:
        order = np.arange(len(poses))
        order[list(pair)] = pair[::-1]
        swapped = replace(poses, places_m=poses.places_m[order], yaws=poses.yaws[order])
        return _cost(places, swapped, settings)

    one, other = best = min(_suspects(places, poses), key=cost)
    # Bearings that do not cross at all are for the refinement to judge.
    if not cost(best) + _SUSPECT < _cost(places, poses, settings) < np.inf:
        return ""
    return f"the sounds fit far better if the cards of {names[one]} and {names[other]} were swapped"


def _suspects(places: list[Array], poses: Poses) -> list[tuple[int, int]]:
    """The pairs of arrays whose bearings would best point at the sounds from each other's poses."""
    azimuths = np.full((len(places), len(poses)), np.nan)
    for row, own in zip(azimuths, places, strict=True):
        row[own["array"]] = own["azimuth"]
    heard = np.isfinite(azimuths).astype(float)
    misses, _ = crossings(poses.places_m[:, :2], np.nan_to_num(azimuths) + poses.yaws, heard)
    expected = np.nan_to_num(azimuths) - misses
    costs = np.nansum(np.abs(wrap(azimuths[..., None] - expected[:, None])), axis=0)
    costs -= np.diag(costs)[:, None]
    pairs = combinations(range(len(poses)), 2)
    return sorted(pairs, key=lambda pair: costs[pair] + costs[pair[::-1]])[:_MOST_PAIRS]


def _is_same(one: Array, other: Array) -> bool:
    _, mine, theirs = np.intersect1d(one["array"], other["array"], return_indices=True)
    apart = np.abs(wrap(one["azimuth"][mine] - other["azimuth"][theirs]))
    return bool(np.sum(apart < _SAME_PLACE) >= 2)


def _cost(places: list[Array], poses: Poses, settings: FusionSettings) -> float:
    """A negative log likelihood. Heights, levels and the arrays' gains are fitted."""
    cost, cosines, levels_db, design = 0.0, [], [], []
    for number, own in enumerate(places):
        if not (place := Rays(own, poses, settings).fit(np.arange(len(own)))):
            return np.inf
        offsets_m = place.position_m - poses.places_m[own["array"]]
        ranges_m = np.linalg.norm(offsets_m, axis=1).clip(0.3)
        cost += place.misfit * (len(own) - 2) / 2
        cosines += [*np.hypot(*offsets_m.T[:2]) / ranges_m - np.cos(own["elevation"])]
        levels_db += [*10 * np.log10(own["power"] * ranges_m**2 + 1e-30)]
        design += [
            *np.c_[np.eye(len(poses))[own["array"]], np.eye(len(places))[[number] * len(own)]]
        ]
    fitted, _, rank, _ = np.linalg.lstsq(design, levels_db, rcond=None)
    misses = np.array(cosines), levels_db - design @ fitted
    for own, unknowns, least in zip(misses, (len(places), rank), _LEAST_MISSES, strict=True):
        if freedoms := len(own) - unknowns:
            cost += freedoms / 2 * np.log(own @ own / freedoms + least**2)
    return float(cost)
