"""Turns the planner's destinations into goals for another navigator, such as Nav2; no ROS."""

import numpy as np

from audition_core.geometry import wrap
from audition_core.typing import Array

_PERIOD_S = 1.0  # Nav2 plans anew once a second.
_MOVED_M, _TURNED_RAD = 0.15, 0.25
_LEG_S = 15.0  # A place to listen from is given up after this.
_MOST_SETBACKS = 3


class Waypoints:
    """`goal` is the pose (3,) that the navigator should now drive to; each new one is a new array.

    `settled` says that it has reached the last one, and `failure` why the order must end.
    """

    def __init__(self) -> None:
        self.goal: Array | None = None
        self.settled = self.begun = False
        self.failure = ""
        self.shunned_m: list[Array] = []
        """Where it would not or could not go."""
        self._sent_s = self._now_s = -np.inf
        self._roaming = False
        self._reached: Array | None = None
        self._setbacks = 0

    def want(self, time_s: float, pose: Array | None, roaming: bool) -> None:
        """Take the destination, or none to stand. One for `roaming` is kept until it is reached."""
        self._now_s = time_s
        if pose is None or self.failure:
            self.goal = None
            return
        if time_s - self._sent_s < _PERIOD_S:
            return
        if self.goal is not None:
            on_a_leg = roaming and self._roaming and time_s - self._sent_s < _LEG_S
            if on_a_leg or _is_same(pose, self.goal):
                return
        elif not roaming and self._reached is not None and _is_same(pose, self._reached):
            self._set_back("Nav2 stops too far from its goal; tighten its goal checker")
        if not self.failure:
            self.goal, self._sent_s, self._roaming = pose.copy(), time_s, roaming
            self.settled, self.begun = False, True

    def succeeded(self) -> None:
        """The navigator has reached `goal`."""
        if self.goal is None:
            return
        if self._roaming or self._reached is None or not _is_same(self.goal, self._reached):
            self._setbacks = 0
        self._reached, self.goal, self.settled = self.goal, None, not self._roaming

    def failed(self, reason: str) -> None:
        """It has refused `goal` or given it up, so another place is tried."""
        if self.goal is not None:
            self.shunned_m = [*self.shunned_m[-9:], self.goal[:2]]
            self._sent_s = self._now_s  # The planner needs a period to find one.
            self._set_back(reason)

    def end(self, reason: str) -> None:
        """Try no more."""
        self.goal, self.failure = None, self.failure or reason

    def _set_back(self, reason: str) -> None:
        self.goal, self._setbacks = None, self._setbacks + 1
        if self._setbacks >= _MOST_SETBACKS:
            self.end(reason)


def _is_same(first: Array, second: Array) -> bool:
    step = first - second
    return bool(np.hypot(*step[:2]) < _MOVED_M and abs(wrap(step[2])) < _TURNED_RAD)
