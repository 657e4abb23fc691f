"""Tests whether a source walks, and when it has stopped.

A walker's filter must foresee the frames better than a still source explains them with hindsight.
Legs that move along the bearing tell much sooner.
"""

from itertools import accumulate
from operator import mul

import numpy as np
from scipy.special import expit

from audition_core.typing import Array
from localizer.tracking.motion.walker import Walker

_WINDOW_S = 30.0
_LAST_CHUNKS = 3
# Log odds of the walker over the best still source.
_WALKS, _NEVER_WALKED, _WITH_LEGS = 3.5, -10.0, -4.0
_AS_LIKELY = 3.0  # A walk is dated as late as it can be for this loss.
_UNSEEN = 7.0  # Against a walk whose legs a lidar has not seen.
_CROWDED = 7.0  # Against one among walls or other sources, whose sounds can pass for a walk.
_SEARCHED = 0.98  # The few places that are tried reach only this share of a placed source's gain.
_HEARD, _SECOND_SOURCE = 3.0, 16.0
_ELSEWHERE = 4.0  # Against a still sound's change of place: another path, or another's turn.
_DOUBT, _DOUBT_IF_PLACED = (2.5, 1.2), (3.5, 0.75)  # Where it is even, and how fast it rises.
_STOPPED, _SHORTEST_STOP_S = 0.6, (5.0, 3.0)  # By ear, and with a lidar.
_LINGERS, _LINGERS_S = 0.3, 6.0  # By ear alone, a slow walk is easily taken for its end.
_ON_LEGS = 0.6
_ANOTHERS = 2.5  # A fit.


class Gait:
    """`fits` (frames,) are the walker's. If it has walked, it set off at `began_s`, and has stood
    since `since_s` at most.
    """

    def __init__(self, walker: Walker, frames: int) -> None:
        self.walker = walker
        self.fits: Array = np.ones(frames, np.float32)
        self._setting_off = 0.0
        self.since_s = self.began_s = -np.inf
        self._seen, self._walked_s = False, -np.inf
        self._newest: Array = np.zeros((0, 0))

    @property
    def walking(self) -> bool:
        """The verdict."""
        return self.walker.under_way

    @property
    def doubt(self) -> float:
        """The chance that a source which seems still has set off, or has not stopped."""
        walker = self.walker
        lingering = _LINGERS * np.exp((self._walked_s - walker.time_s) / _LINGERS_S)
        return max(self._setting_off, float(lingering) * (not walker.is_watched))

    def foresee(self, dropped: int, fits: Array) -> None:
        """Take the `fits` (n, particles) of new frames, for which `dropped` have made way.

        Each is foreseen from all those before it.
        """
        self._newest = fits
        joint = np.array(
            [each.sum() for each in accumulate(fits, mul, initial=self.walker.weights)]
        )
        self.fits = np.append(self.fits[dropped:], (joint[1:] / joint[:-1]).astype(np.float32))

    def hear(self, weights: Array, rest: Array, otherwise: Array) -> None:
        """Give the walker those frames, but for another source's, which fit as `otherwise` (n,).

        The source has `weights` (n,) in the mixture, to which the others add `rest` (n,).
        """
        free = rest <= _ANOTHERS * (1 - weights) + 1e-6
        self.walker.reweight(np.prod((rest[:, None] + weights[:, None] * self._newest)[free], 0))
        self.fits[-len(free) :] = np.where(free, self.fits[-len(free) :], otherwise)

    def counts(self, times_s: Array) -> Array:
        """Which of the chunks that end at `times_s` `sets_off` goes by."""
        return times_s > max(times_s[-1] - _WINDOW_S, self.since_s)

    def sets_off(
        self,
        times_s: Array,
        still: Array,
        walking: Array,
        switch_costs: Array,
        *,
        strain: float,
        placed: bool,
        crowded: bool,
    ) -> bool:
        """From gains by chunk: of `still` sources (chunks, n), and of the `walking` one (chunks,).

        The chunks end at `times_s`.
        """
        now_s, walker = times_s[-1], self.walker
        count = int(self.counts(times_s).sum())
        still, walked = still[::-1][:count], np.cumsum(walking[::-1][:count])
        walked *= _SEARCHED if placed else 1
        last = min(_LAST_CHUNKS, count) - 1
        lead = walked[last] - still[: last + 1].sum(axis=0).max()
        costs = np.roll(switch_costs[::-1], 1)[:count] + _ELSEWHERE
        best, over = np.zeros(still.shape[1]), np.empty(count)  # Over ever more chunks, from now.
        for index, (heard, cost) in enumerate(zip(still, costs, strict=True)):
            best = np.maximum(best, best.max() - cost) + heard
            over[index] = walked[index] - best.max() + strain * min(index / 8, 1) ** 2
        # Someone may walk past a source whose place is known.
        with_legs = walker.on_legs > _ON_LEGS and lead > (1.0 if placed else _WITH_LEGS)
        over -= max(_UNSEEN * walker.is_watched, _CROWDED * crowded)
        even, width = _DOUBT_IF_PLACED if placed else _DOUBT
        self._setting_off = float(expit((over.max() - even) / width))
        if over.max() > _WALKS or (with_legs and walked[last] > _HEARD):
            walker.under_way, self.since_s = True, now_s - 1
            shortest = int(np.argmax(over > over.max() - _AS_LIKELY))
            self.began_s = times_s[::-1][max(shortest, last)] - 2
        return self.walking

    def never_walked(self, times_s: Array, still: Array, walking: Array) -> bool:
        """From the same gains: whether it has stood all along, or is two who take turns."""
        still, walked = still[times_s > self.began_s], walking[times_s > self.began_s].sum()
        best = still[:, [still.sum(axis=0).argmax()]]
        in_turns = np.maximum(still, best).sum(axis=0).max() - _SECOND_SOURCE
        recent = times_s[-1] - self.began_s < _WINDOW_S
        return bool(recent and walked - max(best.sum(), in_turns) < _NEVER_WALKED)

    def stops(self) -> bool:
        """Whether the walker has stood for a while."""
        walker = self.walker
        self._walked_s = walker.time_s
        self._seen |= walker.on_legs > _ON_LEGS
        self.since_s = min(walker.stopped_by_s(_STOPPED), walker.time_s - 1)
        return walker.time_s - self.since_s > _SHORTEST_STOP_S[walker.is_watched]

    def stand(self) -> None:
        """Take it to stand. The walker lives on, as the chance that it does not."""
        self.walker.walk_on()
        self._setting_off = 0.0

    def revoke(self, since_s: float) -> bool:
        """Take back a walk that something which began at `since_s` explains; say if so."""
        if self._seen or -np.inf < self.began_s < since_s - _WINDOW_S / 2:
            return False
        self._setting_off = 0.0
        self.since_s = self.began_s = self._walked_s = -np.inf
        return True
