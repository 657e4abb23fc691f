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
_RATES = ((TURN_ERROR, TURNS), (GYRO_BIAS, MOMENTS))


def step_of(before: Array, after: Array, elapsed_s: float, reliance: Array) -> Array:
    """What a move between two poses adds to the sums.

    `reliance` (2,) is the share of odometry's errors in heading and distance that the poses hold.
    """
    pivot = reliance[0] * np.append(1, (before[:2] + after[:2]) / 2)
    shift_m = reliance[1] * (after[:2] - before[:2])
    return np.concatenate([(after[2] - before[2]) * pivot, elapsed_s * pivot, shift_m])


def carry_along(particles: Array, step: Array) -> None:
    """What odometry overstates, it takes the source along with: round a turn, or ahead."""
    x, y = particles[XY].copy()
    for error, sums in _RATES:
        turn, moment_x, moment_y = step[sums]
        particles[XY] += particles[error] * np.stack([moment_y - turn * y, turn * x - moment_x])
    particles[XY] += np.outer(step[SHIFT], particles[DISTANCE_ERROR])


def turned(points_m: Array, pivots_m: Array, angles: Array) -> Array:
    """Each of `points_m` (2, n) turned about its own pivot."""
    (x, y), cos, sin = points_m - pivots_m, np.cos(angles), np.sin(angles)
    return pivots_m + np.stack([cos * x - sin * y, sin * x + cos * y])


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
    zero, (dx, dy) = np.zeros_like(px), since[:, SHIFT].T
    east, north = [zero + 1, zero, -px, -dx], [zero, zero + 1, -py, -dy]
    for _, sums in _RATES:
        turn = since[:, sums.start]
        moment_x, moment_y = since[:, sums][:, 1:].T - centre[:, None] * turn
        east += [zero, turn, -moment_y]
        north += [-turn, zero, moment_x]
    cos, sin = np.cos(poses[:, 2]), np.sin(poses[:, 2])
    axes = np.stack([cos * east + sin * north, cos * north - sin * east]).astype(np.float32)

    x, y = particles[XY] - centre[:, None]
    terms = [x, y, np.ones_like(x), particles[DISTANCE_ERROR]]
    for error, _ in _RATES:
        terms += [particles[error] * x, particles[error] * y, particles[error]]
    local = axes.swapaxes(1, 2) @ np.array(terms, np.float32)
    back_m = (turned(particles[XY], pivots_m, -particles[SLIP]) - particles[XY]).astype(np.float32)
    local += slipped * (axes[:, :2].swapaxes(1, 2) @ back_m)
    return local[0], local[1]
