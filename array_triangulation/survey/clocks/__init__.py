"""Finds how far each recorder's clock is off, chunk by chunk, from when it heard what.

A chunk's activity is correlated with that of the arrays already aligned. Wide searches on the
busiest chunks find offsets, and narrow ones follow each from chunk to chunk. Of all those matches,
the chain is kept that explains the most sound with the fewest steps of the clock.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from array_triangulation.survey.clocks.chain import DRIFT, HOUR_S, ROUNDING_S, Chain, Step
from array_triangulation.survey.clocks.reference import Reference
from array_triangulation.survey.clocks.search import Search
from array_triangulation.survey.recordings.chunks import Chunk
from audition_core.typing import Array

_ANCHORS = 3
_RESET_S = 3e7  # A clock that is a year behind the others has been reset.
_REMEMBERED = 500  # Chunks, of 24 kB.


@dataclass(frozen=True)
class Clock:
    """What to add to the times of each chunk, and whether the sounds have confirmed it."""

    offsets_s: Array
    checked: bool
    steps: Sequence[Step] = ()


def align(
    recordings: Sequence[Sequence[Chunk]],
    activity: Callable[[Chunk], Array],
    max_offset_s: float,
    blur_s: float,
) -> list[Clock]:
    """Against the first array that has sounds in common with another, less that one's own steps.

    An offset of less than `blur_s`, a sound's way across the site, cannot be told.
    """
    given = [Clock(np.zeros(len(chunks)), not max_offset_s) for chunks in recordings]
    firsts_s = {array: chunks[0].start_s for array, chunks in enumerate(recordings) if chunks}
    if not max_offset_s or len(firsts_s) < 2:
        return given
    chunks_by_id = {id(chunk): chunk for chunks in recordings for chunk in chunks}
    load = lru_cache(_REMEMBERED)(lambda key: activity(chunks_by_id[key]))

    def against(anchor: int, own: Clock) -> list[Clock]:
        reference = Reference(lambda chunk: load(id(chunk)), blur_s)
        reference.add(recordings[anchor], own.offsets_s)
        clocks = list(given)
        waiting = [array for array in firsts_s if array != anchor]
        while waiting:  # An array may have sounds in common only with a later one.
            for array in waiting:
                chain = Search(reference, recordings[array], max_offset_s).chain()
                if chain:
                    clocks[array] = _clock(recordings[array], chain, blur_s)
                    reference.add(recordings[array], clocks[array].offsets_s)
            left = [array for array in waiting if not clocks[array].checked]
            waiting = left if len(left) < len(waiting) else []
        clocks[anchor] = replace(own, checked=any(clock.checked for clock in clocks))
        return clocks

    latest_s = max(firsts_s.values())
    anchors = sorted(firsts_s, key=lambda array: latest_s - firsts_s[array] > _RESET_S)
    for anchor in anchors[: min(len(anchors) - 1, _ANCHORS)]:
        clocks = against(anchor, given[anchor])
        if clocks[anchor].checked:
            own = _outvoted(recordings[anchor], clocks, max_offset_s)
            return against(anchor, own) if own.steps else clocks
    return given


def _clock(chunks: Sequence[Chunk], chain: Chain, blur_s: float) -> Clock:
    """A chunk with no match takes after the nearest that has one, in its own file if it can."""
    offsets_s, drift = chain.offsets_s.copy(), chain.drift() or 0.0
    for run in np.split(np.arange(len(offsets_s)), np.flatnonzero(chain.jumps_s()) + 1):
        hours_s = HOUR_S * np.round(offsets_s[run[0]] / HOUR_S)
        if np.abs(offsets_s[run] - hours_s).max() <= blur_s:
            offsets_s[run] = hours_s
    result_s = np.zeros(len(chunks))
    for index, chunk in enumerate(chunks):
        at = int(np.searchsorted(chain.chunks, index))
        *_, near = min(
            (
                chunks[own].content.path != chunk.content.path,
                abs(chunks[own].start_s - chunk.start_s),
                n,
            )
            for n in range(max(at - 1, 0), min(at + 1, len(offsets_s)))
            for own in [chain.chunks[n]]
        )
        apart_s = chunk.start_s - chain.times_s[near]
        drifts = offsets_s[near] % HOUR_S and abs(apart_s) < _RESET_S
        result_s[index] = offsets_s[near] + (drift * apart_s if drifts else 0)
    return Clock(result_s, True, replace(chain, offsets_s=offsets_s).steps())


def _outvoted(anchor: Sequence[Chunk], clocks: Sequence[Clock], max_offset_s: float) -> Clock:
    """The anchor's clock. A step that most of the arrays seem to take together is the anchor's."""
    starts_s = np.array([chunk.start_s for chunk in anchor])
    gaps_s = starts_s - [-np.inf, *(chunk.start_s + chunk.duration_s for chunk in anchor[:-1])]
    offsets_s, own = np.zeros(len(anchor)), []
    steps = [step for clock in clocks for step in clock.steps]
    while steps:
        first = steps[0]
        within_s = ROUNDING_S if np.isfinite(first.since_s) else max_offset_s
        within_s += DRIFT * abs(first.by_s)
        alike = [
            step
            for step in steps
            if abs(step.by_s - first.by_s) < within_s
            and max(step.since_s, first.since_s) < min(step.at_s, first.at_s)
        ] or [first]
        steps = [step for step in steps if step not in alike]
        since_s, at_s = max(s.since_s for s in alike), min(s.at_s for s in alike)
        between = (starts_s > since_s) & (starts_s < at_s + anchor[0].duration_s)
        if between.any() and 2 * len(alike) > sum(clock.checked for clock in clocks):
            index = int(np.argmax(np.where(between, gaps_s, -np.inf)))
            by_s = -float(np.median([step.by_s for step in alike]))
            hours_s = HOUR_S * round(by_s / HOUR_S)
            by_s = hours_s if hours_s and abs(by_s - hours_s) < ROUNDING_S else by_s
            offsets_s[index:] -= by_s
            own.append((index, since_s, by_s))
    found = [Step(since_s, starts_s[at] + offsets_s[at], by_s) for at, since_s, by_s in sorted(own)]
    return Clock(offsets_s, True, found)
