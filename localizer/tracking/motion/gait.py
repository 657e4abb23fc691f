"""Tests whether a source walks, and when it has stopped.

A walker's filter must foresee the frames better than a still source explains them with hindsight.
Legs that move along the bearing tell much sooner.
"""

import numpy as np
from scipy.special import expit

from audition_core.typing import Array
from localizer.tracking.motion.walker import Walker

_WINDOW_S = 30.0
_LAST_CHUNKS = 3
# Log odds of the walker over the best still source.
_WALKS, _GOES_ON, _HAS_STOPPED, _WITH_LEGS = 3.5, -1.0, -7.0, -4.0
_BRISK, _HAS_STOPPED_DRIFTING = 4.0, -30.0
_UNSEEN = 7.0  # Against a walk whose legs a lidar has not seen.
_HEARD = 3.0
_ECHO_COSTS = (30.0, 4.0)  # Of a change of path: in the open, and among walls or other sources.
_SHORTEST_STOP_S = 3.0
_ON_LEGS = 0.6
_DOUBT = 1.5


class Gait:
    """`walking` is the verdict, and `doubt` the chance that a source which seems still is not.

    If it has walked, it cannot have stood for longer than `since_s`. `began_s` is when it set off.
    """

    def __init__(self) -> None:
        self.walking = False
        self.doubt = 0.0
        self.since_s = self.began_s = -np.inf
        self.stands_in_view = False
        self._brisk = self._seen = False

    def judge(
        self,
        times_s: Array,
        still: Array,
        walking: Array,
        switch_costs: Array,
        walker: Walker,
        *,
        strain: float,
        placed: bool,
        crowded: bool,
    ) -> None:
        """From gains by chunk: of `still` sources (chunks, n), and of the `walking` one (chunks,).

        The chunks end at `times_s`.
        """
        now_s = times_s[-1]
        first_s = max(now_s - _WINDOW_S, -np.inf if self.walking else self.since_s)
        count = int(np.sum(times_s > first_s))
        still, walked = still[::-1][:count], np.cumsum(walking[::-1][:count])
        leads = walked - np.cumsum(still, axis=0).max(axis=1)  # Over ever more chunks, from now.
        last = min(_LAST_CHUNKS, count) - 1
        self._seen |= self.walking and walker.on_legs > _ON_LEGS
        self._brisk |= leads[last] > _BRISK or self._seen
        if self.walking:
            self._go_on(times_s, leads, leads[last], walker)
            return
        costs = np.roll(switch_costs[::-1], 1)[:count] + _ECHO_COSTS[crowded]
        best, over = np.zeros(still.shape[1]), np.empty(count)
        for index, (heard, cost) in enumerate(zip(still, costs, strict=True)):
            best = np.maximum(best, best.max() - cost) + heard
            over[index] = walked[index] - best.max() + strain * min(index / 8, 1) ** 2
        # Someone may walk past a source whose place is known.
        with_legs = walker.on_legs > _ON_LEGS and leads[last] > (1.0 if placed else _WITH_LEGS)
        over -= _UNSEEN * walker.is_watched
        if over.max() > _WALKS or (with_legs and walked[last] > _HEARD):
            self.walking, self.since_s, self.stands_in_view = True, now_s - 1, False
            self.began_s = times_s[::-1][max(int(over.argmax()), last)] - 2
        elif self.since_s > -np.inf and not self.stands_in_view:
            self.doubt = float(
                expit((max(leads[-1], over.max() - 12) - self._has_stopped) / _DOUBT)
            )
        else:
            self.doubt = float(expit((over.max() - _WALKS) / _DOUBT * 2))

    def revoke(self, since_s: float) -> bool:
        """Take back a walk that a source which began at `since_s` explains; say if so."""
        if self._seen or -np.inf < self.began_s < since_s - _WINDOW_S / 2:
            return False
        self.walking, self.doubt, self.since_s, self.began_s = False, 0.0, -np.inf, -np.inf
        return True

    @property
    def _has_stopped(self) -> float:
        """A slow drift looks like a still source elsewhere for a long time."""
        return _HAS_STOPPED if self._brisk else _HAS_STOPPED_DRIFTING

    def _go_on(self, times_s: Array, leads: Array, last: float, walker: Walker) -> None:
        now_s = times_s[-1]
        if walker.on_legs > _ON_LEGS - 0.1 or last > _GOES_ON:
            self.since_s = now_s - 1
        lead = leads[min(int(np.sum(times_s > self.since_s)), len(leads)) - 1]
        if lead > -_GOES_ON:
            self.since_s = (self.since_s + now_s) / 2
        in_view = walker.on_still_legs > _ON_LEGS and walker.on_legs < 0.1
        if now_s - self.since_s > _SHORTEST_STOP_S and (in_view or lead < self._has_stopped):
            self.walking, self.stands_in_view, self.doubt = False, in_view, 0.5 * (not in_view)
