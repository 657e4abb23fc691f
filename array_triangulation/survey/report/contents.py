"""What the report shows of a survey."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import timezone
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.event_table import EVENT_LABELS
from array_triangulation.survey.exports.bearings import draw_bearings
from array_triangulation.survey.exports.records import area_records, records
from array_triangulation.survey.exports.separation import Excerpt
from array_triangulation.survey.report.clips import LONGEST_S, Clip, make_clip
from array_triangulation.survey.report.page import EVENT_KEYS, Page, Station
from array_triangulation.survey.result import Result
from array_triangulation.survey.season.calendar import Calendar
from array_triangulation.survey.species.territories import SONG_POST
from audition_core.geometry import wrap
from audition_core.position_table import GHOST
from audition_core.runtime.workers import in_order
from audition_core.typing import Array

MAX_EVENTS = 100_000
_BATCH = 40


def page_of(result: Result, clips_mb: float, jobs: int = 1) -> Page:
    """As many events and clips as fit."""
    wanted = _by_interest(result)[:MAX_EVENTS]
    events: dict[str, list[Any]] = {key: [] for key in EVENT_KEYS}
    for record in records(result, np.sort(wanted).tolist()):
        record["clock_s"] = _clock_s(result, record["start_s"])
        record["length_s"] = round(record["end_s"] - record["start_s"], 3)
        for key, column in events.items():
            column.append(record[key])
    return Page(
        result.site.name,
        result.verdict(),
        result.counts(),
        list(_stations(result)),
        events,
        dated=bool(result.zero),
        zone=str(zero.tzinfo or "") if (zero := result.time_at(0)) else "",
        clips=dict(_clips(result, wanted, clips_mb * 1e6, jobs)),
        areas=[
            record | {"outline_m": area.outline_m.round(2).tolist()}
            for area, record in zip(result.singers.areas, area_records(result), strict=True)
        ],
        warnings=result.warnings,
        notes=result.site.notes,
        readings=result.readings,
        deployments=list(_deployments(result)),
        hours=[own for own in result.hours if own.day],
        bearings_png=_bearings_png(result) if result.site.array_count == 1 else b"",
    )


def _by_interest(result: Result) -> Array:
    """The best event of each label, species and song post, then each one's second best, and so on.

    Ghosts come last.
    """
    events, singers = result.events, result.singers
    kinds = list(zip(events["label"], singers.species, singers.numbers(SONG_POST), strict=True))
    ranks, seen = np.zeros(len(events), int), Counter[Any]()
    for index in np.argsort(-events["score"], kind="stable"):
        seen[kinds[index]] += 1
        ranks[index] = seen[kinds[index]]
    return np.lexsort([-events["score"], ranks, events["label"] == EVENT_LABELS.index(GHOST)])


def _clock_s(result: Result, time_s: float) -> float:
    """On the page's clock."""
    when = result.time_at(time_s)
    return round(when.replace(tzinfo=timezone.utc).timestamp() if when else time_s, 3)


def _clips(result: Result, wanted: Array, room: float, jobs: int) -> Iterator[tuple[int, Clip]]:
    for first in range(0, len(wanted) if room else 0, _BATCH):
        work = {
            index: partial(make_clip, excerpt, float(result.events["high_hz"][index]))
            for index in wanted[first : first + _BATCH].tolist()
            if (excerpt := Excerpt.of(result, index, LONGEST_S))
        }
        for index, clip in zip(work, list(in_order(work.values(), jobs)), strict=True):
            if clip:
                room -= (len(clip.mp3) + len(clip.jpeg)) * 4 / 3
                if room < 0:
                    return
                yield index + 1, clip


def _stations(result: Result) -> Iterator[Station]:
    """As they first stood, against the site file."""
    for index, entry in enumerate(result.site.entries):
        offsets_s = result.timeline.clocks[index].offsets_s
        yield replace(
            _stance(result, index, result.refinement.poses, result.site.poses),
            spans_s=[
                [_clock_s(result, time_s) for time_s in span_s]
                for span_s in _joined(result.timeline.spans_s[index])
            ],
            offsets_s=[offsets_s.min(), offsets_s.max()] if len(offsets_s) else [],
            notes=entry.get("notes", ""),
        )


def _deployments(result: Result) -> Iterator[Station]:
    """Each later stance, against the one before it."""
    calendar = Calendar(result.zero, result.site.zone)
    for before, period in pairwise(result.periods):
        for index in np.flatnonzero(period.stances != before.stances).tolist():
            station = _stance(result, index, period.poses, before.poses)
            yield replace(station, name=f"{station.name}, from {calendar.when(period.start_s)}")


def _stance(result: Result, index: int, poses: Poses, before: Poses) -> Station:
    site, place_m = result.site, poses.places_m[index]
    return Station(
        site.names[index],
        x_m=float(place_m[0]),
        y_m=float(place_m[1]),
        sigma_m=float(poses.sigmas[index, :2].max()),
        spans_s=[],
        yaw_deg=float(np.degrees(wrap(poses.yaws[index]))) if index < site.array_count else None,
        yaw_sigma_deg=float(np.degrees(poses.sigmas[index, 2])),
        moved_m=float(np.linalg.norm(place_m - before.places_m[index])),
        turned_deg=float(np.degrees(wrap(poses.yaws[index] - before.yaws[index]))),
        degrees=site.origin.to_degrees(place_m[None, :2])[0].tolist() if site.origin else (),
    )


def _bearings_png(result: Result) -> bytes:
    draw_bearings(result, picture := io.BytesIO())
    return picture.getvalue()


def _joined(spans_s: Array) -> list[list[float]]:
    """Those (n, 2) that follow each other within a second."""
    runs = np.split(spans_s, np.flatnonzero(spans_s[1:, 0] - spans_s[:-1, 1] > 1) + 1)
    return [[float(run[0, 0]), float(run[-1, 1])] for run in runs if len(run)]
