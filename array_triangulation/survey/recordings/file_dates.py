"""Puts a recorder's files in order of time, reading all their names in the same way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from array_triangulation.survey.recordings.timestamps import ORDERS, Stamp, stamp_in, stamp_of
from audition_core.errors import InputError

_ROUNDING_S = 1.0  # A name has whole seconds.
_FAST, _OVERLAP_S = 1e-3, 3.0  # A sample clock's error, and the most that it adds to a file.
_SYNCHRONIZED_S = 0.05  # The most that it adds to one that begins on the second.
LEAST_REST_S = 10.0
"""A file that overlaps another is left out, unless this much of it remains."""


@dataclass(frozen=True)
class Dates:
    """When each of an array's files begins by its name, and how that was read, in words."""

    times: list[datetime]
    has_seconds: bool
    reading: str


def dates_of(paths: Sequence[Path], order: str = "", start: datetime | None = None) -> Dates | None:
    """None unless all have a date. The `order` or the first one's `start` settles 01-05-2026."""
    stamps = [stamp for path in paths if (stamp := stamp_of(path))]
    if len(stamps) > 1 and stamps[0] == stamps[1]:  # That is the session's start, if it has two.
        stamps = [stamp for path in paths if (stamp := stamp_of(path, last=True))]
    if len(stamps) < len(paths) or _are_take_numbers(stamps):
        return None
    return _settled([path.name for path in paths], stamps, order, start)


def typed_date(text: str, order: str = "", key: str = "start") -> Dates:
    """That of a site file's `start` or `from`."""
    if not (stamp := stamp_in(text.strip())):
        raise InputError(f"{key} must be like 2026-05-01T05:30:00, not {text!r}")
    return _settled([f"{key} {text}"], [stamp], order, None)


def _are_take_numbers(stamps: list[Stamp]) -> bool:
    """`20260501_0001`, `20260501_0002` and so on are not the minutes after midnight."""
    numbers = sorted({stamp.number for stamp in stamps if stamp.number is not None})
    counts = bool(numbers) and numbers == list(range(numbers[0], numbers[-1] + 1))
    return counts and 0 < numbers[0] < (60 if len(numbers) > 1 else 10)


def _settled(names: list[str], stamps: list[Stamp], order: str, start: datetime | None) -> Dates:
    open_stamps = [stamp for stamp in stamps if len({*stamp.times.values()}) > 1]
    # One date after the 12th shows the order of all that are written like it.
    shown = [stamp for stamp in stamps if {"dmy", "mdy"} & {*stamp.times}]
    orders = [one for one in ORDERS if all(one in stamp.times for stamp in shown)]
    if order and (odd := [s for s in shown if order not in s.times]):
        raise InputError(f"{names[stamps.index(odd[0])]}: is no date with date_order: {order}")
    if not orders:
        raise InputError(f"{names[0]}: the dates beside it are not all in one order; rename them")
    usual = ["ymd"] * all(stamp.usual for stamp in shown)
    readings = {one: _times(stamps, one) for one in ([order] if order else usual or orders)}
    chosen = _chosen(readings, start)
    if not chosen:
        stamp = open_stamps[0]
        ways = " or ".join(f"{stamp.times[one]:%d %B %Y} ({one})" for one in readings)
        raise InputError(
            f"{names[stamps.index(stamp)]}: may mean {ways}; "
            f"say which in the site file, as in `date_order: {next(iter(readings))}`"
        )
    times = readings[chosen]
    first = times.index(min(times))
    form = chosen if chosen in stamps[first].times else next(iter(stamps[first].times))
    reading = f"{names[first]} was read as {times[first].isoformat(' ')} ({ORDERS.get(form, form)})"
    return Dates(times, all(stamp.has_seconds for stamp in stamps), reading)


def _times(stamps: list[Stamp], order: str) -> list[datetime]:
    """A time without a zone is taken to be in that of the others."""
    times = [stamp.times.get(order) or next(iter(stamp.times.values())) for stamp in stamps]
    zone = next((time.tzinfo for time in times if time.tzinfo), None)
    return [time.replace(tzinfo=time.tzinfo or zone) for time in times]


def _chosen(readings: dict[str, list[datetime]], start: datetime | None) -> str | None:
    """The order that `start` confirms, or any if they all come to the same."""
    for order, times in readings.items():
        if start and min(times).date() == start.date():
            return order
    outcomes = {
        tuple(b - a for a, b in pairwise(times)) if start else tuple(times)
        for times in readings.values()
    }
    return next(iter(readings)) if len(outcomes) == 1 else None


def starts_of(
    stamps: Sequence[datetime], durations_s: Sequence[float], has_seconds: bool, exact: bool = False
) -> Iterator[tuple[datetime, float]]:
    """When each of some files in order begins, and for how long it overlaps those before.

    One that follows another closely continues it. But `exact` names, as a recorder's that is
    synchronized, stand unless they lie within the file before, which was then split by its size.
    """
    cut_s = 0 if has_seconds else 59
    latest_s = -_SYNCHRONIZED_S if exact and has_seconds else _ROUNDING_S
    end = named_end = None
    for stamp, duration_s in zip(stamps, durations_s, strict=True):
        start, shared_s = stamp, 0.0
        if end and named_end:
            slack_s = min(_ROUNDING_S + _FAST * duration_s, _OVERLAP_S, duration_s / 2)
            if (named_end - stamp).total_seconds() > cut_s + slack_s:
                shared_s = (end - stamp).total_seconds()
            elif -_ROUNDING_S - cut_s < (stamp - end).total_seconds() < latest_s:
                start = end
        yield start, shared_s
        if duration_s - shared_s >= (LEAST_REST_S if shared_s else 0):
            end, named_end = (time + timedelta(seconds=duration_s) for time in (start, stamp))
