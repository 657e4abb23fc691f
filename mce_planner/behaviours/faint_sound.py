"""When to explore for a sound that is too faint to give a direction."""

from collections import deque
from dataclasses import replace

import numpy as np

from localizer.localizer import State
from mce_planner.target import Target

_DIES_AWAY_S = 1.0  # The motors' sound.
_STEPS, _LISTEN_S = 12, 8.0  # Of 100 ms: more than a knock, or than a belief takes to start.
_LEG_S = 20.0


class FaintSound:
    """Only what is heard at rest counts, so the robot's own noise cannot keep it going. It
    explores for a while, stops to listen, and goes on if the sound does.
    """

    def __init__(self) -> None:
        self._heard_s: deque[float] = deque(maxlen=_STEPS)
        self._until_s = -np.inf

    def heed(self, time_s: float, stood_s: float, target: Target) -> Target:
        """`target`; or in place of one that is silent and vague, one with no particles."""
        if target.state is not State.SILENT or target.is_placed:
            self._heard_s.clear()
            self._until_s = -np.inf
            return target
        if target.faint and stood_s > _DIES_AWAY_S:
            self._heard_s.append(time_s)
        if len(self._heard_s) == _STEPS and time_s - self._heard_s[0] < _LISTEN_S:
            self._heard_s.clear()
            self._until_s = time_s + _LEG_S
        if time_s > self._until_s + _LISTEN_S:
            return target
        state = State.SEARCHING if time_s < self._until_s else State.SILENT
        return replace(Target.of(None), state=state, others=target.others)
