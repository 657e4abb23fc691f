"""Poses over time, to pair a sound with the pose at which it was heard."""

import numpy as np

from audition_core.arrays import Array
from audition_core.geometry import wrap

# A stamp this far before the newest is not a late message: a bag has looped, or a base restarted.
STARTED_OVER_S = 1.0


class PoseTrack:
    """Timed poses with a continuous yaw. `append` keeps the newest `capacity` of them."""

    def __init__(self, capacity: int = 2000) -> None:
        self._capacity = capacity
        self.times_s: Array = np.empty(0)
        self.poses: Array = np.empty((0, 3))

    @classmethod
    def of(cls, times_s: Array, poses: Array) -> "PoseTrack":
        """A whole track, from increasing times (n,) and poses (n, 3) with any yaw wrapping."""
        track = cls(len(times_s))
        track.times_s = np.asarray(times_s, float)
        track.poses = np.column_stack([poses[:, :2], np.unwrap(poses[:, 2])])
        return track

    @property
    def end_s(self) -> float:
        """The time of the newest pose; minus infinity while there is none."""
        return float(self.times_s[-1]) if len(self.times_s) else -np.inf

    def append(self, time_s: float, pose: Array) -> None:
        """Add a pose, unless it is non-finite or no newer than the last."""
        if not (time_s > self.end_s and np.isfinite(pose).all()):
            return
        last_yaw = self.poses[-1, 2] if len(self.poses) else 0.0
        row = [pose[0], pose[1], last_yaw + wrap(pose[2] - last_yaw)]
        self.times_s = np.append(self.times_s, time_s)[-self._capacity :]
        self.poses = np.vstack([self.poses, row])[-self._capacity :]

    def covers(self, times_s: Array) -> Array:
        """Which of `times_s` lie between the first pose and the last."""
        if not len(self.times_s):
            return np.zeros(len(times_s), bool)
        return (times_s >= self.times_s[0]) & (times_s <= self.times_s[-1])

    def at(self, times_s: Array) -> Array:
        """Interpolated poses (n, 3); the end poses hold outside the track."""
        after = np.minimum(np.searchsorted(self.times_s, times_s), len(self.times_s) - 1)
        before = np.maximum(after - 1, 0)
        span = np.maximum(self.times_s[after] - self.times_s[before], 1e-12)
        share = np.clip((times_s - self.times_s[before]) / span, 0, 1)[:, None]
        return (1 - share) * self.poses[before] + share * self.poses[after]


def is_jump(step: Array, elapsed_s: float) -> bool:
    """Whether no base could have changed its pose by `step` (3,) in `elapsed_s`."""
    too_far = np.hypot(step[0], step[1]) > 0.25 + 1.0 * elapsed_s
    return bool(too_far or abs(wrap(step[2])) > 0.4 + 4.0 * elapsed_s)
