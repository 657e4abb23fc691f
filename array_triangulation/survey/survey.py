"""A survey's steps: listen, align the clocks, refine the poses, and find the sound events."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from array_triangulation.fusion.events import Events
from array_triangulation.fusion.fixes import Fix
from array_triangulation.fusion.fusion import Fusion
from array_triangulation.fusion.similarity import STAMP_ERROR_S
from array_triangulation.fusion.tracks import pooled_tracks
from array_triangulation.settings import ListenerSettings, SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.clocks import Clock, align
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.event_table import (
    EVENT_ROW,
    as_unreliable,
    event_rows,
    without_false_noise,
)
from array_triangulation.survey.recorders.array_clocks import on_recorders_clock
from array_triangulation.survey.recorders.lone_bearings import add_bearings
from array_triangulation.survey.recorders.merging import joined_check, merged
from array_triangulation.survey.recorders.placement import Placer
from array_triangulation.survey.recordings.cache import ListeningCache, Work
from array_triangulation.survey.recordings.catalogue import Recordings
from array_triangulation.survey.recordings.channel_faults import LEFT_OUT
from array_triangulation.survey.recordings.chunks import Chunk, mirrored
from array_triangulation.survey.refinement import Refinement, SiteCheck
from array_triangulation.survey.refinement.matching import Matcher
from array_triangulation.survey.result import Result
from array_triangulation.survey.season.calendar import Calendar
from array_triangulation.survey.season.changes import clock_changes, rewiring, with_rewirings
from array_triangulation.survey.season.deployments import Deployments, Period, Season
from array_triangulation.survey.season.hours import working_days
from array_triangulation.survey.season.search import find_season, refined
from array_triangulation.survey.season.sessions import Sessions
from array_triangulation.survey.season.verdict import overall
from array_triangulation.survey.season.warnings import recorder_warnings
from array_triangulation.survey.season.wiring import rewired
from array_triangulation.survey.species.detections import Detections
from array_triangulation.survey.species.singers import identify
from audition_core.errors import InputError
from audition_core.runtime.workers import Workers, in_order
from audition_core.typing import Array

_TRIPLET_HISTORY = 6000


class Survey:
    """Checks the site's files at once. What the arrays heard is kept in `folder`."""

    def __init__(
        self, site: Site, settings: SurveySettings, folder: Path, progress: bool = False
    ) -> None:
        self._site, self._settings, self._cache = site, settings, ListeningCache(folder)
        self._bar = partial(tqdm, disable=not progress, unit="chunk", smoothing=0)
        self._arrays = site.poses.of(slice(site.array_count))
        if site.array_count:
            Fusion(self._arrays, settings)  # Refuses a method that this site cannot have.
        self._recordings = Recordings.of(site, ListenerSettings.pick(vars(settings)))
        self._detections = Detections(site, settings.min_confidence)
        self.readings = self._recordings.readings
        chunks = (chunk for own in self._recordings.chunks for chunk in own)
        self._clock_error_s = max(chunk.content.stamp_error_s for chunk in chunks)
        self._clock_error_s += self._arrays.travel_s if settings.max_offset_s else 0

    @property
    def audio_paths(self) -> list[Path]:
        """The files that its workers read."""
        chunks = chain.from_iterable(self._recordings.chunks)
        return sorted({path for chunk in chunks for path in chunk.content.audio_paths})

    def run(self, jobs: Workers = 1) -> Result:
        """`jobs` processes listen and match the sounds."""
        site = self._site
        wired = list(in_order((partial(rewired, own) for own in self._recordings.chunks), jobs))
        timeline = self._timeline(self._heard([chunks for chunks, _ in wired], jobs))
        late_s = self._late_s(timeline)
        zero = self._recordings.zero and self._recordings.zero - timedelta(seconds=late_s)
        calendar, later_s = (
            Calendar(zero, site.zone),
            [s + late_s for s in self._recordings.later_s],
        )
        deployments = Deployments(site, later_s, Sessions.of(timeline.spans_s, later_s))
        matched = self._matcher(timeline, jobs)
        season = find_season(site, self._settings, deployments, matched, calendar.when)
        if any(period.mirrored for period in season.periods):
            timeline = Timeline(self._heard(_unmirrored(timeline, season), jobs), timeline.clocks)
            matched = self._matcher(timeline, jobs)
        rewirings = [
            rewiring(array, site.names[array], timeline.spans_s[array][n, 0], not n, calendar.when)
            for array, (_, firsts) in enumerate(wired)
            for n in firsts
        ]
        season = replace(
            season, changes=with_rewirings(season.changes, rewirings, timeline.spans_s)
        )

        faults = [list(map(self._cache.faults, own)) for own in timeline.recordings]
        working = [np.array([LEFT_OUT not in "".join(one) for one in own], bool) for own in faults]
        located = [self._located(timeline, own, season, matched, jobs) for own in season.periods]
        if site.array_count < len(site.names):
            boxes, _ = self._detections.timed(timeline.recordings, timeline.spans_s)
            placer = Placer(site, boxes, self._settings, self._cache, partial(self._stored, jobs))
            located = [self._placed(*own, timeline.only(working), placer) for own in located]
        periods, refinements, parts = map(list, zip(*located, strict=True))
        events, refinement = np.concatenate(parts), overall(refinements, season, calendar.when)
        events = events[np.argsort(events["start_s"], kind="stable")]
        steps = list(clock_changes(site.names, timeline.clocks, calendar.when))
        warnings = [*refinement.faults, *(step.text for step in steps), *self._recordings.warnings]
        warnings += dict.fromkeys(caveat for own in refinements for caveat in own.caveats)
        warnings += recorder_warnings(
            site, timeline, self._cache, faults, self._settings.max_offset_s
        )
        if not events["by_sound"][events["label"] == 0].all():
            warnings.append(
                "some or all positions rest on geometry and timing alone, with no sounds to "
                "compare, so more of them are false, and two arrays alone confirm nothing"
            )
        singers, unmatched = identify(events, self._detections, timeline, periods, self._settings)
        return Result(
            site,
            events,
            refinement,
            timeline,
            zero,
            warnings + unmatched,
            self.readings,
            singers,
            periods,
            sorted([*season.changes, *steps], key=lambda change: change.at_s),
            list(deployments.for_site_file(periods, calendar.time_at)),
            working_days(site.names, timeline.spans_s, working, calendar.time_at),
            self._tracks(timeline, 0) if site.array_count == 1 else pooled_tracks([]),
        )

    def fixes(self, timeline: Timeline, poses: Poses, jobs: Workers = 1) -> Iterator[list[Fix]]:
        """Those of every window, in batches."""
        fusion = Fusion(poses, self._settings, self._clock_error_s, _TRIPLET_HISTORY)

        def tasks() -> Iterator[Callable[[], list[Fix]]]:
            chunks = self._bar(timeline.rows(self._cache), "Locating", len(timeline))
            for array, rows, until_s in chunks:
                fusion.add(array, rows)
                yield from fusion.tasks(until_s)

        return in_order(tasks(), 1 if self._settings.uses_triplets else jobs)

    def events(self, fixes: Iterable[list[Fix]], poses: Poses) -> Array:
        """Rows of `EVENT_ROW`, in order of time."""
        events, threshold = Events(poses, self._settings), self._settings.threshold
        parts = [event_rows(events.add(batch), threshold) for batch in fixes]
        rows = np.concatenate([*parts, event_rows(events.finish(), threshold)])
        longest_s = min(max(c.duration_s for c in own) for own in self._recordings.chunks if own)
        return without_false_noise(rows[np.argsort(rows["start_s"], kind="stable")], longest_s)

    def _heard(self, recordings: list[list[Chunk]], jobs: Workers) -> list[list[Chunk]]:
        self._stored(jobs, [chunk for own in recordings for chunk in own], "Listening")
        return recordings

    def _stored(self, jobs: Workers, units: Sequence[Chunk | Work], doing: str) -> None:
        missing = self._cache.missing(self._bar(units, "Checking", delay=2))
        done = {"initial": len(units) - len(missing), "total": len(units)}
        for _ in self._bar(self._cache.listen(missing, jobs), doing, **done):
            pass

    def _activity(self, chunk: Chunk) -> Array:
        return self._cache.load(chunk, "activity")

    def _timeline(self, recordings: Sequence[Sequence[Chunk]]) -> Timeline:
        """Mono recorders keep their own times, and any arrays follow them."""
        count, blur_s = self._site.array_count, self._clock_error_s + STAMP_ERROR_S / 2
        clocks = align(recordings[:count], self._activity, self._settings.max_offset_s, blur_s)
        clocks += [Clock(np.zeros(len(own)), False) for own in recordings[count:]]
        timeline = Timeline(recordings, clocks)
        timeline = on_recorders_clock(
            self._site, timeline, self._activity, self._settings.max_offset_s
        )
        shared = any(timeline.shared(array).any() for array in range(len(recordings)))
        if len(recordings) > 1 and not shared:
            raise InputError(
                f"{self._site.path}: no two arrays recorded at the same time; "
                + "; ".join(
                    [
                        *self._recordings.warnings[:1],
                        "if a clock was wrong, give that array a start or an offset_s",
                    ]
                )
            )
        return timeline

    def _late_s(self, timeline: Timeline) -> float:
        """How far the dated array's clock began behind the site's, unless it was plainly wrong."""
        if self._site.array_count < len(self._site.names):  # The recorders have the right time.
            return 0.0
        dated = self._recordings.dated
        offsets_s = timeline.clocks[dated].offsets_s[np.argsort(timeline.spans_s[dated][:, 0])]
        late_s = float(offsets_s[:1].sum())
        return late_s if abs(late_s) <= self._settings.max_offset_s else 0.0

    def _matcher(self, timeline: Timeline, jobs: Workers) -> Matcher:
        facts = self._arrays, self._settings, self._clock_error_s
        return Matcher(timeline, self._cache, *facts, jobs)

    def _located(
        self, timeline: Timeline, period: Period, season: Season, matched: Matcher, jobs: Workers
    ) -> tuple[Period, Refinement, Array]:
        """The period with its refined poses, and the arrays' check and events."""
        refinement = refined(self._site, self._settings, period, season, matched)
        if self._site.array_count < 2:
            return period, refinement, np.zeros(0, EVENT_ROW)
        own = timeline.between(period.start_s, period.end_s)
        events = self.events(self.fixes(own, refinement.poses, jobs), refinement.poses)
        if refinement.check is SiteCheck.INCONSISTENT:
            events = as_unreliable(events)
        return (
            replace(period, poses=period.poses.beginning_with(refinement.poses)),
            refinement,
            events,
        )

    def _placed(
        self,
        period: Period,
        refinement: Refinement,
        events: Array,
        timeline: Timeline,
        placer: Placer,
    ) -> tuple[Period, Refinement, Array]:
        """The same with the mono recorders' check and events too."""
        timeline = timeline.between(period.start_s, period.end_s)
        own = placer.place(timeline, period.poses)
        places_m = np.r_[period.poses.places_m[: self._site.array_count], own.places_m]
        period = replace(period, poses=replace(period.poses, places_m=places_m))
        events = merged(events, own.events)
        if refinement.check is not SiteCheck.INCONSISTENT:
            theirs = events["heard_by"] >> np.uint64(self._site.array_count) > 0
            placed = events[theirs]
            for array in range(self._site.array_count):
                add_bearings(placed, self._tracks(timeline, array), array, period.poses)
            events[theirs] = placed
        return period, joined_check(period.poses, refinement, own), events

    def _tracks(self, timeline: Timeline, array: int) -> Array:
        kept = [np.full(len(own), n == array) for n, own in enumerate(timeline.recordings)]
        return pooled_tracks(rows for _, rows, _ in timeline.only(kept).rows(self._cache))


def _unmirrored(timeline: Timeline, season: Season) -> list[list[Chunk]]:
    starts_s = [period.start_s for period in season.periods]
    return [
        [
            mirrored(chunk) if array in season.periods[period].mirrored else chunk
            for chunk, period in zip(
                chunks, np.searchsorted(starts_s, spans_s.mean(axis=1), "right") - 1, strict=True
            )
        ]
        for array, (chunks, spans_s) in enumerate(
            zip(timeline.recordings, timeline.spans_s, strict=True)
        )
    ]
