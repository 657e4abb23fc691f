"""A row for each event, and one for each song post and territory."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation.survey.event_table import EVENT_LABELS
from array_triangulation.survey.exports.separation import arrival
from array_triangulation.survey.exports.spreadsheet import rounded, write_table
from array_triangulation.survey.result import Result
from array_triangulation.survey.species.territories import SONG_POST, TERRITORY

COLUMNS = (
    *("start_s", "end_s", "x_m", "y_m", "sigma_m", "score", "label", "z_m"),
    *("cov_xx_m2", "cov_xy_m2", "cov_yy_m2", "time", "latitude", "longitude", "low_hz", "high_hz"),
    *("arrays", "evidence", "file", "file_offset_s", "site_check"),
    *("event", "species", "confidence", "song_post", "territory"),
)
AREA_COLUMNS = (
    *("kind", "number", "species", "territory", "songs", "song_posts", "area_m2", "x_m", "y_m"),
    *("first_s", "last_s", "first_time", "last_time"),
)


def records(result: Result, which: Iterable[int] | None = None) -> Iterator[dict[str, Any]]:
    """The `COLUMNS` of each event, or of some. The file is that of the array that heard it best."""
    events, site, singers = result.events, result.site, result.singers
    points_m = np.column_stack([events["x"], events["y"]])
    degrees = site.origin.to_degrees(points_m).round(7) if site.origin and len(events) else None
    posts, territories = singers.numbers(SONG_POST), singers.numbers(TERRITORY)
    names = site.names
    for index in range(len(events)) if which is None else which:
        event = events[index]
        moment = arrival(result, index, int(event["loudest"]))
        values = (
            *(rounded(event[name]) for name in ("start_s", "end_s", "x", "y", "sigma_m", "score")),
            EVENT_LABELS[event["label"]],
            rounded(event["z"]),
            *(float(f"{value:.5g}") + 0.0 for value in event["covariance"][[0, 1, 3]]),
            _time(result, event["start_s"]),
            *([None, None] if degrees is None else degrees[index].tolist()),
            *(int(event[name]) or None for name in ("low_hz", "high_hz")),
            "; ".join(name for bit, name in enumerate(names) if int(event["heard_by"]) >> bit & 1),
            "sound" if event["by_sound"] else "geometry and timing",
            moment and site.shown(moment.chunk.content.path),
            moment and rounded(moment.chunk.in_file_s + moment.into_s),
            result.refinement.check.value,
            index + 1,
            singers.species[index] or None,
            rounded(singers.confidence[index]) if singers.species[index] else None,
            int(posts[index]) or None,
            int(territories[index]) or None,
        )
        yield dict(zip(COLUMNS, values, strict=True))


def area_records(result: Result) -> Iterator[dict[str, Any]]:
    """The `AREA_COLUMNS` of each song post and territory."""
    posts, territories = result.singers.numbers(SONG_POST), result.singers.numbers(TERRITORY)
    for area in result.singers.areas:
        own = result.events[area.events]
        times_s = own["start_s"].min(), own["end_s"].max()
        values = (
            area.kind,
            area.number,
            area.species or None,
            int(territories[area.events[0]]) or None,
            len(own),
            len(np.unique(posts[area.events])),
            *map(rounded, (area.area_m2, *area.centre_m, *times_s)),
            *(_time(result, time_s) for time_s in times_s),
        )
        yield dict(zip(AREA_COLUMNS, values, strict=True))


def write_positions(result: Result, path: Path) -> None:
    """All the events, as CSV."""
    write_table(path, COLUMNS, (record.values() for record in records(result)))


def write_territories(result: Result, path: Path) -> None:
    """As CSV, with each outline in the site's metres as well-known text, which a GIS reads."""
    rows = []
    for area, record in zip(result.singers.areas, area_records(result), strict=True):
        ring = (f"{rounded(x)} {rounded(y)}" for x, y in [*area.outline_m, area.outline_m[0]])
        rows.append([*record.values(), f"POLYGON (({', '.join(ring)}))"])
    write_table(path, (*AREA_COLUMNS, "wkt"), rows)


def write_hours(result: Result, path: Path) -> None:
    """Each recorder's on each day, as CSV."""
    rows = (
        [
            own.day,
            own.name,
            *(round(hours, 4) for hours in (own.recorded_h, own.working_h, own.shared_h)),
        ]
        for own in result.hours
    )
    write_table(path, ("day", "name", "recorded_h", "working_h", "shared_h"), rows)


def _time(result: Result, time_s: float) -> str | None:
    when = result.time_at(time_s)
    return when.isoformat(timespec="milliseconds") if when else None
