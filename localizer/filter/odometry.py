"""How odometry's errors have moved the source since a keyframe.

They are small, so their effect is linear in a few running sums (8,): of each turn and of that times
its x and y, the same for each moment of driving, and of each step in x and y. A slip is not small.
"""

import numpy as np

from audition_core.typing import Array
from localizer.filter.particles import DISTANCE_ERROR, GYRO_BIAS, SLIP, TURN_ERROR, XY

TURNS, MOMENTS, SHIFT = slice(0, 3), slice(3, 6), slice(6, 8)
CLOCK = MOMENTS.start
SUMS = 8
_STILL = 0.003  # Metres or radians.
_RATES = ((TURN_ERROR, TURNS), (GYRO_BIAS, MOMENTS))


class Odometer:
    """`driven` (8,) holds the sums at `time_s`. The head was last seen to move at `moved_s`."""

    def __init__(self) -> None:
        self.driven: Array = np.zeros(SUMS)
        self.time_s = self.moved_s = 0.0
        self._pose: Array | None = None

    def follow(self, time_s: float, pose: Array, reliance: Array) -> None:
        """`reliance` (2,) is the share of the errors in heading and distance left in the poses."""
        if self._pose is not None and (move := pose - self._pose).any():
            pivot = reliance[0] * np.array([1, *(pose[:2] - move[:2] / 2)])
            step = move[2] * pivot, (time_s - self.time_s) * pivot, reliance[1] * move[:2]
            self.driven = self.driven + np.concatenate(step)
            self.moved_s = time_s if np.abs(move).max() > _STILL else self.moved_s
        self._pose, self.time_s = pose, time_s


def carry_along(particles: Array, step: Array) -> None:
    """What odometry overstates, it takes the source along with: round a turn, or ahead."""
    x, y = particles[XY].copy()
    for error, sums in _RATES:
        turn, moment_x, moment_y = step[sums]
        particles[XY] += particles[error] * np.stack([moment_y - turn * y, turn * x - moment_x])
    particles[XY] += np.outer(step[SHIFT], particles[DISTANCE_ERROR])


def turned(points_m: Array, pivots_m: Array, angles: Array) -> Array:
    """Each of `points_m` (2, n) turned about its own pivot."""
    (x, y), small = points_m - pivots_m, angles.astype(np.float32)
    cos, sin = np.cos(small), np.sin(small)
    return pivots_m + np.array([cos * x - sin * y, sin * x + cos * y])


def as_seen_from(
    poses: Array, since: Array, particles: Array, pivots_m: Array, slipped: Array
) -> tuple[Array, Array]:
    """How far ahead and to the left (k, n) each particle's source was, at each of `poses` (k, 3).

    `since` (k, 8) is what the sums have gained since then, and `slipped` (k, n) whether the
    particle's slip about `pivots_m` (2, n) has come since.
    """
    # Relative to the newest pose, to keep float32 exact on maps with a far origin.
    centre = poses[-1, :2]
    px, py = (poses[:, :2] - centre).T
    zero, (dx, dy) = np.zeros(len(px)), since[:, SHIFT].T
    east, north = [zero + 1, zero, -px, -dx], [zero, zero + 1, -py, -dy]
    for _, sums in _RATES:
        turn, moment_x, moment_y = since[:, sums].T
        east += [zero, turn, centre[1] * turn - moment_y]
        north += [-turn, zero, moment_x - centre[0] * turn]
    cos, sin, world = np.cos(poses[:, 2]), np.sin(poses[:, 2]), np.array([east, north])
    axes = np.array([cos * world[0] + sin * world[1], cos * world[1] - sin * world[0]], np.float32)

    x, y = particles[XY] - centre[:, None]
    terms = [x, y, np.ones(len(x)), particles[DISTANCE_ERROR]]
    for error, _ in _RATES:
        terms += [particles[error] * x, particles[error] * y, particles[error]]
    local = axes.swapaxes(1, 2) @ np.array(terms, np.float32)
    back_m = (turned(particles[XY], pivots_m, -particles[SLIP]) - particles[XY]).astype(np.float32)
    back = axes[:, :2].swapaxes(1, 2) @ back_m
    back *= slipped
    local += back
    return local[0], local[1]
