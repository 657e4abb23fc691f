"""The periods of a season in which no station changes: as stated, and as the sounds show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import pdist

from array_triangulation.site_file import Deployment, Site
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement import CONVINCING
from array_triangulation.survey.refinement.misplacement import ASIDE, FEW
from array_triangulation.survey.refinement.scale import Stretch
from array_triangulation.survey.season.changes import Change, When, pose_changes
from array_triangulation.survey.season.layouts.bundle import Bundle, Fit
from array_triangulation.survey.season.layouts.layout import PLACE, YAW, Layout
from array_triangulation.survey.season.layouts.mishaps import MishapSearch
from array_triangulation.survey.season.sessions import Sessions
from audition_core.typing import Array


@dataclass(frozen=True)
class Period:
    """The `poses` of all the stations, and the arrays that are `mirrored` against the site file.

    A station's number in `stances` changes when it does.
    """

    start_s: float
    end_s: float
    poses: Poses
    mirrored: frozenset[int]
    stances: Array


def places_at(periods: Sequence[Period], times_s: Array) -> Array:
    """Where the stations stood (n, stations, 3) at some times (n,)."""
    own = np.searchsorted([period.start_s for period in periods[1:]], times_s, "right")
    return np.array([period.poses.places_m for period in periods])[own]


@dataclass(frozen=True)
class Season:
    """`doubts` are warnings. A `suspicion` is one that too few sounds cannot settle."""

    periods: list[Period]
    changes: Sequence[Change] = ()
    doubts: Sequence[str] = ()
    suspicion: str = ""


class Deployments:
    """`later_s` is when each of the site's later deployments begins."""

    def __init__(self, site: Site, later_s: Sequence[float], sessions: Sessions) -> None:
        self._site, self._later_s, self.sessions = site, later_s, sessions
        self._arrays = self._layout(range(site.array_count))
        self._recorders = self._layout(range(site.array_count, len(site.names)))

    def stated(self) -> Season:
        """By the site file alone."""
        return Season(self._periods(self._arrays, np.diag(self._arrays.sigmas**2), []))

    def found(self, bundle: Bundle, stretch: Callable[[Period], Stretch], when: When) -> Season:
        """By the bearings of three arrays or more. `stretch` checks a period's size."""

        def stretch_at(fit: Fit, session: int) -> Stretch:
            periods, at_s = (
                self._periods(fit.layout, fit.covariance, []),
                self.sessions.edges_s[session],
            )
            return stretch(next(period for period in periods if at_s < period.end_s))

        names = self._site.names[: self._site.array_count]
        pauses = self.sessions.pauses()[:, : len(names)]
        finding = MishapSearch(bundle, self._arrays, pauses, stretch_at).run()
        fit = finding.fit
        changes = list(pose_changes(names, fit.layout, self._arrays, self.sessions.first_s, when))
        undated = changes and not np.diff(fit.layout.stances, axis=0).any()
        if (undated and bundle.weights.sum() < CONVINCING) or not (changes or self._site.later):
            return self.stated()
        moved = {change.array for change in changes if change.kind == "moved"}
        doubts = [doubt for doubt in finding.doubts if moved & set(doubt.arrays)]
        words = [
            "the bearings fit nearly as well if {} moved in place of {}, so the positions are less "
            "sure; measure the arrays' places again, and state them in the site file".format(
                *(" and ".join(names[n] for n in own) for own in (doubt.rivals, doubt.arrays))
            )
            for doubt in doubts
        ]
        shifts = [doubt.shifts / 2 for doubt in doubts]  # Two deviations reach the rival.
        shifts += _if_misplaced(bundle, fit.layout)
        return Season(self._periods(fit.layout, fit.covariance, shifts), changes, words)

    def for_site_file(
        self, periods: Sequence[Period], time_at: Callable[[float], datetime | None]
    ) -> Iterator[Deployment]:
        """The stated ones and those found, with the `periods`' poses."""
        stated = list(zip(self._later_s, self._site.later, strict=True))
        for array, entry in enumerate(self._site.entries):
            flipped = False
            for before, period in pairwise([periods[0], *periods]):
                own = [one for at_s, one in stated if (one.array, at_s) == (array, period.start_s)]
                said, entry = (own[0].said, own[0].entry) if own else ({}, entry)
                time = np.isfinite(period.start_s) and time_at(period.start_s)
                if not own and time and before.stances[array] != period.stances[array]:
                    said = {"from": time.isoformat(" ", "seconds")}
                if (said or period is periods[0]) and (flipped or array in period.mirrored):
                    flipped = array in period.mirrored
                    said = said | {"mirrored": flipped != entry.get("mirrored", False)}
                if said:
                    yield Deployment(array, said, entry, period.poses.of(slice(array, array + 1)))

    def _layout(self, stations: range) -> Layout:
        """A deployment shares with the one before whatever it does not change."""
        poses = self._site.poses.of(slice(stations.start, stations.stop))
        values = np.c_[poses.places_m[:, :2], poses.yaws].ravel()
        count = len(stations)
        layout = Layout(
            np.tile(np.arange(count), (len(self.sessions), 1)),
            np.arange(3 * count).reshape(-1, 3),
            np.zeros(count, bool),
            values,
            values,
            np.maximum(poses.sigmas.ravel(), 1e-6),
        )
        for at_s, one in zip(self._later_s, self._site.later, strict=True):
            if one.array in stations:
                array, pose = (
                    one.array - stations.start,
                    np.r_[one.poses.places_m[0, :2], one.poses.yaws],
                )
                like = layout.stances[-1, array]
                differs = layout.means[layout.columns[like]] != pose
                new = PLACE * int(differs[:2].any()) + YAW * int(
                    differs[2] or "mirrored" in one.said
                )
                sigmas = np.maximum(one.poses.sigmas[0], 1e-6)
                more = layout.with_stance(like, new, pose, sigmas, mirrored=False)
                layout = more.assigned(
                    self.sessions.edges_s[:-1] >= at_s, array, len(layout.columns)
                )
        return layout

    def _periods(self, arrays: Layout, covariance: Array, shifts: Sequence[Array]) -> list[Period]:
        """`shifts` (sessions, arrays, 3) are further deviations of all the poses together."""
        table = np.hstack([arrays.stances, self._recorders.stances])
        edges_s = self.sessions.edges_s
        new = np.r_[True, np.diff(table, axis=0).any(axis=1)] | np.isin(edges_s[:-1], self._later_s)
        firsts, periods = np.flatnonzero(new), []
        for first, end_s in zip(firsts, [*edges_s[firsts[1:]], np.inf], strict=True):
            own, theirs = (
                one.columns[one.stances[first]].ravel() for one in (arrays, self._recorders)
            )
            spread = covariance[np.ix_(own, own)] + sum(
                np.outer(s[first], s[first]) for s in shifts
            )
            poses = np.r_[arrays.values[own], self._recorders.values[theirs]].reshape(-1, 3)
            heights_m = self._site.poses.places_m[:, 2].copy()
            for at_s, one in zip(self._later_s, self._site.later, strict=True):
                if at_s <= edges_s[first]:
                    heights_m[one.array] = one.poses.places_m[0, 2]
            whole = replace(
                self._site.poses,
                places_m=np.c_[poses[:, :2], heights_m],
                yaws=poses[:, 2],
                covariance=block_diag(spread, np.diag(self._recorders.sigmas[theirs] ** 2)),
            )
            mirrored = np.flatnonzero(arrays.mirrored[arrays.stances[first]]).tolist()
            periods.append(
                Period(
                    float(edges_s[first]), float(end_s), whole, frozenset(mirrored), table[first]
                )
            )
        return periods


def _if_misplaced(bundle: Bundle, layout: Layout) -> Iterator[Array]:
    """How the poses differ if any one of a few arrays has never stood where the site file says.

    The fit has spread such an error over all of them, so that no later check would see it.
    """
    poses = layout.poses
    count = poses.shape[1]
    for array in range(count) if count <= FEW else ():
        sigmas, own = layout.sigmas.copy(), layout.columns[array, :2]
        sigmas[own] = np.hypot(sigmas[own], ASIDE * pdist(poses[0, :, :2]).max())
        yield (bundle.fit(replace(layout, sigmas=sigmas)).layout.poses - poses) / np.sqrt(count)
