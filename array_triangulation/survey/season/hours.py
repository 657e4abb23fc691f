"""When each recorder worked, so that a day with no bird differs from a day with no recorder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise

import numpy as np

from array_triangulation.survey.recordings.chunks import overlap
from audition_core.typing import Array

_LONGEST_BREAK_DAYS = 60  # Days between seasons, or before a clock was set, get no rows.


@dataclass(frozen=True)
class WorkingDay:
    """Hours recorded; those of them with no fault; and those while another recorder worked too."""

    name: str
    day: date | None
    recorded_h: float
    working_h: float
    shared_h: float


def working_days(
    names: Sequence[str],
    spans_s: Sequence[Array],
    working: Sequence[Array],
    time_at: Callable[[float], datetime | None],
) -> list[WorkingDay]:
    """Every recorder on every day, from its chunks' spans (n, 2) and whether it worked in each."""
    hours: list[dict[date | None, Array]] = []
    for array, own_s in enumerate(spans_s):
        others_s = [spans_s[n][working[n]] for n in range(len(names)) if n != array]
        shared = working[array] & overlap(own_s, np.vstack([np.zeros((0, 2)), *others_s]))
        parts = np.diff(own_s) / 3600 * np.c_[np.ones(len(own_s)), working[array], shared]
        hours.append({})
        for middle_s, part in zip(own_s.mean(axis=1).tolist(), parts, strict=True):
            day = (time := time_at(middle_s)) and time.date()
            hours[-1][day] = hours[-1].get(day, 0) + part
    seen = sorted({day for own in hours for day in own if day})
    days: list[date | None] = [*seen[:1]] or [None]
    for before, day in pairwise(seen):
        apart = (day - before).days
        skipped = range(1, apart) if apart <= _LONGEST_BREAK_DAYS else ()
        days += [*(before + timedelta(days=n) for n in skipped), day]
    return [
        WorkingDay(name, day, *own.get(day, np.zeros(3)).tolist())
        for day in days
        for name, own in zip(names, hours, strict=True)
    ]
