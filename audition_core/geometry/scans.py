"""Planar lidar scans: what each beam says, and when it was measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.geometry import to_world
from audition_core.runtime.clocks import AGREE_S, LONGEST_DELAY_S, Latency
from audition_core.settings import Settings, setting
from audition_core.typing import Array

_LONGEST_SWEEP_S = 0.5


@dataclass(frozen=True)
class LidarSettings(Settings):
    """The lidar. Its mount is used where TF does not give it."""

    drive_without_lidar: bool = setting(False, "Drive with no scans, blind to every obstacle.")
    lidar_x_m: float = setting(0.0, "How far the lidar is ahead of the axle.", "m", (-1, 1))
    lidar_yaw_deg: float = setting(0.0, "How far it is turned to the left.", "deg", (-360, 360))
    lidar_blind_m: float = setting(
        0.0,
        "Returns this near the axle are the robot's own, such as the head's mast.",
        "m",
        (0, 0.5),
    )
    lidar_clockwise: bool = setting(
        False, "It spins clockwise, so that a scan's first range is the last to be measured."
    )

    @property
    def mount(self) -> Array:
        """The lidar's pose in the base's frame."""
        return np.array([self.lidar_x_m, 0.0, np.radians(self.lidar_yaw_deg)])


@dataclass(frozen=True)
class Scan:
    """One sweep of a lidar at `origin_m` (2,), in the base's frame. The arrays are (beams,).

    A range is infinite where the beam had no return, and NaN where it hit the robot itself.
    `ages_s` tells how long before the sweep's end each beam was measured.
    """

    origin_m: Array
    angles: Array
    ranges_m: Array
    ages_s: Array
    max_range_m: float

    @classmethod
    def of(
        cls, message: Any, settings: LidarSettings, mount: Array, upside_down: bool = False
    ) -> "Scan":
        """From a sensor_msgs/LaserScan, and the lidar's pose in the base's frame."""
        ranges_m, count = np.array(message.ranges, float), len(message.ranges)
        geometry = message.angle_min, message.angle_increment, message.time_increment
        if not (count and all(abs(number) < 100 for number in geometry)):
            raise MalformedMessageError("the scan has no beams, or no angles and times for them")
        angles = message.angle_min + message.angle_increment * np.arange(count)
        angles = mount[2] + (-angles if upside_down else angles)

        least_m = message.range_min if 0.01 < message.range_min < 10 else 0.01
        most_m = message.range_max if least_m < message.range_max < 1000 else 1000.0
        # By REP 117, minus infinity is something too near to measure. For no return, drivers
        # give 0, infinity, NaN or a range out of bounds.
        ranges_m[np.isneginf(ranges_m)] = least_m
        returned = (ranges_m >= least_m) & (ranges_m < most_m)
        if settings.lidar_blind_m:
            points_m = mount[:2] + scan_points(angles, np.where(returned, ranges_m, 0))
            own = returned & (np.linalg.norm(points_m, axis=1) <= settings.lidar_blind_m)
            ranges_m[own] = np.nan
        ranges_m[~returned] = np.inf

        rising = message.angle_increment > 0
        newest_first = message.time_increment < 0 or (settings.lidar_clockwise and rising)
        ages_s = min(abs(message.time_increment), _LONGEST_SWEEP_S / count) * np.arange(count)
        return cls(mount[:2], angles, ranges_m, ages_s if newest_first else ages_s[::-1], most_m)

    @property
    def duration_s(self) -> float:
        """From the first beam to the last."""
        return float(self.ages_s.max())

    @cached_property
    def returned(self) -> Array:
        """Which beams hit something other than the robot."""
        return np.isfinite(self.ranges_m)

    def points_m(self, poses: Array) -> Array:
        """The returns (n, 2), de-skewed by the base's pose (beams, 3) at each beam."""
        return to_world(poses[self.returned], self._local_m)

    @cached_property
    def _local_m(self) -> Array:
        return self.origin_m + scan_points(self.angles[self.returned], self.ranges_m[self.returned])


class ScanClock:
    """Tells how old a scan is on arrival, whichever clock its lidar stamps by.

    One stream of stamps cannot tell a slow clock from a late message. So a stamp that is up to
    `LONGEST_DELAY_S` behind both this machine's clock and the base's is taken to be late.
    """

    def __init__(self) -> None:
        self._latency = Latency()

    def age_s(
        self, stamp_s: float, duration_s: float, steady_s: float, clocks_s: tuple[float, ...]
    ) -> float:
        """How long ago the sweep ended. `clocks_s` are this machine's time, and the base's."""
        delays_s = [
            clock_s - stamp_s
            for clock_s in clocks_s
            if -AGREE_S < clock_s - stamp_s < LONGEST_DELAY_S
        ]
        if not delays_s:
            return self._latency.update(stamp_s, steady_s, clocks_s[0])
        # LaserScan asks for the time of the first beam, but the TurtleBots' drivers stamp the
        # last. No scan arrives before its sweep is over, which gives them away.
        delay_s = min(delays_s)
        return max(delay_s if delay_s < 0.75 * duration_s else delay_s - duration_s, 0.0)


def scan_points(angles: Array, ranges_m: Array) -> Array:
    """The returns (n, 2) in the lidar's frame, of beams (n,) that have all hit something."""
    return ranges_m[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
