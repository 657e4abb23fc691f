"""Where the source, the robot and its goal are put in a room."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from audition_core.arrays import Array
from sim_bridge.settings import SceneSettings

_SOURCE_MARGIN_M = 0.25
_ROBOT_MARGIN_M = 0.6


@dataclass(frozen=True)
class Placement:
    """In the room's frame: the source (3,), the start pose (3,) and a possible goal (2,)."""

    source_m: Array
    start: Array
    goal_m: Array


def place(settings: SceneSettings, rng: np.random.Generator) -> Placement:
    """The source anywhere, the start 2 to 5 m from it, and a goal 3 m or more from the start.

    In a room too small for those distances, the nearest that a few hundred draws find.
    """
    floor = np.array([settings.room_length_m, settings.room_width_m])
    source = rng.uniform(_SOURCE_MARGIN_M, floor - _SOURCE_MARGIN_M)
    if settings.source_place == "centre":
        source = floor / 2
    lowest = max(settings.ear_height_m - settings.source_height_range_m, 0.05)
    highest = settings.ear_height_m + settings.source_height_range_m
    height = rng.uniform(lowest, min(highest, settings.room_height_m - 0.05))

    def shortfall(trips: Array) -> Array:
        from_source = np.linalg.norm(trips[:, 0] - source, axis=1)
        trip = np.linalg.norm(trips[:, 1] - trips[:, 0], axis=1)
        beside = np.linalg.norm(trips[:, 1] - source, axis=1)
        misses = [2 - from_source, from_source - 5, 3 - trip, 1 - beside]
        return np.maximum(misses, 0).sum(axis=0)

    start, goal = _best(
        rng.uniform(_ROBOT_MARGIN_M, floor - _ROBOT_MARGIN_M, (500, 2, 2)), shortfall
    )
    return Placement(np.append(source, height), np.append(start, rng.uniform(-np.pi, np.pi)), goal)


def _best(draws: Array, shortfall: Callable[[Array], Array]) -> Array:
    return draws[np.argmin(shortfall(draws))]
