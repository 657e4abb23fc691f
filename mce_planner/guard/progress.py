"""Checks that the odometry answers the commands, and in time."""

import numpy as np

from audition_core.clocks import LONGEST_DELAY_S
from audition_core.geometry import to_local, wrap
from audition_core.typing import Array

_STALL_S = 2.8  # With the tick and the odometry's delay, the base stands within 3 s.
_LEAST_SHARE = 0.2
_LEAST_MADE_M = 0.005
_LEAST_ASKED_M = 0.05  # Less than this is lost in a base's dead band.
SLOWEST_ANSWER_S = 0.6  # Of a base to a command.
_VISIBLE = np.array([0.003, 0.02])  # In odometry: metres and radians.


class Progress:
    """Compares each wheel's travel with what was asked of it, since it last kept up."""

    def __init__(self, wheel_separation_m: float) -> None:
        self._wheels = np.array([[1, -wheel_separation_m / 2], [1, wheel_separation_m / 2]])
        self._sums = np.zeros((4, 2))
        self._pose: Array | None = None

    def stalled(self, elapsed_s: float, twist: Array, pose: Array, room_m: float) -> bool:
        """Take one tick, in which `twist` was commanded and which ended at `pose`.

        About one stuck wheel the base swings off its path, for which it has only `room_m`.
        """
        last, self._pose = self._pose, pose
        if last is None or not twist.any():
            return False
        asks_m = self._wheels @ twist * elapsed_s
        steps_m = self._wheels @ [to_local(last, pose[:2])[0], wrap(pose[2] - last[2])]
        waiting = (self._sums[1] > 0) | (asks_m != 0)
        self._sums += [elapsed_s * waiting, abs(asks_m), np.sign(asks_m) * steps_m, abs(steps_m)]
        driving_s, asked_m, made_m, moved_m = self._sums
        behind = made_m < np.maximum(_LEAST_SHARE * asked_m, _LEAST_MADE_M)
        self._sums *= behind
        # A wheel that only lags still turns, if the wrong way.
        still = (moved_m < _LEAST_SHARE * asked_m) & (asked_m > max(room_m, 2 * _LEAST_MADE_M))
        swings = still.any() and not behind.all()
        stuck = (driving_s >= _STALL_S) & (asked_m > _LEAST_ASKED_M)
        return bool(swings or stuck.any())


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
    def doubt_s(self) -> float:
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
        if twist.any():
            self._busy_s = time_s
        if self._asked is not None and self._asked_s is None:
            self._asked += twist * elapsed_s
            self._asked_s = time_s if (np.abs(self._asked) >= _VISIBLE).any() else None

    def note_pose(self, time_s: float, pose: Array, behind_s: float) -> None:
        """A pose has arrived, stamped by a clock that seems `behind_s` slower than ours."""
        self._behind_s = behind_s if 0 < behind_s < LONGEST_DELAY_S else 0.0
        step = np.array([np.hypot(*(pose - self._pose)[:2]), wrap(pose - self._pose)[2]])
        if (np.abs(step) < _VISIBLE).all():
            return
        if self._asked is not None and self._asked.any():
            waited_s = 0.0 if self._asked_s is None else time_s - self._asked_s
            late = waited_s > 0.9 * self._behind_s > SLOWEST_ANSWER_S
            self._late_answers = (self._late_answers + 1) * late
            self._judged_s = self._behind_s
        self._pose, self._busy_s, self._asked = pose, time_s, None
