"""A simulated differential-drive base with odometry."""

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.typing import Array
from sim_bridge.world.odometry import Odometer
from sim_bridge.world.plan import Plan


class Base:
    """`pose` is true, in the plan's frame. `odometry` starts at zero, as a real base's does.

    `bumps` counts the steps in which something stopped it.
    """

    def __init__(self, drive: DriveSettings, plan: Plan, start: Array, odometer: Odometer) -> None:
        self._drive, self._plan, self._odometer = drive, plan, odometer
        self.pose = start
        self.odometry: Array = np.zeros(3)
        self.twist: Array = np.zeros(2)
        self.odometry_twist: Array = np.zeros(2)
        self.bumps = 0

    def drive(self, command: Array, times_s: Array) -> Array:
        """Follow `command` up to the last of `times_s`, and return the true poses at them.

        A wall or furniture stops the base, which can still turn.
        """
        duration_s = times_s[-1]
        wheels = self._drive.limited(command) if np.isfinite(command).all() else np.zeros(2)
        twist = self._odometer.on_the_floor(wheels, duration_s)
        if twist[0] and self._blocked(advance(self.pose, twist, duration_s)):
            wheels, twist = wheels * [0, 1], twist * [0, 1]
            self.bumps += 1
        self.twist, self.odometry_twist = twist, self._odometer.measure(wheels, twist, duration_s)
        path = advance(self.pose, twist, times_s)
        self.pose = path[-1]
        self.odometry = advance(self.odometry, self.odometry_twist, duration_s)
        return path

    def _blocked(self, end: Array) -> bool:
        before_m, after_m = self._plan.clearance_m(np.array([self.pose[:2], end[:2]]))
        return bool(after_m < min(before_m, self._drive.footprint_radius_m))
