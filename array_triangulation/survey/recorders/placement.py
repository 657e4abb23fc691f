"""The mono recorders' sound events, and what they show of the recorders' clocks and places."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.event_table import EVENT_ROW, as_unreliable
from array_triangulation.survey.recorders.stretches import Search, Stretch, stretches
from array_triangulation.survey.recordings.cache import ListeningCache
from array_triangulation.survey.refinement import SiteCheck
from array_triangulation.time_differences.adjustment import with_refined_places
from array_triangulation.time_differences.events import Sound, sounds, sure_arrivals
from array_triangulation.time_differences.multilateration import Recorders
from array_triangulation.time_differences.separation import SURE
from array_triangulation.time_differences.synchrony import CHECKING, PLACE_M
from audition_core.position_table import GHOST, LABELS, SOURCE
from audition_core.typing import Array

_TELLING = 5  # Places, to confirm the site file.
_CONVINCING, _FEW = 8, 0.3  # Shared sounds, and the share of them that must be placed.
_STEADY_S, _STEADY_SHARE = 0.005, 0.02
_MANY = 0.5  # Of the recorders. The rest may then agree by chance.
_ROUGH_M = 0.5  # Places with a larger error are refined, from so many stretches:
_SAMPLED = 12
_WINDOW_S = 2.0  # A detection this long with no band is a classifier's window, and no song's box.
_IN_LINE = 0.05
_UNTRUSTED = "The positions cannot be trusted until that is corrected"
VERDICTS = {
    SiteCheck.CONSISTENT: "The arrival times from {places} places agree with the site file",
    SiteCheck.WEAK: "The site file was only weakly checked: sounds from so few places may hide a "
    "wrong position or clock",
    SiteCheck.CORRECTED: "The arrival times agree with the site file, but for the recorders that "
    "were left out",
    SiteCheck.INCONSISTENT: "The arrival times are inconsistent with the site file, so no "
    "position is reliable",
    SiteCheck.UNCHECKED: "The recorders' places and clocks were not checked: that takes sounds "
    "which five of them hear",
}


@dataclass(frozen=True)
class Placement:
    """Rows of `EVENT_ROW`, and the check of the site file by sounds from so many `places`."""

    events: Array
    check: SiteCheck
    places: int
    faults: list[str]
    warnings: list[str]
    places_m: Array
    """Where the recorders were taken to stand."""


class Placer:
    """`detections` are in order on the site's clock, if any. `store` puts work into the `cache`."""

    def __init__(
        self,
        site: Site,
        detections: Array,
        settings: SurveySettings,
        cache: ListeningCache,
        store: Callable[[Sequence[Stretch], str], None],
    ) -> None:
        self._first, self._names = site.array_count, site.names[site.array_count :]
        self._settings, self._cache, self._store = settings, cache, store
        lengths_s = detections["end_s"] - detections["start_s"]
        boxes = (detections["low_hz"] > 0) | (lengths_s < _WINDOW_S)
        self._detections = detections[boxes & (detections["array"] >= self._first)]
        self._detections["array"] -= self._first

    def place(self, timeline: Timeline, poses: Poses) -> Placement:
        """In a period with these `poses` of all the stations."""
        own, settings = slice(self._first, None), self._settings
        stated_m, sync_m = poses.sigmas[own, 0], settings.sync_sigma_s * poses.speed_m_s
        recorders = Recorders(poses.places_m[own], np.hypot(stated_m, sync_m), poses.speed_m_s)
        shift_m2 = 0.0
        if stated_m.max() > _ROUGH_M:
            work = self._work(timeline, recorders)
            fixes = self._fixes(work[:: len(work) // _SAMPLED + 1], "Refining")
            found = sure_arrivals(fixes, recorders, settings.pause_s)
            if refined := with_refined_places(recorders, sync_m, *found):
                recorders, shift_m2 = refined, 2 / np.sum(stated_m.clip(1e-3) ** -2.0)
        work = self._work(timeline, recorders)
        heard = sounds(self._fixes(work, "Correlating"), recorders, settings.pause_s)
        rows = (_row(sound, self._first, settings.min_score, shift_m2) for sound in heard)
        return self._checked(np.fromiter(rows, EVENT_ROW), work, recorders)

    def _work(self, timeline: Timeline, recorders: Recorders) -> list[Stretch]:
        own, settings = slice(self._first, None), self._settings
        search = Search(
            recorders, (settings.array_low_hz, settings.array_high_hz), settings.max_range_m
        )
        return [
            *stretches(timeline.recordings[own], timeline.spans_s[own], self._detections, search)
        ]

    def _fixes(self, work: Sequence[Stretch], doing: str) -> Iterator[Array]:
        self._store(work, doing)
        return chain.from_iterable(self._cache.load(stretch, "fixes") for stretch in work)

    def _checked(self, events: Array, work: Sequence[Stretch], recorders: Recorders) -> Placement:
        shared, placed = sum((self._cache.load(one, "shared") for one in work), np.zeros(2))
        if shared >= _CONVINCING and placed < _FEW * shared:
            fault = (
                f"the recorders heard {shared:.0f} sounds together, and only {placed:.0f} fit one "
                "place: their clocks are not in sync, or their positions or cards are mixed up. "
                + _UNTRUSTED
            )
            return Placement(
                as_unreliable(events), SiteCheck.INCONSISTENT, 0, [fault], [], recorders.places_m
            )
        names, sure = self._names, events[events["score"] >= SURE]
        late_s = np.reshape([self._cache.load(one, "late_s") for one in work], (-1, len(names)))
        faults = list(_out_of_sync(names, work, late_s))
        if np.count_nonzero(late_s) >= _MANY * max(late_s.size, 1):
            fault = f"too many recorders are out of sync. {_UNTRUSTED}"
            return Placement(
                as_unreliable(events), SiteCheck.INCONSISTENT, 0, [fault], [], recorders.places_m
            )
        heard_by = sure["heard_by"] >> np.uint64(self._first)
        checked = sure[sure["arrays"] >= CHECKING]
        places = len(np.unique(np.c_[checked["x"], checked["y"]] // PLACE_M, axis=0))
        check = SiteCheck.CONSISTENT if places >= _TELLING else SiteCheck.WEAK
        check = SiteCheck.CORRECTED if faults else check if places else SiteCheck.UNCHECKED
        return Placement(
            events,
            check,
            places,
            faults,
            [*_caveats(names, recorders, heard_by, late_s)],
            recorders.places_m,
        )


def _row(sound: Sound, first: int, min_score: float, shift_m2: float) -> tuple[object, ...]:
    """`shift_m2` is the variance from a shift and a turn of all the recorders together."""
    place = replace(sound.place, covariance=sound.place.covariance + shift_m2 * np.eye(2))
    heard = (first + np.flatnonzero(sound.heard_by)).tolist()
    label = LABELS.index(SOURCE if sound.score >= min_score else GHOST)
    return (
        *(*place.position_m, sound.score, place.sigma_m, place.covariance.ravel()),
        *(sound.start_s, sound.end_s, label, len(heard), True),
        *(sum(1 << index for index in heard), first + sound.loudest, 0, 0, *sound.band_hz),
    )


def _out_of_sync(names: Sequence[str], work: Sequence[Stretch], late_s: Array) -> Iterator[str]:
    """One stretch of many may be one bird behind a trunk, which is not worth a warning."""
    for name, own_s in zip(names, late_s.T, strict=True):
        if len(late := np.flatnonzero(own_s).tolist()) >= min(2, max(len(work) / 2, 1)):
            low_s, middle_s, high_s = np.quantile(own_s[late], [0.1, 0.5, 0.9], method="nearest")
            left_out = (
                f"was left out for {sum(work[i].end_s - work[i].start_s for i in late):.0f} s "
                f"between {work[late[0]].start_s:.0f} and {work[late[-1]].end_s:.0f} s"
            )
            if np.isinf(high_s):
                yield f"recorder {name} is misplaced, or has another's card, and {left_out}"
            elif high_s - low_s > _STEADY_S + _STEADY_SHARE * abs(middle_s):
                yield (
                    f"recorder {name} is out of sync by {low_s:+.3f} to {high_s:+.3f} s, or "
                    f"misplaced, and {left_out}"
                )
            else:
                yield (
                    f"recorder {name} is out of sync by {middle_s:+.3f} s, or misplaced, and "
                    f"{left_out}; if it was so throughout, add {-middle_s:.3f} to its offset_s"
                )


def _caveats(
    names: Sequence[str], recorders: Recorders, heard_by: Array, late_s: Array
) -> Iterator[str]:
    if not len(late_s):
        yield "no three recorders ran at the same time; if a clock was wrong, give it a start"
    used = int(np.bitwise_or.reduce(heard_by))
    for index, name in enumerate(names if len(heard_by) >= _CONVINCING else ()):
        if not (used >> index & 1 or late_s[:, index].any()):
            yield f"recorder {name} had no part in any position; check its sound, clock and place"
    flat_m = recorders.places_m[:, :2]
    length, width = np.linalg.svd(flat_m - flat_m.mean(axis=0), compute_uv=False)
    if width < _IN_LINE * length:
        yield "the recorders stand in a line, so each sound may as well be at its mirror image"
