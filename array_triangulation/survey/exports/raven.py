"""A Raven selection table for each array and recorder."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from array_triangulation.survey.event_table import EVENT_LABELS, UNRELIABLE, labelled
from array_triangulation.survey.exports.separation import arrival
from array_triangulation.survey.exports.spreadsheet import rounded, write_table
from array_triangulation.survey.result import Result
from audition_core.position_table import SOURCE

_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)"),
    *("High Freq (Hz)", "Begin File", "File Offset (s)", "Annotation", "Event"),
    *("x_m", "y_m", "sigma_m", "score", "site_check", "Species", "Confidence", "Begin Path"),
)
_UNKNOWN_TOP_HZ = 8000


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
        return {"Event", "Annotation"} <= names <= set(_COLUMNS) and all(
            row["Annotation"] in EVENT_LABELS for row in rows
        )


def write_raven(result: Result, array: int, path: Path) -> None:
    """The sources, timed in one array's files as Raven opens them: in order, with no gaps."""
    rows = ([number, *row] for number, row in enumerate(_selections(result, array), 1))
    write_table(path, _COLUMNS, rows, "\t")


def _selections(result: Result, array: int) -> Iterator[list[object]]:
    """A mono recorder, as one of many over a wide site, lists only what it heard."""
    songs = labelled(result.events, SOURCE, UNRELIABLE).tolist()
    if array >= result.site.array_count:
        songs = [index for index in songs if int(result.events["heard_by"][index]) >> array & 1]
    for index in songs:
        if moment := arrival(result, index, array):
            event, species = result.events[index], result.singers.species[index]
            start_s, path = moment.chunk.played_s + moment.into_s, moment.chunk.content.path
            yield [
                "Spectrogram 1",
                1,
                rounded(start_s),
                rounded(start_s + event["end_s"] - event["start_s"]),
                f"{event['low_hz']:.1f}",
                f"{event['high_hz'] or _UNKNOWN_TOP_HZ:.1f}",
                path.name,
                rounded(moment.chunk.in_file_s + moment.into_s),
                EVENT_LABELS[event["label"]],
                index + 1,
                *(rounded(event[name]) for name in ("x", "y", "sigma_m", "score")),
                result.refinement.check.value,
                species,
                rounded(result.singers.confidence[index]) if species else None,
                os.path.abspath(path),  # noqa: PTH100 (`resolve` would follow links.)
            ]
