"""A survey's steps: listen, align the clocks, refine the poses, and find the sound events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from tqdm import tqdm

from array_triangulation.fusion.bearings import Window
from array_triangulation.fusion.events import Events
from array_triangulation.fusion.fixes import Fix
from array_triangulation.fusion.fusion import Fusion
from array_triangulation.fusion.similarity import STAMP_ERROR_S
from array_triangulation.fusion.windows import Windows
from array_triangulation.settings import ListenerSettings, SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.cache import ListeningCache
from array_triangulation.survey.clocks import align
from array_triangulation.survey.event_table import (
    EVENT_LABELS,
    as_unreliable,
    event_rows,
    without_false_noise,
)
from array_triangulation.survey.matched_bearings import matched_bearings
from array_triangulation.survey.recordings.catalogue import Recordings
from array_triangulation.survey.refinement import Refinement, SiteCheck, refine
from array_triangulation.survey.species.detections import Detections
from array_triangulation.survey.species.singers import Singers, identify
from array_triangulation.survey.timeline import Timeline
from audition_core.errors import InputError
from audition_core.typing import Array

_TRIPLET_HISTORY = 6000
_MATCHING_WINDOWS = 4000


@dataclass(frozen=True)
class Result:
    """`events` are rows of `EVENT_ROW` in order of time, which counts from `zero`."""

    site: Site
    events: Array
    refinement: Refinement
    timeline: Timeline
    zero: datetime | None
    warnings: list[str]
    readings: dict[str, str]
    """For each array, how its date was read."""
    singers: Singers

    def counts(self) -> dict[str, int]:
        """Of the events with each label."""
        counts = np.bincount(self.events["label"], minlength=len(EVENT_LABELS))
        return dict(zip(EVENT_LABELS, counts.tolist(), strict=True))

    def verdict(self) -> str:
        """What the check of the site file showed, as a sentence without its full stop."""
        check, places = self.refinement.check, self.refinement.places
        if check is SiteCheck.INCONSISTENT:
            return "The bearings are inconsistent with the site file, so no position is reliable"
        if check is SiteCheck.CORRECTED:
            return (
                f"Sounds from {places} places showed errors in the site file, which were corrected"
            )
        if check is SiteCheck.CONSISTENT:
            return f"The bearings of sounds from {places} places agree with the site file"
        if check is SiteCheck.WEAK:
            return (
                f"The site file was only weakly checked: sounds from {places} place"
                f"{'s' * (places > 1)} may hide a wrong heading or swapped cards"
            )
        why = "two arrays cannot check each other" if len(self.site.names) == 2 else ""
        return ": ".join(
            filter(None, ["The site file's headings and places were not checked", why])
        )


class Survey:
    """Checks the site's files at once. What the arrays heard is kept in `folder`."""

    def __init__(
        self, site: Site, settings: SurveySettings, folder: Path, progress: bool = False
    ) -> None:
        self._site, self._settings, self._cache = site, settings, ListeningCache(folder)
        self._bar = partial(tqdm, disable=not progress, unit="chunk", smoothing=0)
        Fusion(site.poses, settings)  # Refuses a method that this site cannot have.
        self._recordings = Recordings.of(site, ListenerSettings.pick(vars(settings)))
        self._detections = Detections(site, settings.min_confidence)
        self.readings = self._recordings.readings
        self._chunks = [chunk for own in self._recordings.chunks for chunk in own]
        self._clock_error_s = max(chunk.content.stamp_error_s for chunk in self._chunks)
        self._clock_error_s += site.poses.travel_s if settings.max_offset_s else 0

    def run(self, jobs: int = 1) -> Result:
        """`jobs` processes listen."""
        missing = self._cache.missing(self._bar(self._chunks, "Checking", delay=2))
        done = {"initial": len(self._chunks) - len(missing), "total": len(self._chunks)}
        for _ in self._bar(self._cache.listen(missing, jobs), "Listening", **done):
            pass
        timeline = self._timeline()
        refinement = Refinement(self._site.poses)
        if self._settings.refine_poses:
            slack_s = self._clock_error_s + STAMP_ERROR_S
            found = matched_bearings(
                self._windows(timeline), self._site.poses, self._settings, slack_s
            )
            refinement = refine(self._site.poses, self._site.names, *found)
        events = self.events(self.fixes(timeline, refinement.poses), refinement.poses)
        warnings = [*refinement.faults, *self._recordings.warnings]
        warnings += self._warnings(timeline, events)
        if refinement.check is SiteCheck.INCONSISTENT:
            events = as_unreliable(events)
        late = timedelta(seconds=timeline.clocks[self._recordings.dated].offsets_s[0])
        zero = self._recordings.zero and self._recordings.zero - late
        singers, unmatched = identify(
            events, self._detections, timeline, refinement.poses.places_m, self._settings
        )
        warnings += unmatched
        return Result(
            self._site, events, refinement, timeline, zero, warnings, self.readings, singers
        )

    def fixes(self, timeline: Timeline, poses: Poses) -> Iterator[list[Fix]]:
        """Those of every window, a chunk's worth at a time."""
        fusion = Fusion(poses, self._settings, self._clock_error_s, _TRIPLET_HISTORY)
        for array, rows, until_s in self._bar(
            timeline.rows(self._cache), "Locating", len(timeline)
        ):
            fusion.add(array, rows)
            yield fusion.fixes(until_s)

    def events(self, fixes: Iterable[list[Fix]], poses: Poses) -> Array:
        """Rows of `EVENT_ROW`, in order of time."""
        events, threshold = Events(poses, self._settings), self._settings.threshold
        parts = [event_rows(events.add(batch), threshold) for batch in fixes]
        rows = np.concatenate([*parts, event_rows(events.finish(), threshold)])
        longest_s = min(max(c.duration_s for c in own) for own in self._recordings.chunks)
        return without_false_noise(rows[np.argsort(rows["start_s"], kind="stable")], longest_s)

    def _timeline(self) -> Timeline:
        chunks, blur_s = self._recordings.chunks, self._clock_error_s + STAMP_ERROR_S / 2
        activity = partial(self._cache.load, name="activity")
        timeline = Timeline(chunks, align(chunks, activity, self._settings.max_offset_s, blur_s))
        if not any(timeline.shared(array).any() for array in range(len(chunks))):
            raise InputError(
                f"{self._site.path}: no two arrays recorded at the same time; "
                "if a clock was wrong, give that array a start or an offset_s"
            )
        return timeline

    def _windows(self, timeline: Timeline) -> Iterator[Window]:
        """Spread over the whole survey."""
        hop_s = max(self._settings.window_s, 0.5)
        windows = Windows(hop_s, self._site.poses.travel_s + self._clock_error_s + STAMP_ERROR_S)
        longest_s = max(np.diff(spans_s).sum() for spans_s in timeline.spans_s)
        stride = int(longest_s / hop_s / _MATCHING_WINDOWS) + 1
        for array, rows, until_s in timeline.rows(self._cache):
            windows.add(array, rows)
            yield from windows.take(until_s)[::stride]

    def _warnings(self, timeline: Timeline, events: Array) -> Iterator[str]:
        for array, name in enumerate(self._site.names):
            chunks = timeline.recordings[array]
            faults = (fault for chunk in chunks for fault in self._cache.faults(chunk))
            yield from (f"array {name}: {fault}" for fault in dict.fromkeys(faults))
            used = {chunk.content.path for chunk in compress(chunks, timeline.shared(array))}
            if alone := sorted({chunk.content.path for chunk in chunks} - used):
                yield (
                    f"array {name}: no other array recorded during {len(alone)} of its files, such "
                    f"as {alone[0].name}; if its clock was wrong, give it a start or an offset_s"
                )
            if not any(self._cache.load(chunk, "activity").any() for chunk in chunks):
                yield f"array {name} heard no passing sound with a direction"
            elif used and not timeline.clocks[array].checked:
                yield (
                    f"array {name}: too few sounds in common with the others to check its clock "
                    f"within {self._settings.max_offset_s:g} s, so its times were taken as given"
                )
        if not events["by_sound"][events["label"] == 0].all():
            yield (
                "some or all positions rest on geometry and timing alone, with no sounds to "
                "compare, so more of them are false, and two arrays alone confirm nothing"
            )
