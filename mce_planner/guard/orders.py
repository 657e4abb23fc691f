"""Whether the user wants the base to move."""

import numpy as np

from audition_core.typing import Array
from mce_planner.guard.state import Kind

_STREAM_S = 2.5  # Goals that follow each other this closely come from a program.
_REPEAT_S = 15.0
_SAME_PLACE_M = 0.15
_REPEATED = "; a goal that is only repeated does not restart it, but `start` or a new goal does"


class GoalStream:
    """Tells a new goal from one of a stream, such as `ros2 topic pub` sends."""

    def __init__(self) -> None:
        self._time_s = -np.inf
        self._place_m: Array = np.full(2, np.inf)

    def continues(self, time_s: float, place_m: Array) -> bool:
        """Take a goal, and say whether it only goes on from the last one."""
        same = np.linalg.norm(place_m - self._place_m) < _SAME_PLACE_M
        elapsed_s, self._time_s, self._place_m = time_s - self._time_s, time_s, place_m
        return elapsed_s < (_REPEAT_S if same else _STREAM_S)


class Order:
    """An order is `live` from `start` or a goal until anything ends it. It never revives."""

    def __init__(self) -> None:
        self.number, self.kind, self.live = 0, Kind.SEARCH, False
        self.why_idle = "waiting for `start` or a goal"
        self.stopped = False
        self._interrupted = False  # Since the last order that was accepted.
        self._goals = GoalStream()

    def start(self, kind: Kind, problem: str | None) -> str | None:
        """Begin, or say why not. An order that cannot be followed now is not kept."""
        self.stopped = self.stopped and problem is not None
        return self._begin(kind, problem)

    def goal(self, time_s: float, place_m: Array, problem: str | None) -> str | None:
        """Like `start`, except that it undoes no `stop`, and a repeat undoes no other end."""
        repeat = self._goals.continues(time_s, place_m)
        if self.stopped:
            self.number += not repeat
            return self.why_idle
        if repeat and self.live:  # A hiccup must not end an order just because it is repeated.
            self.number += self.kind is not Kind.GOAL
            self.kind = Kind.GOAL
            return None
        if repeat and self._interrupted:
            self.why_idle = self.why_idle.removesuffix(_REPEATED) + _REPEATED
            return self.why_idle
        return self._begin(Kind.GOAL, problem)

    def stop(self) -> None:
        """Stand still until `start`."""
        self.live, self.stopped, self.why_idle = False, True, "stopped; waiting for `start`"

    def end(self, reason: str) -> None:
        """Stand still until `start` or a new goal."""
        self._interrupted = True
        if self.live:
            self.live, self.why_idle = False, reason

    def _begin(self, kind: Kind, problem: str | None) -> str | None:
        self.number, self.kind = self.number + 1, kind
        if not problem:
            self.live, self._interrupted = True, False
        elif not self.stopped:
            self._interrupted |= self.live
            self.live, self.why_idle = False, f"did not start: {problem}"
        return problem
