"""Bearings that belong together by their sound alone, whatever the site file says."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from array_triangulation.fusion.bearings import Window, azimuth_sigmas, brief
from array_triangulation.fusion.similarity import STAMP_ERROR_S, Similarity
from array_triangulation.fusion.windows import Windows, in_batches
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.recordings.cache import ListeningCache
from audition_core.geometry import wrap
from audition_core.runtime.workers import Workers, in_order
from audition_core.typing import Array

_LEAST_SIMILARITY = 0.65
_CLEARLY = 0.7  # Any rival must be less alike than this share of it.
_LEAST_VOTES = 15.0
_SAME_PLACE = np.radians(4)
_MAX_PLACES, _MAX_SEEN = 400, 25
_HOP_S, _MAX_WINDOWS = 0.5, 4000


@dataclass(frozen=True)
class MatchedSound:
    """Its `bearings` (n,) in one window, and how much later each array heard it than the first.

    It is `alone` if the arrays heard nothing else that it could be confused with.
    """

    time_s: float
    bearings: Array
    delays_s: Array
    alone: bool


class Matcher:
    """For the arrays of a `timeline`, whose clocks may still be `clock_error_s` apart."""

    def __init__(
        self,
        timeline: Timeline,
        cache: ListeningCache,
        poses: Poses,
        settings: FusionSettings,
        clock_error_s: float,
        jobs: Workers = 1,
    ) -> None:
        self._timeline, self._cache, self._poses = timeline, cache, poses
        self._settings, self._slack_s = settings, clock_error_s + STAMP_ERROR_S
        self._jobs, self._sounds = jobs, lru_cache(maxsize=2)(self._matched)
        self._places: dict[tuple[float, float], tuple[Array, Array]] = {}

    def activity(self, array: int, chunk: int) -> float:
        """How much an array heard in one of its chunks."""
        return float(self._cache.load(self._timeline.recordings[array][chunk], "activity").sum())

    def places(self, start_s: float = -np.inf, end_s: float = np.inf) -> tuple[Array, Array]:
        """For each distinct place, the azimuths (N, A), NaN where unheard, and their sigmas."""
        if (start_s, end_s) not in self._places:
            self._places[start_s, end_s] = self._distinct(self.sounds(start_s, end_s))
        return self._places[start_s, end_s]

    def sounds(self, start_s: float = -np.inf, end_s: float = np.inf) -> list[MatchedSound]:
        """From windows that are spread over all that time."""
        return self._sounds(start_s, end_s)

    def _matched(self, start_s: float, end_s: float) -> list[MatchedSound]:
        facts = self._poses, self._settings, self._slack_s
        windows = self._windows(self._timeline.between(start_s, end_s))
        tasks = (partial(_in_windows, some, *facts) for some in windows)
        return list(chain.from_iterable(in_order(tasks, self._jobs)))

    def _windows(self, timeline: Timeline) -> Iterator[list[Window]]:
        hop_s = max(self._settings.window_s, _HOP_S)
        windows = Windows(hop_s, self._poses.travel_s + self._slack_s)
        longest_s = max(np.diff(spans_s).sum() for spans_s in timeline.spans_s)
        stride = int(longest_s / hop_s / _MAX_WINDOWS) + 1
        for array, rows, until_s in timeline.rows(self._cache):
            windows.add(array, rows)
            yield from in_batches(windows.take(until_s, stride))

    def _distinct(self, sounds: Iterable[MatchedSound]) -> tuple[Array, Array]:
        """A perch counts once however long the bird stays, since its errors do not average out."""
        places: list[list[Array]] = []
        firsts = np.full((_MAX_PLACES, len(self._poses)), np.nan)
        for sound in sounds:
            bearings, seen = sound.bearings, np.full((2, len(self._poses)), np.nan)
            sigmas = azimuth_sigmas(bearings, np.radians(self._settings.doa_sigma_deg))
            seen[:, bearings["array"]] = bearings["azimuth"], sigmas
            near = np.abs(wrap(firsts[: len(places)] - seen[0])) < _SAME_PLACE
            if len(known := np.flatnonzero(near.sum(axis=1) >= min(len(bearings), 3))):
                places[known[0]] += [seen] * (len(places[known[0]]) < _MAX_SEEN)
                continue
            firsts[len(places)] = seen[0]
            places.append([seen] * (1 + sound.alone))
            if len(places) == _MAX_PLACES:
                break
        result = np.full((2, len(places), len(self._poses)), np.nan)
        for index, group in enumerate(places):
            heard = np.isfinite(firsts[index])
            azimuths, sigmas = np.array(group)[..., heard].swapaxes(0, 1)
            middle = azimuths[0] + np.nanmedian(wrap(azimuths - azimuths[0]), axis=0)
            result[:, index, heard] = middle, np.nanmedian(sigmas, axis=0)
        # A match among several sounds may be a mistake, unless it recurs. A lone one is in twice.
        azimuths, sigmas = result[:, [len(group) > 1 for group in places]]
        return azimuths, sigmas


def _in_windows(
    windows: Sequence[Window], poses: Poses, settings: FusionSettings, slack_s: float
) -> list[MatchedSound]:
    sounds: list[MatchedSound] = []
    quorum = min(len(poses), 3)
    for window in windows:
        bearings = window.bearings
        free = ~bearings["steady"] & (bearings["votes"] >= _LEAST_VOTES)
        if len(np.unique(bearings["array"][free])) >= quorum:
            described = bearings["described"] & settings.compares_sounds
            similarity = Similarity(window, described, poses.travel_s, slack_s)
            sounds += _in_window(window, similarity, free, quorum)
    return sounds


def _in_window(
    window: Window, similarity: Similarity, free: Array, quorum: int
) -> Iterator[MatchedSound]:
    bearings, similarities = window.bearings, similarity.anywhere() * free
    owners = bearings["array"] == np.unique(bearings["array"])[:, None]
    audible = np.sum(bearings["votes"][~bearings["steady"]] >= _LEAST_VOTES / 3)
    for first in filter(free.__getitem__, np.argsort(-bearings["votes"])):
        own = similarities[first] * owners[~owners[:, first]]
        best = own.max(axis=1, keepdims=True)
        clear = np.count_nonzero(own > _CLEARLY * best, axis=1) == 1
        members = np.r_[first, own.argmax(axis=1)[clear & (best[:, 0] >= _LEAST_SIMILARITY)]]
        if len(members) >= quorum and free[members].all():
            free[members] = False
            own, alone = bearings[members], audible == len(members)
            if alone or brief(own).mean() <= 0.5:
                yield MatchedSound(window.start_s, own, similarity.delays_s(first, members), alone)
