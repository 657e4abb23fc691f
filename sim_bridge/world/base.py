"""A simulated differential-drive base with odometry."""

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.typing import Array
from sim_bridge.world.obstacles import NO_BOXES, clearance_m


class Base:
    """`pose` is true, in the room's frame. `odometry` starts at zero, as a real base's does."""

    def __init__(
        self,
        drive: DriveSettings,
        floor_m: Array,
        start: Array,
        drift: Array,
        boxes: Array = NO_BOXES,
    ) -> None:
        """`drift` (2,) is the share by which odometry overstates distance and rotation."""
        self._drive = drive
        self._floor_m = floor_m
        self._boxes = boxes
        self._scale = 1 + drift
        self.pose = start
        self.odometry: Array = np.zeros(3)
        self.twist: Array = np.zeros(2)
        self.bumps = 0

    @property
    def odometry_twist(self) -> Array:
        """The twist as the wheels measure it."""
        return self.twist * self._scale

    def drive(self, command: Array, times_s: Array) -> Array:
        """Follow `command` up to the last of `times_s`, and return the true poses at them.

        A wall or a box stops the base, which can still turn.
        """
        twist = self._drive.limited(command) if np.isfinite(command).all() else np.zeros(2)
        end = advance(self.pose, twist, times_s[-1])
        if self._clearance_m(end) < min(self._clearance_m(self.pose), 0):
            twist = twist * [0, 1]
            self.bumps += 1
        self.twist = twist
        path = advance(self.pose, twist, times_s)
        self.pose = path[-1]
        self.odometry = advance(self.odometry, self.odometry_twist, times_s[-1])
        return path

    def _clearance_m(self, pose: Array) -> float:
        nearest = clearance_m(pose[:2], self._floor_m, self._boxes)
        return float(nearest - self._drive.footprint_radius_m)
