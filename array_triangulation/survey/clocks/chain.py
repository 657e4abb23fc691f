"""A clock's course: it drifts steadily, and now and then it is set."""

from dataclasses import dataclass

import numpy as np

from audition_core.typing import Array

HOUR_S = 3600.0
DRIFT = 2e-4  # The most: several times a cheap crystal's.
ROUNDING_S = 2.5
"""How far the times in two files' names may be off against each other."""
_CRYSTAL, _WANDER = 6e-5, 1.5e-5  # The drift of a cheap one, and how the weather changes it.
_GAPS = 3  # Of an hour or more, which show the drift.
_STEP_COST, _MOST_COST = 0.1, 1.2  # For each e-fold of a step; one song's match gains about 0.4.
_LOOK_BACK = 200  # Matches.


@dataclass(frozen=True)
class Step:
    """A clock went ahead `by_s` between its sounds at `since_s` and `at_s`, in the site's time.

    `since_s` is minus infinity for one that was an hour or more off from the beginning.
    """

    since_s: float
    at_s: float
    by_s: float


@dataclass(frozen=True)
class Chain:
    """Some `chunks` (n,) by their index, when they begin by their own clock, and their offsets."""

    chunks: Array
    times_s: Array
    offsets_s: Array
    max_offset_s: float

    def __len__(self) -> int:
        return len(self.chunks)

    def best(self, gains: Array) -> "Chain":
        """Of rival matches in order of time, those with the most gain less their steps' costs."""
        return self._best(gains, self._best(gains, None).drift())

    def drift(self) -> float | None:
        """The offset's change in a second, if enough pauses show it."""
        gaps_s = np.diff(self.times_s)
        slopes = np.diff(self.offsets_s)[gaps_s > HOUR_S] / gaps_s[gaps_s > HOUR_S]
        return float(np.median(slopes)) if len(slopes) >= _GAPS else None

    def jumps_s(self) -> Array:
        """From each offset to the next (n - 1,), or 0 where drift and rounding explain it."""
        return _jumps_s(np.diff(self.offsets_s), np.diff(self.times_s), self.drift())

    def steps(self) -> list[Step]:
        """In the order in which they happened."""
        order = np.argsort(self.times_s + self.offsets_s)
        offsets_s, times_s = self.offsets_s[order], (self.times_s + self.offsets_s)[order]
        jumps_s = _jumps_s(np.diff(offsets_s), np.diff(times_s), self.drift())
        first_s = offsets_s[0] * (abs(offsets_s[0]) > self.max_offset_s + ROUNDING_S)
        steps = zip([-np.inf, *times_s[:-1]], times_s, [first_s, *jumps_s], strict=True)
        return [Step(float(a), float(b), -float(jump_s)) for a, b, jump_s in steps if jump_s]

    def _best(self, gains: Array, drift: float | None) -> "Chain":
        far = np.abs(self.offsets_s) > self.max_offset_s
        totals = gains - far * _costs(self.offsets_s)
        before = np.full(len(self), -1)
        for index, end in enumerate(np.searchsorted(self.chunks, self.chunks).tolist()):
            if end:
                own = np.r_[max(end - _LOOK_BACK, 0) : end, totals[:end].argmax()]
                changes_s = self.offsets_s[index] - self.offsets_s[own]
                jumps_s = _jumps_s(changes_s, self.times_s[index] - self.times_s[own], drift)
                joined = totals[own] + gains[index] - _costs(jumps_s)
                if joined.max() > totals[index]:
                    totals[index], before[index] = joined.max(), own[joined.argmax()]
        kept = [int(totals.argmax())] if totals.max(initial=0) > 0 else []
        while kept and before[kept[-1]] >= 0:
            kept.append(before[kept[-1]])
        chunks, times_s, offsets_s = (
            values[kept[::-1]] for values in (self.chunks, self.times_s, self.offsets_s)
        )
        return Chain(chunks, times_s, offsets_s, self.max_offset_s)


def _jumps_s(changes_s: Array, gaps_s: Array, drift: float | None) -> Array:
    jumps_s = changes_s - (drift or 0) * gaps_s
    slack_s = ROUNDING_S + (_CRYSTAL if drift is None else _WANDER) * gaps_s
    return jumps_s * (np.abs(jumps_s) > slack_s)


def _costs(jumps_s: Array) -> Array:
    """The larger a step, the more chance matches it has to choose from. An hour's is common."""
    sizes_s = np.minimum(np.abs(jumps_s), np.abs(np.abs(jumps_s) - HOUR_S) + ROUNDING_S)
    return np.minimum(_STEP_COST * np.log1p(sizes_s), _MOST_COST)
