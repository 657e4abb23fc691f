"""The activity of the arrays that are aligned, and where a chunk's own matches it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # Its `signal` is loaded on first use, which spares the listening processes.
from scipy import ndimage

from array_triangulation.stft import HOP_S
from array_triangulation.survey.recordings.chunks import Chunk, overlap, spans_of
from audition_core.typing import Array

# The correlation that is no chance: of much sound, more for little, and how much is little.
_SURE, _SURE_OF_LITTLE, _LITTLE_S = 0.45, 0.3, 5.0
_NEARLY = 0.8  # The expected offset stands if it correlates this well against the best.
_TREND_S = 3.0


@dataclass(frozen=True)
class Match:
    """`gain` is 0 for what may be chance, and grows with the correlation and with the sound."""

    offset_s: float
    gain: float


class Reference:
    """`activity` gives a chunk's, every 10 ms. Offsets within `blur_s` cannot be told apart."""

    def __init__(self, activity: Callable[[Chunk], Array], blur_s: float) -> None:
        self._activity, self._blur_s = activity, blur_s
        self._chunks: list[Chunk] = []
        self._spans_s: Array = np.zeros((0, 2))

    def add(self, chunks: Sequence[Chunk], offsets_s: Array) -> None:
        """An array that has been aligned."""
        self._spans_s = np.vstack([self._spans_s, spans_of(chunks, offsets_s)])
        self._chunks += chunks

    def covers(self, spans_s: Array) -> Array:
        """Whether any of them recorded during each of some spans (n, 2)."""
        return overlap(spans_s, self._spans_s)

    def stretches_without(self, spans_s: Array, longest_s: float) -> Array:
        """When (n, 2) they recorded outside some spans, in pieces of up to `longest_s`."""
        stretches_s: list[list[float]] = []
        for start_s, end_s in sorted(self._spans_s[~overlap(self._spans_s, spans_s)].tolist()):
            last_s = stretches_s[-1] if stretches_s else [-np.inf, -np.inf]
            if start_s < last_s[1] + 1 and end_s < last_s[0] + longest_s:
                last_s[1] = max(last_s[1], end_s)
            else:
                stretches_s.append([start_s, end_s])
        return np.reshape(stretches_s, (-1, 2))

    def changes(self, chunk: Chunk) -> Array:
        """Its activity less the trend."""
        activity = self._activity(chunk)
        return activity - ndimage.uniform_filter1d(activity, round(_TREND_S / HOP_S))

    def match(self, chunk: Chunk, expected_s: float, reach_s: float) -> Match:
        """The best within `reach_s` of the offset that is expected."""
        own, reach = self.changes(chunk), round(reach_s / HOP_S)
        first_s = chunk.start_s + expected_s - reach * HOP_S
        others, covered = self._mean(first_s, len(own) + 2 * reach)
        if not (own.any() and others.any()):
            return Match(expected_s, 0.0)
        products = scipy.signal.correlate(others, own.astype(float), "valid", "fft")
        blur = min(round(self._blur_s / HOP_S), reach)
        best = products.argmax()
        near = reach - blur + products[reach - blur :][: 2 * blur + 1].argmax()
        best = near if products[near] >= _NEARLY * products[best] else best
        others, covered = others[best:][: len(own)], covered[best:][: len(own)]
        # Two songs always look a little alike, so a short overlap is not taken at face value.
        least = 0.25 * (own @ own)
        height = products[best] / np.sqrt(
            max(others @ others, least / 4) * max(covered @ own**2, least)
        )
        sound_s = HOP_S * covered @ (self._activity(chunk) > 0)
        needed = _SURE + _SURE_OF_LITTLE * np.exp(-sound_s / _LITTLE_S)
        gain = max(height / needed - 1, 0) * np.sqrt(sound_s)
        return Match(float(expected_s + (best - reach) * HOP_S), float(gain))

    def _mean(self, first_s: float, count: int) -> tuple[Array, Array]:
        """The mean changes of the aligned arrays, and where any of them was recording."""
        total, arrays = np.zeros(count), np.zeros(count)
        starts_s, ends_s = self._spans_s.T
        for index in np.flatnonzero((ends_s > first_s) & (starts_s < first_s + count * HOP_S)):
            at = round((starts_s[index] - first_s) / HOP_S)
            part = self.changes(self._chunks[index])[max(-at, 0) : count - at]
            total[max(at, 0) :][: len(part)] += part
            arrays[max(at, 0) :][: len(part)] += 1
        return total / arrays.clip(1), arrays.clip(0, 1)
