"""Azimuths that belong together by their sound alone, whatever the site file says."""

from collections.abc import Iterable, Iterator

import numpy as np

from array_triangulation.fusion.bearings import Window, azimuth_sigmas
from array_triangulation.fusion.similarity import Similarity
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.geometry import wrap
from audition_core.typing import Array

_LEAST_SIMILARITY = 0.65
_CLEARLY = 0.7  # Any rival must be less alike than this share of it.
_LEAST_VOTES = 15.0
_SAME_PLACE = np.radians(4)
_MAX_PLACES, _MAX_SEEN = 400, 25


def matched_bearings(
    windows: Iterable[Window], poses: Poses, settings: FusionSettings, slack_s: float
) -> tuple[Array, Array]:
    """For each distinct place, the azimuths (N, A), NaN where it was not heard, and their sigmas.

    A perch counts once however long the bird stays, since its errors do not average out.
    """
    places: list[list[Array]] = []
    firsts = np.full((_MAX_PLACES, len(poses)), np.nan)
    for window in windows:
        for bearings in matched_groups(window, poses, settings, slack_s):
            seen = np.full((2, len(poses)), np.nan)
            sigmas = azimuth_sigmas(bearings, np.radians(settings.doa_sigma_deg))
            seen[:, bearings["array"]] = bearings["azimuth"], sigmas
            near = np.abs(wrap(firsts[: len(places)] - seen[0])) < _SAME_PLACE
            if len(known := np.flatnonzero(near.sum(axis=1) >= min(len(bearings), 3))):
                places[known[0]] += [seen] * (len(places[known[0]]) < _MAX_SEEN)
            elif len(places) < _MAX_PLACES:
                firsts[len(places)] = seen[0]
                rivals = window.bearings["votes"][~window.bearings["steady"]] >= _LEAST_VOTES / 3
                places.append([seen] * (1 + int(rivals.sum() == len(bearings))))
        if len(places) == _MAX_PLACES:
            break
    result = np.full((2, len(places), len(poses)), np.nan)
    for index, group in enumerate(places):
        heard = np.isfinite(firsts[index])
        azimuths, sigmas = np.array(group)[..., heard].swapaxes(0, 1)
        middle = azimuths[0] + np.nanmedian(wrap(azimuths - azimuths[0]), axis=0)
        result[:, index, heard] = middle, np.nanmedian(sigmas, axis=0)
    # A match among several sounds may be a mistake, unless it recurs. A lone one was put in twice.
    azimuths, sigmas = result[:, [len(group) > 1 for group in places]]
    return azimuths, sigmas


def matched_groups(
    window: Window, poses: Poses, settings: FusionSettings, slack_s: float
) -> Iterator[Array]:
    """The bearings of each sound in a window."""
    bearings, quorum = window.bearings, min(len(poses), 3)
    free = ~bearings["steady"] & (bearings["votes"] >= _LEAST_VOTES)
    if len(np.unique(bearings["array"][free])) < quorum:
        return
    described = bearings["described"] & settings.compares_sounds
    similarities = Similarity(window, described, poses.travel_s, slack_s).anywhere() * free
    for first in np.argsort(-bearings["votes"]):
        members = [first]
        for array in set(bearings["array"].tolist()) - {bearings["array"][first]}:
            own = similarities[first] * (bearings["array"] == array)
            if own.max() >= _LEAST_SIMILARITY and np.count_nonzero(own > _CLEARLY * own.max()) == 1:
                members.append(own.argmax())
        if len(members) >= quorum and free[members].all():
            free[members] = False
            yield bearings[members]
