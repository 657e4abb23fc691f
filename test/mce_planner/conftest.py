"""A base among walls, with a spinning lidar and a guard, on simulated time.

The lidar and the walls share no code with the guard, nor with the project's simulator.
"""

from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from active_localization.configuration.profiles import PROFILES
from audition_core.drive import DriveSettings, advance
from audition_core.geometry.scans import LidarSettings, Scan, ScanClock
from mce_planner.guard.rules import Guard
from mce_planner.guard.settings import GuardSettings

TICK_S = 0.04
SWEEP_TICKS = 5


def box(x0, y0, x1, y1):
    """Four walls, each as its two ends in the complex plane."""
    corners = np.array([x0 + 1j * y0, x1 + 1j * y0, x1 + 1j * y1, x0 + 1j * y1])
    return np.stack([corners, np.roll(corners, 1)], axis=1)


class Bench:
    """The base keeps its last command. Its lidar spins clockwise, and is stamped as it finishes."""

    box = staticmethod(box)

    def __init__(self, profile="turtlebot3_waffle", walls=None, needs_lidar=True, **changes):
        values = PROFILES[profile] | changes
        self.drive, self.lidar = DriveSettings.pick(values), LidarSettings.pick(values)
        self.guard = Guard(GuardSettings.pick(values), self.drive, needs_lidar)
        self.walls = box(-1.5, -1.6, 3, 1.4) if walls is None else walls
        self.ticks, self.pose, self.odometry = 0, np.zeros(3), np.zeros(3)
        self.twist, self.wanted, self.goal_m = np.zeros(2), np.array([0.2, 0.0]), None
        self.grip = np.ones(2)  # Of the left and the right wheel.
        self.slipping, self.silent, self.spoil = False, set(), lambda message: None
        self.lidar_yaw, self.mirror = self.lidar.mount[2], 1
        self.beams, self.noise_m, self.no_return = 360, 0.0, 0.0
        self.scan_delay_s = self.odometry_delay_s = self.clock_behind_s = 0.0
        self.rng, self.least_gap_m = np.random.default_rng(0), np.inf
        self._path = deque([self.pose] * (SWEEP_TICKS + 1), maxlen=SWEEP_TICKS + 1)
        self._scans, self._poses, self._clock = deque(), deque(), ScanClock()
        self._last_sweep = None, None

    @property
    def now_s(self):
        return 100 + self.ticks * TICK_S

    def reason(self):
        return self.guard.reason(self.now_s)

    def gap_m(self, pose):
        """Between the base's rim and the nearest wall."""
        start, along = self.walls[:, 0], self.walls[:, 1] - self.walls[:, 0]
        offset = complex(*pose[:2]) - start
        nearest = np.clip((offset / along).real, 0, 1) * along
        return np.abs(offset - nearest).min() - self.drive.footprint_radius_m

    def started(self):
        self.run(0.4)
        assert self.guard.start(self.now_s) is None
        self.run(0.6)
        assert self.twist.any()
        return self

    def run(self, duration_s, without=()):
        """The commands that the base gets."""
        sent = [self.tick(without) for _ in range(round(duration_s / TICK_S))]
        return np.reshape([twist for twist in sent if twist is not None], (-1, 2))

    def tick(self, without=()):
        self.ticks += 1
        self._sense({*without, *self.silent})
        if self.goal_m is not None and self.ticks % 25 == 0:
            self.guard.accept_goal(self.now_s, self.goal_m)
        if (twist := self.guard.tick(self.now_s)) is not None:
            self.twist = twist
        if self.twist.any():
            half_m = self.drive.wheel_separation_m / 2
            left, right = self.grip * (self.twist[0] + self.twist[1] * np.array([-half_m, half_m]))
            made = np.array([left + right, (right - left) / half_m]) / 2
            self.odometry = advance(self.odometry, made, TICK_S)
            self.pose = advance(self.pose, made * (not self.slipping), TICK_S)
            self.least_gap_m = min(self.least_gap_m, self.gap_m(self.pose))
        self._path.append(self.pose)
        return twist

    def _sense(self, silent):
        guard, now_s = self.guard, self.now_s
        if "odometry" not in silent:
            self._poses.append((now_s + self.odometry_delay_s, self.odometry))
        while self._poses and self._poses[0][0] <= now_s:
            behind_s = self.clock_behind_s + self.odometry_delay_s
            guard.note_pose(now_s, self._poses.popleft()[1], 0.0, behind_s)
        if "scan" not in silent and self.ticks % SWEEP_TICKS == 0:
            self.spoil(message := self.sweep())
            self._scans.append((now_s + self.scan_delay_s, message))
        while self._scans and self._scans[0][0] <= now_s:
            message = self._scans.popleft()[1]
            scan = Scan.of(message, self.lidar, self.lidar.mount)
            clocks_s = now_s, now_s - self.clock_behind_s - self.odometry_delay_s
            age_s = self._clock.age_s(message.stamp_s, scan.duration_s, now_s, clocks_s)
            guard.note_scan(now_s, scan, age_s)
        if self.ticks % 3 == 0:
            if "audio" not in silent:
                guard.note_audio(now_s)
            if "planner command" not in silent:
                guard.note_command(now_s, self.wanted)

    def sweep(self, path=None):
        """The fields of a LaserScan, taken along `path` or else where the base has just been."""
        path, share = np.array(path or self._path), np.arange(self.beams) / self.beams
        key = path.tobytes(), self.walls.tobytes(), self.lidar_yaw, self.mirror
        if key != self._last_sweep[0]:
            measured = 1 - share if self.lidar.lidar_clockwise else share
            x, y, yaw = (np.interp(measured, np.linspace(0, 1, len(path)), part) for part in path.T)
            origins = x + 1j * y + self.lidar.lidar_x_m * np.exp(1j * yaw)
            rays = np.exp(1j * (yaw + self.lidar_yaw + self.mirror * 2 * np.pi * share))
            # Each wall's ends, as seen along each ray.
            first, second = (self.walls.T[..., None] - origins) / rays
            with np.errstate(all="ignore"):
                ranges = first.real + (second - first).real * first.imag / (first - second).imag
            hit = (first.imag * second.imag <= 0) & (ranges > 0)
            self._last_sweep = key, ranges.min(axis=0, where=hit, initial=np.inf)
        ranges = self._last_sweep[1] + self.rng.normal(0, self.noise_m, self.beams)
        return SimpleNamespace(
            stamp_s=self.now_s - self.clock_behind_s,
            angle_min=0.0,
            angle_increment=2 * np.pi / self.beams,
            time_increment=SWEEP_TICKS * TICK_S / self.beams,
            range_min=0.12,
            range_max=3.5,
            ranges=np.where((ranges > 0.12) & (ranges < 3.5), ranges.round(3), self.no_return),
        )

    def blind(self, centre_deg, half_deg, value):
        """From now on, the beams within `half_deg` of a direction on the base give `value`."""

        def spoil(message):
            degrees = np.degrees(self.lidar_yaw) + 360 * np.arange(self.beams) / self.beams
            message.ranges[abs((degrees - centre_deg + 180) % 360 - 180) <= half_deg] = value

        self.spoil = spoil

    def keep_the_rear_half(self):
        def spoil(message):
            first = round((0.25 - self.lidar_yaw / (2 * np.pi)) * self.beams)
            message.angle_min = first * message.angle_increment
            message.ranges = np.roll(message.ranges, -first)[: self.beams // 2]

        self.spoil = spoil

    def freeze(self):
        ranges = self.sweep().ranges
        self.spoil = lambda message: setattr(message, "ranges", ranges)

    def restamp(self, delay_s):
        """A driver that holds its scans back, and stamps them as it lets them go."""
        self.scan_delay_s = delay_s
        self.spoil = lambda message: setattr(message, "stamp_s", message.stamp_s + delay_s)


@pytest.fixture
def bench():
    return Bench
