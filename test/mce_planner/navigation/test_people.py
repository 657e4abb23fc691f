from dataclasses import replace

import numpy as np
import pytest

from audition_core.drive import DriveSettings
from audition_core.geometry import to_world
from audition_core.heads.mount import MountSettings
from mce_planner.navigation.people import People
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings
from sim_bridge.world import lidar
from sim_bridge.world.plan import Plan
from sim_bridge.world.walker import NO_LEGS, legs_of

DOOR = [[[3.4, 0], [3.55, 1.5]], [[3.4, 2.4], [3.55, 4]]]
STOOL = [[[x, y], [x + 0.03, y + 0.03]] for x in (1, 1.4) for y in (3, 3.4)]
FLAT = Plan.room((7, 4), [*DOOR, *STOOL])


def look(people, from_s, until_s, pose, legs_m=NO_LEGS):
    rng, pose = np.random.default_rng(0), np.array(pose, float)
    for time_s in np.arange(from_s, until_s, 0.2):
        ranges_m = lidar.scan(pose, FLAT, legs_m) + rng.normal(0, 0.01, 360)
        people.see(time_s, pose, to_world(pose, lidar.returns(ranges_m)), FLAT.grid)
    return [person.place_m for person in people.confirmed]


@pytest.mark.parametrize("facing", np.radians([0, 45, 80, 90]))
@pytest.mark.parametrize("x", [1.1, 3.0])
def test_a_person_is_seen_whichever_way_they_stand(x, facing):
    (place_m,) = look(People(), 0, 1, (0.4, 1, 0), legs_of(np.array([x, 1, facing])))
    assert place_m == pytest.approx([x, 1], abs=0.12)


def test_a_long_coat_is_one_person_of_its_own_size():
    turns = np.linspace(0, 2 * np.pi, 30)
    hem_m = np.array([2.0, 1.0]) + 0.14 * np.column_stack([np.cos(turns), np.sin(turns)])
    look(people := People(), 0, 1, (0.4, 1, 0), hem_m)
    assert [person.place_m for person in people.confirmed] == [pytest.approx([2, 1], abs=0.04)]
    assert people.discs_m(0.5)[:, 0].min() == pytest.approx(1.8, abs=0.03)


@pytest.mark.parametrize("place_m", [(3.47, 1.95), (3, 0.4), (1.2, 2.4), (5, 2), (0.4, 3.6)])
def test_doorposts_grazed_walls_and_a_stool_are_nobody(place_m):
    assert not look(People(), 0, 1, (*place_m, 0.3))


def test_someone_who_is_hidden_is_remembered_until_the_place_is_seen_empty():
    people, legs_m = People(), legs_of(np.array([2.5, 0.6, 0]))
    assert look(people, 0, 1, (1, 1, 0), legs_m)
    assert look(people, 1, 4, (4.5, 0.6, 0), legs_m)
    assert not look(people, 4, 5, (1, 1, 0))


def test_someone_who_has_just_turned_round_still_walks():
    people = People()
    for tick, x in enumerate(2 + 0.03 * np.r_[0:18, 18:10:-1]):
        look(people, tick / 5, tick / 5 + 0.1, (0.4, 1, 0), legs_of(np.array([x, 1, 0])))
    assert [person.walks for person in people.confirmed] == [True]


def test_a_walkers_leg_that_brushes_a_wall_is_kept_off_too():
    people = People()
    for tick, x in enumerate(2.3 - 0.03 * np.arange(20)):
        legs_m = np.array([[x, 0.35], [x - 0.33, 0.25 if tick < 15 else 0.07]])
        look(people, tick / 5, tick / 5 + 0.1, (0.6, 0.7, 0), legs_m)
    assert [len(person.legs_m) for person in people.confirmed] == [1]
    assert np.linalg.norm(people.discs_m(0.5)[:, :2] - legs_m[1], axis=1).min() < 0.1


@pytest.mark.parametrize(("walks", "turns"), [(True, False), (False, True)])
def test_the_base_does_not_even_turn_beside_a_walkers_legs(walks, turns):
    planner, pose = Planner(PlannerSettings(), DriveSettings(), MountSettings()), (1.0, 1, 0)
    for tick, x in enumerate(1.55 + 0.03 * walks * np.arange(20)[::-1]):
        look(planner.people, tick / 5, tick / 5 + 0.1, pose, legs_of(np.array([x, 1, 0])))
    assert planner.head_for(4.0, np.array(pose), np.array([0.0, 2.0]), 0.0).any() == turns


def test_a_robot_that_starts_between_two_doorposts_can_leave():
    flat = Plan.room((7, 4), [[[3.4, 0], [3.55, 1.5]], [[3.4, 2.45], [3.55, 4]]])
    planner = Planner(PlannerSettings(), DriveSettings(), MountSettings())
    pose = np.array([3.47, 1.96, 0.02])
    points_m = to_world(pose, lidar.returns(lidar.scan(pose, flat)))
    grid = replace(flat.grid, cells=np.zeros_like(flat.grid.cells))  # No wall has been seen yet.
    for time_s in np.arange(0, 1, 0.2):
        planner.people.see(time_s, pose, points_m, grid)
    planner.see(points_m)
    way_m = np.linspace([3.47, 1.97], [4.2, 1.97], 8)
    assert len(planner.people.confirmed) == 2
    assert planner.follow(1.0, pose, way_m, way_m[-1])[0] > 0
