"""Poses over time, to pair a sound with the pose at which it was heard."""

from math import hypot, isfinite, pi, remainder, tau
from typing import Any

import numpy as np

from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.typing import Array

_HICCUP_S = 0.5  # Too short for a base to stray from the line between two poses.
_SPARSEST_S = 6.0
_LATE = 1.8  # Of the usual interval: more than jitter, less than one lost pose.
_NEIGHBOURS = 5
_SHORTEST_RESTART_S = 1.0
_STILL_M = 0.03
_STILL_RAD = 0.05
_STANDING = np.array([0.02, 0.02, np.radians(1.0)])


class PoseTrack:
    """Timed poses with a continuous yaw. `append` keeps the newest `capacity` of them."""

    def __init__(self, capacity: int = 2000) -> None:
        self._capacity = capacity
        self.times_s: Array = np.empty(0)
        self.poses: Array = np.empty((0, 3))

    @classmethod
    def of(cls, times_s: Array, poses: Array) -> "PoseTrack":
        """A whole track, from increasing times (n,) and poses (n, 3) with any yaw wrapping."""
        times_s, poses = np.asarray(times_s, float), np.asarray(poses, float)
        if times_s.ndim != 1 or poses.shape != (len(times_s), 3):
            raise InputError(
                "a track needs times (n,) and poses (n, 3) of x, y and yaw, "
                f"not {times_s.shape} and {poses.shape}"
            )
        if not (np.isfinite(times_s).all() and np.isfinite(poses).all()):
            raise InputError("the poses or their times hold numbers that are not finite")
        if (np.diff(times_s) < 0).any():
            raise InputError("the poses' times must increase")
        track = cls(len(times_s))
        track.times_s = times_s
        track.poses = np.column_stack([poses[:, :2], np.unwrap(poses[:, 2])])
        return track

    @property
    def end_s(self) -> float:
        """The time of the newest pose; minus infinity while there is none."""
        return float(self.times_s[-1]) if len(self.times_s) else -np.inf

    def append(self, time_s: float, pose: Array) -> None:
        """Add a pose, unless it is non-finite or no newer than the last."""
        x, y, yaw = map(float, pose)
        if not (time_s > self.end_s and isfinite(x + y + yaw)):
            return
        last_yaw = self.poses.item(-1, 2) if len(self.poses) else 0.0
        row = [x, y, last_yaw + ((yaw - last_yaw + pi) % tau - pi)]
        self.times_s = np.concatenate([self.times_s, [time_s]])[-self._capacity :]
        self.poses = np.concatenate([self.poses, [row]])[-self._capacity :]

    def covers(self, times_s: Array) -> Array:
        """Which of `times_s` lie between the first pose and the last, and in no gap."""
        if not len(self.times_s):
            return np.zeros(len(times_s), bool)
        covered = (times_s >= self.times_s[0]) & (times_s <= self.times_s[-1])
        after = np.searchsorted(self.times_s, times_s)
        for index in set(after[covered].tolist()) - {0}:
            if self._is_gap(index - 1):
                covered &= (after != index) | (times_s == self.times_s[index])
        return covered

    def gaps(self) -> Array:
        """The indices of the poses after which the base moved with no record of how."""
        long = np.flatnonzero(np.diff(self.times_s) > _HICCUP_S)
        return np.array([index for index in long.tolist() if self._is_gap(index)], int)

    def at(self, times_s: Array) -> Array:
        """Interpolated poses (n, 3); the end poses hold outside the track."""
        after = self.times_s.searchsorted(times_s)
        ends = np.array([after - 1, after])
        start_s, end_s = self.times_s.take(ends, mode="clip")
        share = np.minimum(np.maximum(times_s - start_s, 0) / np.maximum(end_s - start_s, 1e-12), 1)
        start, end = self.poses.take(ends, axis=0, mode="clip")
        return start + share[:, None] * (end - start)

    def _is_gap(self, index: int) -> bool:
        """Whether the next pose is late by the pace of those round it, and the base has moved."""
        interval_s = self.times_s[index + 1] - self.times_s[index]
        if interval_s <= _HICCUP_S:
            return False
        if (np.abs(self.poses[index + 1] - self.poses[index]) < _STANDING).all():
            return False
        first = max(index - _NEIGHBOURS, 0)
        others_s = np.delete(np.diff(self.times_s[first : index + _NEIGHBOURS + 2]), index - first)
        usual_s = np.median(others_s) if len(others_s) else interval_s
        return bool(interval_s > min(_LATE * usual_s, _SPARSEST_S))


def is_jump(step: Array, elapsed_s: float) -> bool:
    """Whether no base could have changed its pose by `step` (3,) in `elapsed_s`."""
    dx, dy, turn = step.tolist()
    return bool(_too_fast(hypot(dx, dy), remainder(turn, tau), elapsed_s))


def are_jumps(steps: Array, elapsed_s: Array) -> Array:
    """`is_jump` for steps (..., 3)."""
    return _too_fast(np.hypot(steps[..., 0], steps[..., 1]), wrap(steps[..., 2]), elapsed_s)


def _too_fast(moved_m: Any, turned: Any, elapsed_s: Any) -> Any:
    return (moved_m > 0.25 + 1.0 * elapsed_s) | (abs(turned) > 0.4 + 4.0 * elapsed_s)


def has_restarted(before: Array, after: Array, elapsed_s: float) -> bool:
    """Whether odometry fell silent at the pose `before`, and began again at its origin.

    The yaw may begin anywhere, since some bases take it from an IMU that ran on.
    """
    if elapsed_s <= _SHORTEST_RESTART_S:
        return False
    moved = np.hypot(*(after - before)[:2]) > _STILL_M
    turned_back = abs(wrap(after[2] - before[2])) > _STILL_RAD > abs(wrap(after[2]))
    at_origin = np.hypot(*after[:2]) < _STILL_M
    return bool(at_origin and (moved or turned_back))
