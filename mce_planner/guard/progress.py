"""Checks that the odometry answers the commands, and in time."""

from math import cos, hypot, remainder, sin, tau

import numpy as np

from audition_core.runtime.clocks import LONGEST_DELAY_S
from audition_core.typing import Array

_STALL_S = 2.8  # With the tick and the odometry's delay, the base stands within 3 s.
_LEAST_SHARE = 0.2
_LEAST_MADE_M = 0.005
_LEAST_ASKED_M = 0.05  # Less than this is lost in a base's dead band.
SLOWEST_ANSWER_S = 0.6  # Of a base to a command.
_VISIBLE = 0.003, 0.02  # In odometry: metres and radians.


class _Wheel:
    """Its travel since it last kept up: asked for, made in that direction, and moved in either."""

    def __init__(self, right_m: float) -> None:
        self.right_m, self.is_behind = right_m, False
        self.driving_s = self.asked_m = self.made_m = self.moved_m = 0.0

    def add(self, elapsed_s: float, ask_m: float, step_m: float) -> None:
        self.driving_s += elapsed_s * bool(self.asked_m or ask_m)
        self.asked_m += abs(ask_m)
        self.made_m += step_m * ((ask_m > 0) - (ask_m < 0))
        self.moved_m += abs(step_m)
        self.is_behind = self.made_m < max(_LEAST_SHARE * self.asked_m, _LEAST_MADE_M)
        if not self.is_behind:
            self.driving_s = self.asked_m = self.made_m = self.moved_m = 0.0


class Progress:
    """Compares each wheel's travel with what was asked of it, since it last kept up."""

    def __init__(self, wheel_separation_m: float) -> None:
        self._wheels = _Wheel(-wheel_separation_m / 2), _Wheel(wheel_separation_m / 2)
        self._pose: Array | None = None

    def stalled(self, elapsed_s: float, twist: Array, pose: Array, room_m: float) -> bool:
        """Take one tick, in which `twist` was commanded and which ended at `pose`.

        About one stuck wheel the base swings off its path, for which it has only `room_m`.
        """
        last, self._pose, (speed, turn) = self._pose, pose, twist.tolist()
        if last is None or not (speed or turn):
            return False
        dx, dy, turned = (pose - last).tolist()
        ahead_m, turned = dx * cos(last[2]) + dy * sin(last[2]), remainder(turned, tau)
        for wheel in self._wheels:
            ask_m = (speed + turn * wheel.right_m) * elapsed_s
            wheel.add(elapsed_s, ask_m, ahead_m + turned * wheel.right_m)
        behind = [wheel for wheel in self._wheels if wheel.is_behind]
        # A wheel that only lags still turns, if the wrong way.
        swings = len(behind) == 1 and (
            behind[0].asked_m > max(room_m, 2 * _LEAST_MADE_M, behind[0].moved_m / _LEAST_SHARE)
        )
        return swings or any(w.driving_s >= _STALL_S and w.asked_m > _LEAST_ASKED_M for w in behind)


class OdometryDelay:
    """Tells late odometry from a slow clock, by how soon it shows a start from rest.

    Wheels that are held for a moment look the same, so it takes two late answers to settle it.
    """

    def __init__(self) -> None:
        self._behind_s = self._judged_s = 0.0
        self._late_answers = 0
        self._busy_s = -np.inf
        self._asked_s: float | None = None
        self._asked: Array | None = None  # Distance and turn, since a rest.
        self._pose: Array = np.zeros(3)

    @property
    def delay_s(self) -> float:
        """How late the odometry may be, as far as is known."""
        prompt = self._is_judged and not self._late_answers and self._behind_s > SLOWEST_ANSWER_S
        return 0.0 if prompt else self._behind_s

    @property
    def problem(self) -> str | None:
        """That it is late, if it is. After one late answer, a rest allows a second try."""
        if self._is_judged and self._late_answers > (0 if self._asked is None else 1):
            return f"no usable odometry: it arrives {self._judged_s:.1f} s late"
        return None

    @property
    def _is_judged(self) -> bool:
        return abs(self._behind_s - self._judged_s) < 0.3 * self._judged_s

    def note_command(self, time_s: float, elapsed_s: float, twist: Array) -> None:
        """The base is told to drive `twist`. The wait begins once that should be visible."""
        if time_s - self._busy_s > self._behind_s + SLOWEST_ANSWER_S:
            self._asked, self._asked_s = np.zeros(2), None
        if any(twist):
            self._busy_s = time_s
        if self._asked is not None and self._asked_s is None:
            self._asked += twist * elapsed_s
            self._asked_s = time_s if (np.abs(self._asked) >= _VISIBLE).any() else None

    def note_pose(self, time_s: float, pose: Array, behind_s: float) -> None:
        """A pose has arrived, stamped by a clock that seems `behind_s` slower than ours."""
        self._behind_s = behind_s if 0 < behind_s < LONGEST_DELAY_S else 0.0
        dx, dy, turned = (pose - self._pose).tolist()
        if hypot(dx, dy) < _VISIBLE[0] and abs(remainder(turned, tau)) < _VISIBLE[1]:
            return
        if self._asked is not None and any(self._asked):
            waited_s = 0.0 if self._asked_s is None else time_s - self._asked_s
            late = waited_s > 0.9 * self._behind_s > SLOWEST_ANSWER_S
            self._late_answers = (self._late_answers + 1) * late
            self._judged_s = self._behind_s
        self._pose, self._busy_s, self._asked = pose, time_s, None
