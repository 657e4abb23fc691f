"""Notices commands that move nothing."""

import numpy as np

from audition_core.arrays import Array
from audition_core.geometry import wrap

_WINDOW_S = 3.0
_LEAST_SHARE = 0.2
_METRES_PER_RAD = 0.15
_LEAST_ASKED_M = 0.05  # Less than this is lost in a base's dead band.


class Progress:
    """Compares the motion that was asked for with odometry's, over each few seconds of driving."""

    def __init__(self) -> None:
        self._driving_s = self._asked_m = self._made_m = 0.0
        self._pose: Array | None = None

    def stalled(self, elapsed_s: float, twist: Array, pose: Array) -> bool:
        """Take one tick, in which `twist` was commanded and which ended at `pose`."""
        last, self._pose = self._pose, pose
        if last is None or not twist.any():
            return False
        dx, dy, turn = pose - last
        self._driving_s += elapsed_s
        self._asked_m += (abs(twist[0]) + _METRES_PER_RAD * abs(twist[1])) * elapsed_s
        self._made_m += np.hypot(dx, dy) + _METRES_PER_RAD * abs(float(wrap(turn)))
        if self._driving_s < _WINDOW_S:
            return False
        stalled = self._asked_m > _LEAST_ASKED_M and self._made_m < _LEAST_SHARE * self._asked_m
        self._driving_s = self._asked_m = self._made_m = 0.0
        return bool(stalled)
