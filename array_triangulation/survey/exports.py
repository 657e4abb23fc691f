"""A survey's events as CSV, as GeoJSON, and as Raven selection tables."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation.survey.event_table import EVENT_LABELS, UNRELIABLE
from array_triangulation.survey.survey import Result
from audition_core.position_table import SOURCE

COLUMNS = (
    *("start_s", "end_s", "x_m", "y_m", "sigma_m", "score", "label", "z_m"),
    *("cov_xx_m2", "cov_xy_m2", "cov_yy_m2", "time", "latitude", "longitude", "low_hz", "high_hz"),
    *("arrays", "evidence", "file", "file_offset_s", "site_check"),
)
_RAVEN = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)"),
    *("High Freq (Hz)", "Begin File", "File Offset (s)", "Annotation", "Event"),
    *("x_m", "y_m", "sigma_m", "score", "site_check"),
)


def records(result: Result, which: Iterable[int] | None = None) -> Iterator[dict[str, Any]]:
    """The `COLUMNS` of each event, or of some. The file is that of the array that heard it best."""
    events, site = result.events, result.site
    points_m = np.column_stack([events["x"], events["y"]])
    degrees = site.origin.to_degrees(points_m).round(7) if site.origin and len(events) else None
    for index in range(len(events)) if which is None else which:
        event = events[index]
        times_s = float(event["start_s"]), float(event["end_s"])
        moment = result.timeline.moment(int(event["loudest"]), *times_s)
        when = result.zero and result.zero + timedelta(seconds=times_s[0])
        values = (
            *(_rounded(event[name]) for name in ("start_s", "end_s", "x", "y", "sigma_m", "score")),
            EVENT_LABELS[event["label"]],
            _rounded(event["z"]),
            *(float(f"{value:.5g}") for value in event["covariance"][[0, 1, 3]]),
            when and when.isoformat(timespec="milliseconds"),
            *([None, None] if degrees is None else degrees[index].tolist()),
            *(int(event[name]) or None for name in ("low_hz", "high_hz")),
            "; ".join(n for bit, n in enumerate(site.names) if int(event["heard_by"]) >> bit & 1),
            "sound" if event["by_sound"] else "geometry and timing",
            moment and _shown(moment.chunk.content.path, site.path.parent),
            moment and _rounded(moment.chunk.in_file_s + moment.into_s),
            result.refinement.check.value,
        )
        yield dict(zip(COLUMNS, values, strict=True))


def write_csv(result: Result, path: Path) -> None:
    """All the events."""
    _write(path, ",", COLUMNS, (record.values() for record in records(result)))


def write_geojson(result: Result, path: Path) -> None:
    """Points for all the events, of a site that has an origin."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for index, record in enumerate(records(result)):
            point = {"type": "Point", "coordinates": [record["longitude"], record["latitude"]]}
            feature = {"type": "Feature", "geometry": point, "properties": record}
            file.write((",\n" if index else "\n") + json.dumps(feature, allow_nan=False))
        file.write("\n]}\n")


def raven_names(arrays: Sequence[str]) -> list[str]:
    """A file name for each array's table."""
    return [
        f"{number}_{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:40]}.selections.txt"
        for number, name in enumerate(arrays, 1)
    ]


def is_plain_raven(path: Path) -> bool:
    """Whether it is a table like those of `write_raven`, with no annotation or column added."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        names = set(rows.fieldnames or ())
        return {"Event", "Annotation"} <= names <= set(_RAVEN) and all(
            row["Annotation"] in EVENT_LABELS for row in rows
        )


def write_raven(result: Result, array: int, path: Path) -> None:
    """The sources, timed in one array's files as Raven opens them: in order, with no gaps."""
    _write(path, "\t", _RAVEN, ([n, *row] for n, row in enumerate(_selections(result, array), 1)))


def _selections(result: Result, array: int) -> Iterator[list[object]]:
    labels = np.array(EVENT_LABELS)[result.events["label"]]
    for index in np.flatnonzero(np.isin(labels, [SOURCE, UNRELIABLE])):
        event = result.events[index]
        if moment := result.timeline.moment(array, event["start_s"], event["end_s"]):
            start_s = moment.chunk.played_s + moment.into_s
            yield [
                "Spectrogram 1",
                1,
                _rounded(start_s),
                _rounded(start_s + event["end_s"] - event["start_s"]),
                int(event["low_hz"]),
                int(event["high_hz"]) or 8000,
                moment.chunk.content.path.name,
                _rounded(moment.chunk.in_file_s + moment.into_s),
                str(labels[index]),
                int(index) + 1,
                *(_rounded(event[name]) for name in ("x", "y", "sigma_m", "score")),
                result.refinement.check.value,
            ]


def _write(
    path: Path, separator: str, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(header)
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """A spreadsheet takes some names for formulas, also after a semicolon that it splits at."""
    return re.sub(r"(^|[;\t\r\n])(\s*[=+@-])", r"\1'\2", cell) if isinstance(cell, str) else cell


def _rounded(value: float) -> float:
    return round(float(value), 3) + 0.0


def _shown(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
