"""Rows of `sources/positions` against the songs that were sung."""

from collections.abc import Sequence

import numpy as np

from audition_core.position_table import LABELS, SOURCE
from audition_core.typing import Array
from sim_bridge.site.birds import Song

_HIT_M = 1.0
_SLACK_S = 0.2  # For the sound's travel, and the steps of 100 ms.


def errors_m(rows: Array, songs: Sequence[Song]) -> Array:
    """Horizontal (rows, songs); infinite unless the row is a source that hits the song."""
    x, y, start_s, end_s = np.array([[*s.position_m[:2], s.start_s, s.end_s] for s in songs]).T
    rows = rows[:, None]
    distances_m = np.hypot(rows["x"] - x, rows["y"] - y)
    during = (rows["start_s"] < end_s + _SLACK_S) & (rows["end_s"] > start_s - _SLACK_S)
    hits = during & (distances_m < _HIT_M) & (rows["label"] == LABELS.index(SOURCE))
    return np.where(hits, distances_m, np.inf)


def tally(rows: Array, songs: Sequence[Song], from_s: float, to_s: float) -> tuple[Array, Array]:
    """Whether each song that began in that time was found, and each source's `errors_m`."""
    errors = errors_m(rows, songs)
    sung = [from_s <= song.start_s < to_s for song in songs]
    placed = (rows["label"] == LABELS.index(SOURCE)) & (rows["start_s"] >= from_s)
    placed &= rows["start_s"] < to_s
    return np.asarray(np.isfinite(errors).any(axis=0))[sung], errors[placed].min(axis=1)


def accuracy(found: Array, errors: Array) -> dict[str, str]:
    """A `tally` as cells of a table."""
    hits = errors[np.isfinite(errors)]
    return {
        "Songs found": f"{found.sum()} of {len(found)}",
        "Positions right": f"{len(hits)} of {len(errors)}",
        "Median error": f"{np.median(hits):.2f} m" if len(hits) else "",
    }


def table(rows: Sequence[dict[str, str]]) -> str:
    """In Markdown."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
