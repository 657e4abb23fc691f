"""What a source's filter has been given of each frame, so that hindsight can correct it."""

import numpy as np

from audition_core.typing import Array
from localizer.filter.source_filter import SourceFilter
from localizer.tracking.association.frames import Frames

_REVISED, _LEAST_WEIGHT = 0.25, 8.0  # Of a stretch's weight, and on top of that.


class Ledger:
    """A frame that was withheld, as while the source walked, stays so."""

    def __init__(self, frames: Frames, still: SourceFilter) -> None:
        self._frames, self._filter = frames, still
        self._given: Array = np.full(len(frames), np.nan)

    def extend(self, dropped: int, count: int) -> None:
        """There are `count` new frames, for which the first `dropped` have made way."""
        self._given = np.append(self._given[dropped:], np.full(count, np.nan))

    def enter(self, shares: Array) -> None:
        """The filter gets these `shares` (n,) of the newest frames."""
        self._given[-len(shares) :] = shares

    def release(self) -> None:
        """The next `revise` may give it what has been withheld since it last heard anything."""
        unheard = self._frames.times_s > self._filter.keyframes[-1].time_s
        self._given[unheard] = np.nan_to_num(self._given[unheard])

    def restart(self, shares: Array, since_s: float, first: int = 0) -> None:
        """Give it only its `shares` (frames,) after `since_s`, and from frame `first` on."""
        since = self._frames.times_s > since_s
        since[:first] = False
        if observations := self._frames.observations(shares * since):
            self._filter.restart(observations)
            self._given = np.where(since, shares, np.nan)

    def revise(self, shares: Array, most: int | None = None) -> None:
        """Give anew the stretches, up to `most`, that these `shares` (frames,) change enough."""
        frames, ends_s = self._frames, self._filter.ends_s
        stretch = np.searchsorted(ends_s, frames.times_s)
        shares = np.where(np.isnan(self._given), 0, shares)
        changes, weights = (
            np.bincount(stretch, frames.weights * each, len(ends_s))
            for each in (np.abs(shares - np.nan_to_num(self._given)), shares)
        )
        # A stretch that began before the kept frames cannot be made again.
        changes[: stretch[0] + (self._filter.keyframes[0].began_s < frames.times_s[0])] = 0
        worst = np.argsort(-changes)[:most]
        for index in np.sort(worst[(changes > _REVISED * weights + _LEAST_WEIGHT)[worst]])[::-1]:
            mine = (stretch == index) & ~np.isnan(self._given)
            self._filter.revise(index, frames.observations(shares * mine), frames.steady)
            self._given[mine] = shares[mine]
