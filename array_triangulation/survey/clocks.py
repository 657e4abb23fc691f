"""Finds how far each recorder's clock is off, chunk by chunk, from when it heard what.

A chunk's activity is correlated with that of the arrays already aligned. A wide search on the
busiest chunks finds an offset that they agree on. A narrow one about it then follows the drift, and
the rounding of the times in file names.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # Its `signal` is loaded on first use, which spares the listening processes.
from scipy import ndimage

from array_triangulation.stft import HOP_S
from array_triangulation.survey.recordings.chunks import Chunk, spans_of
from audition_core.typing import Array

_WIDE_CHUNKS = 100
_NARROW_S = 2.5
_DRIFT = 2e-4  # Several times a cheap crystal's.
_ANCHORS = 3
# The correlation that is no chance: of much sound, more for little, and how much is little.
_SURE, _SURE_OF_LITTLE, _LITTLE_S = 0.45, 0.3, 5.0
_NEARLY = 0.8  # The expected offset stands if it correlates this well against the best.
_TREND_S = 3.0


@dataclass(frozen=True)
class Clock:
    """What to add to the times of each chunk, and whether the sounds have confirmed it."""

    offsets_s: Array
    checked: bool


def align(
    recordings: Sequence[Sequence[Chunk]],
    activity: Callable[[Chunk], Array],
    max_offset_s: float,
    blur_s: float,
) -> list[Clock]:
    """Against the first array that has sounds in common with another.

    An offset of less than `blur_s`, a sound's way across the site, cannot be told.
    """
    clocks = [Clock(np.zeros(len(chunks)), not max_offset_s) for chunks in recordings]
    for anchor in range(min(len(recordings) - 1, _ANCHORS) if max_offset_s else 0):
        aligner = _Aligner(activity, blur_s)
        aligner.add(recordings[anchor], clocks[anchor].offsets_s)
        waiting = [index for index in range(len(recordings)) if index != anchor]
        for _ in range(2):  # An array may have sounds in common only with a later one.
            for index in waiting:
                clocks[index] = aligner.clock(recordings[index], max_offset_s)
                if clocks[index].checked:
                    aligner.add(recordings[index], clocks[index].offsets_s)
            if not any(clock.checked for clock in clocks):
                break
            waiting = [index for index in waiting if not clocks[index].checked]
        else:
            clocks[anchor] = Clock(clocks[anchor].offsets_s, True)
            break
    return clocks


class _Aligner:
    def __init__(self, activity: Callable[[Chunk], Array], blur_s: float) -> None:
        self._activity, self._blur_s = activity, blur_s
        self._chunks: list[Chunk] = []
        self._spans_s: Array = np.zeros((0, 2))

    def add(self, chunks: Sequence[Chunk], offsets_s: Array) -> None:
        self._spans_s = np.vstack([self._spans_s, spans_of(chunks, offsets_s)])
        self._chunks += chunks

    def clock(self, chunks: Sequence[Chunk], max_offset_s: float) -> Clock:
        starts_s = np.array([chunk.start_s for chunk in chunks])
        changes = np.array([np.linalg.norm(self._changes(chunk)) for chunk in chunks])
        parts = np.array_split(np.arange(len(chunks)), min(len(chunks), _WIDE_CHUNKS))
        tried = np.array([part[changes[part].argmax()] for part in parts])
        offsets_s, heights = np.transpose([self._peak(chunks[i], 0, max_offset_s) for i in tried])
        reach_s = _NARROW_S + _DRIFT * np.abs(starts_s[tried, None] - starts_s[tried])
        agree = (np.abs(offsets_s[:, None] - offsets_s) < reach_s) & (heights > 1)
        if not agree.any():
            return Clock(np.zeros(len(chunks)), False)
        kept = agree[np.argmax(agree @ heights**2)]
        expected_s = np.interp(starts_s, starts_s[tried[kept]], offsets_s[kept])
        offsets_s, heights = np.transpose(
            [self._peak(c, at_s, _NARROW_S) for c, at_s in zip(chunks, expected_s, strict=True)]
        )
        sure = np.flatnonzero(heights > 1)
        if not len(sure) or np.abs(offsets_s[sure]).max() <= self._blur_s:
            return Clock(np.zeros(len(chunks)), bool(len(sure)))
        for index in np.flatnonzero(heights <= 1).tolist():
            path = chunks[index].content.path
            near = sure[np.argsort(np.abs(sure - index), kind="stable")[:20]]
            offsets_s[index] = offsets_s[min(near, key=lambda i: chunks[i].content.path != path)]
        return Clock(offsets_s, True)

    def _changes(self, chunk: Chunk) -> Array:
        activity = self._activity(chunk)
        return activity - ndimage.uniform_filter1d(activity, round(_TREND_S / HOP_S))

    def _peak(self, chunk: Chunk, expected_s: float, reach_s: float) -> tuple[float, float]:
        """The offset within `reach_s` of the one expected, and how sure it is: over 1 will do."""
        own, reach = self._changes(chunk), round(reach_s / HOP_S)
        first_s = chunk.start_s + expected_s - reach * HOP_S
        others, covered = self._reference(first_s, len(own) + 2 * reach)
        if not (own.any() and others.any()):
            return expected_s, 0.0
        products, theirs, mine = (
            scipy.signal.correlate(long, short.astype(float), "valid", "fft")
            for long, short in ((others, own), (others**2, np.ones(len(own))), (covered, own**2))
        )
        # Two songs always look a little alike, so a short overlap is not taken at face value.
        least = 0.25 * (own @ own)
        heights = products / np.sqrt(np.maximum(theirs, least / 4) * np.maximum(mine, least))
        blur = min(round(self._blur_s / HOP_S), reach)
        best, near = (
            products.argmax(),
            reach - blur + products[reach - blur :][: 2 * blur + 1].argmax(),
        )
        best = near if products[near] >= _NEARLY * products[best] else best
        sound_s = HOP_S * covered[best:][: len(own)] @ (self._activity(chunk) > 0)
        needed = _SURE + _SURE_OF_LITTLE * np.exp(-sound_s / _LITTLE_S)
        return expected_s + (best - reach) * HOP_S, float(heights[best] / needed)

    def _reference(self, first_s: float, count: int) -> tuple[Array, Array]:
        """The mean changes of the aligned arrays, and where any of them was recording."""
        total, arrays = np.zeros(count), np.zeros(count)
        starts_s, ends_s = self._spans_s.T
        for index in np.flatnonzero((ends_s > first_s) & (starts_s < first_s + count * HOP_S)):
            at = round((starts_s[index] - first_s) / HOP_S)
            part = self._changes(self._chunks[index])[max(-at, 0) : count - at]
            total[max(at, 0) :][: len(part)] += part
            arrays[max(at, 0) :][: len(part)] += 1
        return total / arrays.clip(1), arrays.clip(0, 1)
