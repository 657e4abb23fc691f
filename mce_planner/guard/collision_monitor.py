"""Lets the base drive only over floor that the lidar has shown to be free."""

import numpy as np

from audition_core.drive import DriveSettings
from audition_core.geometry.scans import Scan
from audition_core.typing import Array
from mce_planner.guard.free_space import FreeSpace, Way
from mce_planner.guard.progress import SLOWEST_ANSWER_S
from mce_planner.guard.scan_matching import MotionCheck

_LEAST_GAP_M = 0.02
_REACTION_S = 0.3
_WAIT_S = 0.25  # For the next scan, before a look round.
_LOOK_RAD_S = 1.8  # At 5 Hz, less than the widest gap that is allowed from one scan to the next.
_BETWEEN_LOOKS_M = 0.05
_CREEP_S = 2.0
_SLOWEST_M_S = 0.02

_INSIDE = "the lidar sees something within the footprint; if it is the robot's, set lidar_blind_m"
_NOT_COVERED = "no usable scan: it does not cover the 170° ahead; check the mount and filters"
_NOTHING = "no usable scan: it has no return; the lidar is covered, or nothing is within its range"
_BLIND = "the lidar does not show that the way ahead is free; is a part of it covered?"


class CollisionMonitor:
    """Where the way is unseen it turns the base once, to try the leading beams on something.

    If that does not help, `blind` says so. Unless the lidar is `required`, only what it does see
    stops the base.
    """

    def __init__(self, drive: DriveSettings, required: bool) -> None:
        self._drive, self._required = drive, required
        self._motion = MotionCheck()
        self._space = FreeSpace()
        self._inside = False
        self.room_m = np.inf
        """From the base's rim to the nearest thing in any direction, at the last scan."""
        self.begin()

    def begin(self) -> None:
        """A new order may have a new look."""
        self.blind: str | None = None
        self._unseen_s = np.inf
        self._look: tuple[float, float] | None = None  # The yaw to reach, and the sign of the turn.
        self._looked_m: Array = np.full(2, np.inf)

    def forget(self) -> None:
        """The odometry's frame has changed."""
        self._space = FreeSpace()
        self._motion.skip()

    def check(self, time_s: float, scan: Scan, poses: Array) -> None:
        """Test a scan against the odometry's `poses` (beams, 3) at each beam."""
        if self._required:
            self._motion.see(time_s, scan, poses, scan.points_m(poses))

    def see(self, time_s: float, scan: Scan, poses: Array) -> None:
        """Take a scan, with the base's pose (beams, 3) at each beam."""
        points_m = scan.points_m(poses)
        if not self._motion.frozen:
            self._space.see(time_s, scan, poses, points_m)
        nearest_m = self._space.nearest_m(poses[scan.ages_s.argmin()])
        self.room_m = nearest_m - self._drive.footprint_radius_m
        distances_m = np.hypot(*(points_m - poses[scan.returned, :2]).T)
        self._inside = bool((distances_m < self._drive.footprint_radius_m).any())

    def fault(self, time_s: float) -> str | None:
        """What is wrong with the scans themselves."""
        return self._motion.problem(time_s, self.room_m)

    def problem(self, time_s: float) -> str | None:
        """Why the base may not even turn."""
        if self._required and not self._space.covers_ahead:
            return _NOT_COVERED
        if self._required and not (self._space.sees_ahead or self._space.sees_anything):
            return _NOTHING
        return self.fault(time_s) or (_INSIDE if self._inside else None)

    def steer(self, pose: Array, wanted: Array, delay_s: float) -> Array:
        """The twist to aim for, given that the odometry may be `delay_s` late."""
        if self._look and wanted.any() and (self._look[0] - pose[2]) * self._look[1] > 0:
            return self._drive.limited(np.array([0.0, self._look[1] * _LOOK_RAD_S]))
        self._look = None
        if (self._motion.confirmed or not self._required) and delay_s <= SLOWEST_ANSWER_S:
            return wanted
        # Whatever is near may really lie ahead, so the base must take longer to get that far than
        # it takes to find out.
        fastest_m_s = max(self.room_m / (_CREEP_S + 2 * delay_s), _SLOWEST_M_S)
        return wanted / max(wanted[0] / fastest_m_s, 1)

    def allows(self, time_s: float, pose: Array, twist: Array, age_s: float) -> bool:
        """Whether the base, which was at `pose` `age_s` ago, can drive `twist` and still stop."""
        stop_s = age_s + _REACTION_S + twist[0] / (2 * self._drive.max_acceleration_m_s2)
        way = self._space.way(pose, twist, stop_s, self._drive.footprint_radius_m + _LEAST_GAP_M)
        if not self._required:
            return way is not Way.BLOCKED
        self._unseen_s = min(self._unseen_s, time_s) if way is Way.UNSEEN else np.inf
        if time_s - self._unseen_s > _WAIT_S and not self._look:
            turn, self._unseen_s = self._space.look_rad(), np.inf
            if turn and np.linalg.norm(pose[:2] - self._looked_m) > _BETWEEN_LOOKS_M:
                self._look, self._looked_m = (pose[2] + turn, np.sign(turn)), pose[:2]
            else:
                self.blind = _BLIND
        return way is Way.CLEAR
