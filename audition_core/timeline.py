"""Tells a stray stamp from a clock that has been set, a bag that has looped, or a restart."""

import numpy as np

from audition_core.arrays import Array
from audition_core.clock_offset import STEPPED_BACK_S
from audition_core.geometry import wrap

_LONGEST_STEP_S = 5.0
_CONVINCING = 3  # Messages in a row.
_SHORTEST_RESTART_S = 1.0
_STILL_M = 0.03
_STILL_RAD = 0.05


class Timeline:
    """Believing one very late message would clear the belief, or shift the clock's offset."""

    def __init__(self) -> None:
        self._newest_s: float | None = None
        self._strays_s: set[float] = set()

    def admits(self, stamp_s: float) -> bool:
        """Whether a message is in step with the last one admitted, or with the strays since."""
        step_s = 0.0 if self._newest_s is None else stamp_s - self._newest_s
        if not -STEPPED_BACK_S <= step_s <= _LONGEST_STEP_S:
            if self._strays_s and stamp_s < max(self._strays_s):
                self._strays_s.clear()
            self._strays_s.add(stamp_s)
            if len(self._strays_s) < _CONVINCING:
                return False
        self._newest_s, self._strays_s = stamp_s, set()
        return True


def has_restarted(before: Array, after: Array, elapsed_s: float) -> bool:
    """Whether odometry fell silent at the pose `before`, and began again at its origin.

    The yaw may begin anywhere, since some bases take it from an IMU that ran on.
    """
    moved = np.hypot(*(after - before)[:2]) > _STILL_M
    turned_back = abs(wrap(after[2] - before[2])) > _STILL_RAD > abs(wrap(after[2]))
    at_origin = np.hypot(*after[:2]) < _STILL_M
    return bool(elapsed_s > _SHORTEST_RESTART_S and at_origin and (moved or turned_back))
