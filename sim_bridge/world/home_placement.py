"""Where the source and the robot are put in a home."""

from collections.abc import Iterator

import numpy as np
import shapely

from audition_core.typing import Array
from sim_bridge.settings import SceneSettings
from sim_bridge.world.faces import angles_of, headings
from sim_bridge.world.placement import Placement
from sim_bridge.world.plan import Plan, largest, points_in

_DRAWS = 300
_PASSAGE_M = 0.7
_ROBOT_MARGIN_M = 0.45
_SOURCE_MARGIN_M = 0.25
_OVER_FURNITURE_M = 0.1
_APART_M = 2.0  # The least between the start and a source, and how far a source is moved.
_FROM_WALL_M = (0.5, 0.9)


def place_in_home(
    settings: SceneSettings, plan: Plan, rng: np.random.Generator
) -> Placement | None:
    """A start, and a source 2 m or more from it that is placed and turned as the settings ask.

    With a loop, that holds all the way round. There is none if the plan has no such pair.
    """
    around_m = settings.source_height_range_m * rng.uniform(-1, 1)
    height_m = settings.source_height_m or settings.ear_height_m + around_m
    height_m = float(np.clip(height_m, 0.05, plan.height_m - 0.05))
    too_high = [f.outline for f in plan.furniture if f.height_m + _OVER_FURNITURE_M > height_m]
    for_sources = plan.air.buffer(-_SOURCE_MARGIN_M).difference(
        shapely.union_all(too_high).buffer(_OVER_FURNITURE_M)
    )
    passable = largest(plan.floor.buffer(-_PASSAGE_M / 2))
    for_robot = passable & plan.floor.buffer(-_ROBOT_MARGIN_M)
    for_loop = passable & plan.floor.buffer(-_ROBOT_MARGIN_M - settings.loop_radius_m)
    if settings.walk_m_s or settings.source_legs:
        for_sources = passable
    if not (for_loop.area and for_sources.area):
        return None
    sources_m = np.column_stack([points_in(for_sources, _DRAWS, rng), np.full(_DRAWS, height_m)])
    for source_m, centre_m in zip(sources_m, points_in(for_loop, _DRAWS, rng), strict=True):
        yaw = rng.uniform(-np.pi, np.pi)
        laps = (
            yaw - np.pi / 2 + np.linspace(0, 2 * np.pi, 8 if settings.loop_radius_m else 1, False)
        )
        path_m = centre_m + settings.loop_radius_m * headings(laps)
        if np.linalg.norm(centre_m - source_m[:2]) < _APART_M:
            continue
        ears_m = np.column_stack([path_m, np.full(len(path_m), settings.ear_height_m)])
        if not all(_lies(settings.source_place, plan, source_m, ear_m) for ear_m in ears_m):
            continue
        for facing in _facings(settings.source_faces, plan, source_m[:2], centre_m, rng):
            from_source_m = np.linalg.norm(sources_m - source_m, axis=1)
            others_m = _spread(sources_m, [source_m[:2], path_m[0]], 1 + settings.more_talkers)
            goals_m = points_in(for_robot, _DRAWS, rng)
            return Placement(
                source_m=source_m,
                moved_source_m=sources_m[np.abs(from_source_m - _APART_M).argmin()],
                second_source_m=others_m[0],
                start=np.append(path_m[0], yaw),
                goal_m=goals_m[np.linalg.norm(goals_m - path_m[0], axis=1).clip(max=3).argmax()],
                facing=facing,
                second_facing=rng.uniform(-np.pi, np.pi),
                more_talkers=np.column_stack(
                    [others_m[1:], rng.uniform(-np.pi, np.pi, settings.more_talkers)]
                ),
            )
    return None


def _spread(places_m: Array, taken_m: list[Array], count: int) -> Array:
    """Those of `places_m` (n, 3) that are 2 m from all before them, or else the farthest."""
    chosen_m = []
    for _ in range(count):
        gaps_m = np.linalg.norm(places_m[:, None, :2] - taken_m, axis=-1).min(axis=1)
        chosen_m.append(places_m[gaps_m.clip(max=_APART_M).argmax()])
        taken_m = [*taken_m, chosen_m[-1][:2]]
    return np.array(chosen_m)


def _lies(place: str, plan: Plan, source_m: Array, ear_m: Array) -> bool:
    if place == "random":
        return True
    if np.ptp(plan.room_of(np.array([source_m[:2], ear_m[:2]]))):
        return place == "other_room"
    if place == "round_corner":
        return plan.walled_off(source_m, ear_m)
    return place == ("in_sight" if plan.in_sight(source_m, ear_m) else "hidden")


def _facings(
    faces: str, plan: Plan, source_m: Array, robot_m: Array, rng: np.random.Generator
) -> Iterator[float]:
    """One yaw, or none if the talker is to face a wall and stands before none."""
    if faces == "anywhere":
        yield rng.uniform(-np.pi, np.pi)
    elif faces == "away":
        yield float(angles_of(source_m - robot_m))
    else:
        walls = plan.walls
        ranges_m, hit = walls.cast(source_m, -walls.normals)
        near = (_FROM_WALL_M[0] < ranges_m) & (ranges_m < _FROM_WALL_M[1])
        square_on = (hit == np.arange(len(walls))) & (walls.lengths_m > 1.5)
        turned_away = walls.normals @ (robot_m - source_m) > 0
        yield from angles_of(-walls.normals[near & square_on & turned_away])[:1].tolist()
