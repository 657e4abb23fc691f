"""Drives along a way, and keeps to the middle of a doorway: the dynamic window approach."""

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.geometry import azimuth_and_distance
from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles

_TIMES_S = np.array([0.1, 0.3, 0.6, 1.0])
_SPEEDS = np.array([0.4, 0.7, 1.0])  # Shares of the top speed.
_TURNS_RAD_S = np.outer([1, -1], [0.02, 0.12, 0.3, 0.55, 0.9]).ravel()
_SPINS_RAD = np.outer([1, -1], [0.2, 0.4, 0.7, 1.0, 1.4, 1.9, 2.4, 3.0]).ravel()
_SPIN_RAD_S = 1.2
_AHEAD = 6  # Places along the way.
_COMFORT_M = 0.1
_THERE_M = 0.08
# Costs, in metres of progress: for each radian, and for each metre of comfort or off the way.
_HEADING, _SPINNING, _CRAMPED, _OFF_THE_WAY = 0.05, 0.08, 1.5, 0.5


def follow(
    drive: DriveSettings, pose: Array, way_m: Array, obstacles: Obstacles
) -> tuple[Array, Array, Array]:
    """The move that gets farthest along `way_m` (n, 2), which begins near the robot.

    A move is an arc, or a turn on the spot and then a short straight leg. This gives all their
    paths, their rewards, and the best one's twist.
    """
    way_m = way_m[np.linalg.norm(way_m - pose[:2], axis=1).argmin() :][:_AHEAD]
    grid = np.meshgrid(_SPEEDS * drive.max_speed_m_s, _TURNS_RAD_S)
    arcs = drive.limited(np.stack(grid, axis=-1).reshape(-1, 2))
    spun = pose + np.outer(_SPINS_RAD, [0, 0, 1])
    straight = np.array([_SPEEDS[1] * drive.max_speed_m_s, 0])
    paths = np.vstack(
        [advance(pose, arcs[:, None], _TIMES_S), advance(spun[:, None], straight, _TIMES_S)]
    )
    twists = np.vstack([arcs, np.outer(np.clip(3 * _SPINS_RAD, -_SPIN_RAD_S, _SPIN_RAD_S), [0, 1])])

    azimuth, left_m = azimuth_and_distance(paths[:, -1], way_m[-1])
    off_m = np.linalg.norm(paths[:, -1, None, :2] - way_m, axis=-1).min(axis=1)
    cramped_m = _COMFORT_M - obstacles.room_m(paths[:, 1:, :2], _COMFORT_M).mean(axis=1)
    costs = left_m + _HEADING * np.abs(azimuth) + _OFF_THE_WAY * off_m + _CRAMPED * cramped_m
    costs[len(arcs) :] += _SPINNING * (0.5 + np.abs(_SPINS_RAD))
    rewards = np.where(obstacles.blocked(pose, paths).any(axis=1), -np.inf, -costs)
    best = twists[rewards.argmax()] if np.isfinite(rewards.max()) else np.array([0, _SPIN_RAD_S])
    return paths, rewards, best * (np.linalg.norm(way_m[-1] - pose[:2]) > _THERE_M)
