"""The default method: bearings belong together if they cross and their arrays heard one sound.

Every crossing of two bearings is a seed, which takes from each other array the bearing that fits it
best. The best seed becomes a fix and its bearings seed no more. So no triplets are listed.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from array_triangulation.fusion.bearings import Window, brief
from array_triangulation.fusion.fixes import Fix
from array_triangulation.fusion.similarity import Similarity
from array_triangulation.fusion.triangulation import Rays
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.geometry import wrap
from audition_core.typing import Array

_GATE = 3.0**2
_LEAST_SIMILARITY = 0.3
_UNCONFIRMED = 0.85  # For two bearings, where a third array might have agreed.
_UNCONFIRMED_TIMING = 0.45  # Timing alone does not make two bearings one sound.
_HALF_VOTES = {False: 2.0, True: 10.0}  # Those that halve the score, if confirmed or not.
_SHARED, _ECHO = 0.65, 0.3  # For a bearing that another fix has, and for its grating lobe.
_HALF_CLICKS = 4.0  # The other clicks at each array that halve a click's score.
_ELEVATION_MISS = 0.1
_APART = 6.0  # Standard deviations.
_CLAIMED = 0.4  # For a crossing of bearings that other sounds explain.
_MAX_GHOSTS = 10
_MIDDLE_RAD, _MIDDLE_POWER = np.radians(12), 4.0  # Against a steady sound's.
_EDGE_RAD, _EDGE_POWER = np.radians(25), 0.4


class Association:
    """`slack_s` is how far the arrays' stamps may be off."""

    def __init__(self, poses: Poses, settings: FusionSettings, slack_s: float) -> None:
        self._poses, self._settings, self._slack_s = poses, settings, slack_s

    def fixes(self, windows: Sequence[Window]) -> list[Fix]:
        """Each window stands alone."""
        fixes = []
        for window in windows:
            rays = Rays(window.bearings, self._poses, self._settings)
            pairs, points_m = rays.crossings()
            steady = window.bearings["steady"][pairs]
            kept = steady[:, 0] == steady[:, 1]
            if kept.any():
                described = window.bearings["described"] & self._settings.compares_sounds
                similarity = Similarity(window, described, self._poses.travel_s, self._slack_s)
                seeds = _Seeds(rays, similarity, pairs[kept], points_m[kept], self._poses)
                fixes += [*seeds.sounds(), *seeds.ghosts()]
        return fixes


class _Seeds:
    """The crossings (P,) of one window, against all its bearings (n,)."""

    def __init__(
        self, rays: Rays, similarity: Similarity, pairs: Array, points_m: Array, poses: Poses
    ) -> None:
        self._rays, self._similarity, self._pairs = rays, similarity, pairs
        self._quorum = min(len(poses), 3)
        self._brief, self._array_count = brief(rays.bearings), len(np.unique(rays.arrays))
        same_array = rays.arrays[:, None] == rays.arrays
        self._misses = rays.misses(pairs, points_m)
        self._misses[same_array[pairs].any(axis=1)] = np.inf
        distances_m = np.linalg.norm(points_m[:, None] - rays.origins_m, axis=2)
        self._arrivals_s = distances_m / poses.speed_m_s
        delays_s = (
            self._arrivals_s[:, None] - np.take_along_axis(self._arrivals_s, pairs, 1)[..., None]
        )
        similarities = similarity.at(pairs[..., None], np.arange(len(rays.arrays)), delays_s)
        self._own = similarities[np.arange(len(pairs)), 0, pairs[:, 1]]
        self._others = similarities.mean(axis=1)
        self._groups: list[set[int]] = []
        self._places_m: list[Array] = []

    def sounds(self) -> Iterator[Fix]:
        """The groups that agree, the best first."""
        agrees = (self._misses < _GATE) & (
            self._others >= np.maximum(_LEAST_SIMILARITY, self._own[:, None] / 2)
        )
        gains = self._best_of_each_array(agrees * self._others * np.exp(-self._misses / _GATE))
        votes = self._rays.bearings["votes"]
        merits = self._own * np.log1p(votes[self._pairs].min(axis=1)) + gains @ np.log1p(votes)
        taken, echoes = np.zeros((2, len(votes)), bool)
        belong, spent = self._belonging(gains), self._own < _LEAST_SIMILARITY
        pairs, known = ~gains.any(axis=1), np.zeros_like(spent)
        for seed in np.argsort(-merits).tolist():
            if spent[seed]:
                continue
            members = np.concatenate([self._pairs[seed], np.flatnonzero(gains[seed])])
            discount = np.where(taken, _SHARED, np.where(echoes, _ECHO, 1))[members].mean()
            if (fix := self._fix(seed, members, discount)) and not self._repeats(fix, members):
                self._groups.append(set(members))
                self._places_m.append(fix.place.position_m[:2])
                taken[members] = True
                echoes |= self._similarity.echoes(members)
                known |= belong[:, members].sum(axis=1) > 1
                # A third bearing can vouch for a taken one: two birds may be in line with an array.
                spent |= pairs & belong[:, taken | echoes].any(axis=1)
                spent |= known & ~belong[:, ~taken].any(axis=1)
                if fix.steady or not self._is_splash(fix.bearings):
                    yield fix

    def ghosts(self) -> Iterator[Fix]:
        """The other crossings that geometry alone would take for sources."""
        passing = ~self._rays.bearings["steady"]
        gains = self._best_of_each_array((self._misses < _GATE) * passing / (1 + self._misses))
        sizes = (2 + np.count_nonzero(gains, axis=1)) * passing[self._pairs[:, 0]]
        belong = self._belonging(gains)
        for group in self._groups:
            sizes[belong[:, list(group)].sum(axis=1) > 1] = 0
        for _ in range(_MAX_GHOSTS):
            if sizes[seed := int(sizes.argmax())] < self._quorum:
                return
            members = np.r_[self._pairs[seed], np.flatnonzero(gains[seed])]
            sizes[belong[:, members].sum(axis=1) > 1] = 0
            if fix := self._fix(seed, members, _CLAIMED):
                yield fix

    def _belonging(self, gains: Array) -> Array:
        """Which bearings each seed has (P, n)."""
        belong = gains != 0
        np.put_along_axis(belong, self._pairs, True, axis=1)
        return belong

    def _repeats(self, fix: Fix, members: Array) -> bool:
        """Two birds share two bearings only if those are nearly one line, and the birds apart."""
        return any(
            len(group.intersection(members)) > 1
            and np.linalg.norm(place_m - fix.place.position_m[:2]) < _APART * fix.place.sigma_m
            for group, place_m in zip(self._groups, self._places_m, strict=True)
        )

    def _best_of_each_array(self, gains: Array) -> Array:
        best = np.zeros_like(gains)
        for array in np.unique(self._rays.arrays):
            own = np.flatnonzero(self._rays.arrays == array)
            places = np.arange(len(gains)), own[gains[:, own].argmax(axis=1)]
            best[places] = gains[places]
        return best

    def _fix(self, seed: int, members: Array, discount: float = 1.0) -> Fix | None:
        place = self._rays.fit(members)
        if not place or place.misfit > _GATE:
            return None
        bearings, arrivals_s = self._rays.bearings[members], self._arrivals_s[seed, members]
        similarities = self._similarity.at(
            members[:, None], members, arrivals_s - arrivals_s[:, None]
        )
        np.fill_diagonal(similarities, 0)
        by_sound = bool(self._similarity.by_sound[members[0], members[1]])
        votes = np.sort(bearings["votes"])[-2]
        unconfirmed = len(members) < self._quorum
        score = (
            discount * similarities.max(axis=1).mean() * votes / (votes + _HALF_VOTES[unconfirmed])
        )
        if unconfirmed:
            score *= _UNCONFIRMED if by_sound else _UNCONFIRMED_TIMING
        if self._brief[members].mean() > 0.5:
            others = (self._brief.sum() - self._brief[members].sum()) / self._array_count
            score /= 1 + (others / _HALF_CLICKS) ** 2
        if by_sound and (len(members) == 2 or discount < 1):
            # Side lobes carry the sound too, but seldom meet in three dimensions.
            miss = self._rays.elevation_miss(members, place.position_m) / _ELEVATION_MISS
            score *= _SHARED + (1 - _SHARED) * np.exp(-(miss**2))
        return Fix.of(bearings, place, min(float(score), 1.0), bearings["steady"][0], by_sound)

    def _is_splash(self, bearings: Array) -> bool:
        """Part of a steady sound: from its middle and not much louder, or its edge and faint."""
        steady = self._rays.bearings[self._rays.bearings["steady"]]
        apart = np.abs(wrap(bearings["azimuth"][:, None] - steady["azimuth"]))
        apart[bearings["array"][:, None] != steady["array"]] = np.inf
        powers = bearings["power"][:, None] / steady["power"]
        middle, edge = apart < _MIDDLE_RAD, (apart < _EDGE_RAD) & (powers < _EDGE_POWER)
        quiet = (middle & (powers <= _MIDDLE_POWER)).any()
        return bool((middle.any(axis=1).all() and quiet) or edge.any(axis=1).all())
