"""A survey's events as a table, which stays small over days of recordings."""

import re
from collections.abc import Iterable

import numpy as np

from array_triangulation.fusion.fixes import Fix
from audition_core.position_table import LABELS, NOISE, POSITION_ROW, SOURCE
from audition_core.typing import Array

UNRELIABLE = "unreliable"
EVENT_LABELS = (*LABELS, UNRELIABLE)
EVENT_ROW = np.dtype(
    [
        *((name, "f8") for name in "xyz"),  # A map grid's coordinates need the digits.
        *POSITION_ROW.descr[3:],
        ("heard_by", "u8"),  # A bit for each array or recorder.
        ("loudest", "u1"),
        *((name, "f4") for name in ("azimuth", "elevation", "low_hz", "high_hz")),  # At that one.
    ]
)
SOUND_STEM = re.compile(r"event_(\d+)_-?\d+ms")
_LEAST_NOISE_S = (4.0, 15.0)
_BUSY = 0.4  # Of the time.


def event_rows(events: Iterable[Fix], min_score: float) -> Array:
    """Of `EVENT_ROW`."""
    rows = []
    for event in events:
        loudest = event.bearings[event.bearings["votes"].argmax()]
        heard_by = sum(1 << array for array in event.bearings["array"].tolist())
        there = np.nan_to_num(
            loudest[["array", "azimuth", "elevation", "low_hz", "high_hz"]].item()
        )
        rows.append((*event.row(min_score), heard_by, *there))
    return np.array(rows, EVENT_ROW)


def labelled(events: Array, *labels: str) -> Array:
    """The places of those with any of these labels."""
    return np.flatnonzero(np.isin(events["label"], list(map(EVENT_LABELS.index, labels))))


def sound_stem(events: Array, index: int) -> str:
    """The name of an event's separated sound. Its start tells it from another survey's."""
    return f"event_{index + 1:06d}_{round(1000 * events['start_s'][index])}ms"


def as_unreliable(events: Array) -> Array:
    """With no source left, for a site whose bearings are inconsistent with its file."""
    events = events.copy()
    events["label"][events["label"] == LABELS.index(SOURCE)] = EVENT_LABELS.index(UNRELIABLE)
    return events


def without_false_noise(events: Array, longest_s: float) -> Array:
    """A singer who hardly pauses is also the background between the notes, but is no river.

    A river outlasts that, if the recordings, of `longest_s` or more, are long enough to show it.
    """
    least_s = np.clip(0.7 * longest_s, *_LEAST_NOISE_S)
    sources = events[events["label"] == LABELS.index(SOURCE)]
    kept = np.ones(len(events), bool)
    for index in np.flatnonzero(events["label"] == LABELS.index(NOISE)):
        noise = events[index]
        apart_m = np.hypot(sources["x"] - noise["x"], sources["y"] - noise["y"])
        own = sources[apart_m < np.minimum(noise["sigma_m"], 2 * sources["sigma_m"])]
        spans_s = np.clip([own["start_s"], own["end_s"]], noise["start_s"], noise["end_s"])
        length_s = noise["end_s"] - noise["start_s"]
        kept[index] = length_s >= least_s and np.diff(spans_s, axis=0).sum() < _BUSY * length_s
    return events[kept]
