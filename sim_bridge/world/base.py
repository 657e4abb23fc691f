"""A simulated differential-drive base with odometry."""

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.typing import Array
from sim_bridge.world.odometry import Odometer
from sim_bridge.world.plan import Plan
from sim_bridge.world.walker import LEG_RADIUS_M, NO_LEGS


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

    def drive(self, command: Array, times_s: Array, legs_m: Array = NO_LEGS) -> Array:
        """Follow `command` up to the last of `times_s`, and return the true poses at them.

        A wall, furniture or a leg at `legs_m` (n, 2) stops the base, which can still turn.
        """
        duration_s = times_s[-1]
        wheels = self._drive.limited(command) if np.isfinite(command).all() else np.zeros(2)
        twist = self._odometer.on_the_floor(wheels, duration_s)
        if twist[0] and self._blocked(advance(self.pose, twist, duration_s), legs_m):
            wheels, twist = wheels * [0, 1], twist * [0, 1]
            self.bumps += 1
        self.twist, self.odometry_twist = twist, self._odometer.measure(wheels, twist, duration_s)
        path = advance(self.pose, twist, times_s)
        self.pose = path[-1]
        self.odometry = advance(self.odometry, self.odometry_twist, duration_s)
        return path

    def _blocked(self, end: Array, legs_m: Array) -> bool:
        ends_m = np.array([self.pose[:2], end[:2]])
        to_legs_m = np.linalg.norm(ends_m[:, None] - legs_m, axis=-1).min(axis=1, initial=np.inf)
        before_m, after_m = np.minimum(self._plan.clearance_m(ends_m), to_legs_m - LEG_RADIUS_M)
        return bool(after_m < min(before_m, self._drive.footprint_radius_m))
