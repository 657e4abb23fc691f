"""Where the source, the robot and its goal are put in a room."""

from dataclasses import dataclass, field

import numpy as np

from audition_core.typing import Array
from sim_bridge.settings import SceneSettings

_BOX_SIDE_M = (0.15, 1.2)
_BOX_GAP_M = 0.55  # Round the places that must stay free.
_SOURCE_MARGIN_M = 0.25
_ROBOT_MARGIN_M = 0.6
_DRAWS = 500
_MOVE_M = 2.0


@dataclass(frozen=True)
class Placement:
    """In the room's frame: sources (3,), the start pose (3,) and a possible goal (2,).

    `facing` and `second_facing` are the yaws that talkers speak towards. `more_talkers` (n, 4)
    are positions with such a yaw.
    """

    source_m: Array
    moved_source_m: Array
    second_source_m: Array
    start: Array
    goal_m: Array
    facing: float = 0.0
    second_facing: float = 0.0
    more_talkers: Array = field(default_factory=lambda: np.empty((0, 4)))


def place(settings: SceneSettings, rng: np.random.Generator) -> Placement:
    """The source anywhere, the start 2 to 5 m from it, and a goal 3 m or more from the start.

    The goal is 1 m or more from the source. In a room too small for all that, the nearest to it.
    """
    floor = np.array([settings.room_length_m, settings.room_width_m])
    low, high = _SOURCE_MARGIN_M, floor - _SOURCE_MARGIN_M
    source = rng.uniform(low, high)
    if settings.source_place == "centre":
        source = floor / 2
    lowest = max(settings.ear_height_m - settings.source_height_range_m, 0.05)
    highest = settings.ear_height_m + settings.source_height_range_m
    height, second_height = rng.uniform(lowest, min(highest, settings.room_height_m - 0.05), 2)
    height = settings.source_height_m or height

    starts, goals = rng.uniform(_ROBOT_MARGIN_M, floor - _ROBOT_MARGIN_M, (2, _DRAWS, 2))
    away = _apart(starts, source)
    trip = _first(2 - away, away - 5, 3 - _apart(starts, goals), 1 - _apart(goals, source))

    angles = rng.uniform(-np.pi, np.pi, _DRAWS)
    moved = np.clip(
        source + _MOVE_M * np.stack([np.cos(angles), np.sin(angles)], axis=1), low, high
    )
    others = rng.uniform(low, high, (_DRAWS, 2))
    return Placement(
        source_m=np.append(source, height),
        moved_source_m=np.append(moved[_first(_MOVE_M - 1e-9 - _apart(moved, source))], height),
        second_source_m=np.append(
            others[_first(2 - _apart(others, source), 2 - _apart(others, starts[trip]))],
            second_height,
        ),
        start=np.append(starts[trip], rng.uniform(-np.pi, np.pi)),
        goal_m=goals[trip],
    )


def _apart(first: Array, second: Array) -> Array:
    return np.linalg.norm(first - second, axis=-1)


def _first(*shortfalls: Array) -> int:
    """The first draw that falls short of nothing, or else the one that falls short the least."""
    return int(np.maximum(shortfalls, 0).sum(axis=0).argmin())


def scatter(count: int, floor_m: Array, free_m: Array, rng: np.random.Generator) -> Array:
    """Up to `count` boxes (n, 2, 2), clear of the places `free_m` (k, 2). They may overlap."""
    centres = rng.uniform(0, floor_m, (20 * count, 2))
    sides = rng.uniform(*_BOX_SIDE_M, (20 * count, 2))
    boxes, free_m = np.stack([centres - sides / 2, centres + sides / 2], axis=1), free_m[:, None]
    gaps_m = np.linalg.norm(free_m - np.clip(free_m, boxes[:, 0], boxes[:, 1]), axis=-1)
    return boxes[gaps_m.min(axis=0) > _BOX_GAP_M][:count]
