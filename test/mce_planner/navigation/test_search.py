"""The planner in two rooms, with a belief that stays as it is."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from audition_core.drive import DriveSettings, advance
from audition_core.geometry import to_world
from audition_core.geometry.occupancy import FREE, UNKNOWN, OccupancyGrid
from audition_core.heads.mount import MountSettings
from localizer.localizer import State
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.navigation.ways import Ways
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings
from sim_bridge.world import lidar
from sim_bridge.world.plan import Plan

DRIVE = DriveSettings()
FLAT = Plan.room((7, 4), [[[3.4, 0], [3.5, 0.5]], [[3.4, 1.25], [3.5, 4]]])  # A door of 0.75 m.
BEHIND_THE_WALL = np.array([5.0, 3.2])


def drive(
    duration_s, goal=None, mapped=FLAT, source=(*BEHIND_THE_WALL, 0.2), others=None, **settings
):
    planner = Planner(PlannerSettings(**settings), DRIVE, MountSettings())
    planner.grid, rng = mapped.grid, np.random.default_rng(0)
    if goal is not None:
        planner.set_goal(goal)

    def belief(x, y, sigma):
        return rng.normal([x, y, 0], sigma, (200, 3)), np.ones(200) / 200

    main, others = belief(*source), others and [belief(*each) for each in others]
    poses = [np.array([2.3, 3.0, 0.5])]
    for time_s in np.arange(0, duration_s, 0.1):
        ranges_m = lidar.scan(poses[-1], FLAT) + rng.normal(0, 0.01, 360)
        planner.see(to_world(poses[-1], lidar.returns(ranges_m)))
        twist = planner.command(time_s, poses[-1], State.SEARCHING, *main, others)
        poses.append(advance(poses[-1], twist, 0.1))
    places_m = np.array(poses)[:, :2]
    assert FLAT.clearance_m(places_m).min() > DRIVE.footprint_radius_m + 0.03
    return places_m


@pytest.mark.parametrize("searching_rooms", [True, False])
def test_it_goes_through_the_door_to_see_a_source_behind_the_wall(searching_rooms):
    places_m = drive(32, search_other_rooms=searching_rooms)
    nearest_m = np.linalg.norm(places_m - BEHIND_THE_WALL, axis=1).min()
    assert (places_m[-1, 0] > 3.5 and 0.5 < nearest_m < 1.3) == searching_rooms


def test_a_goal_in_the_next_room_is_reached():
    assert np.linalg.norm(drive(36, goal=np.array([6.0, 2.5]))[-1] - [6.0, 2.5]) < 0.2


def test_a_placed_source_that_the_lidar_misses_is_not_passed_in_a_doorway():
    source = (3.45, 0.9, 0.04)
    assert np.linalg.norm(drive(30, source=source) - source[:2], axis=1).min() > 0.45


def test_a_mapped_wall_that_the_lidar_sees_through_is_not_crossed():
    glass_door = Plan.room((7, 4), [[[3.4, 0], [3.5, 4]]])
    assert drive(30, goal=np.array([5.0, 0.9]), mapped=glass_door)[:, 0].max() < 3.2


def test_a_belief_that_stays_vague_is_left_for_the_room_next_door():
    assert drive(70, source=(1.5, 2.5, 0.6))[:, 0].max() > 3.8


def test_three_sources_that_never_get_placed_are_each_passed_within_a_minute():
    first, *others = sources = [(0.5, 3.4, 0.2), (0.6, 0.6, 0.2), (5.5, 1.0, 0.2)]
    places_m = drive(60, source=first, others=others)
    nearest_m = cdist(np.array(sources)[:, :2], places_m).min(axis=1)
    assert nearest_m.min() > 0.5 and nearest_m.max() < 1.4


def test_several_sources_are_no_reason_to_leave_a_room_that_it_is_to_stay_in():
    sources = {"source": (0.5, 3.4, 0.2), "others": [(0.6, 0.6, 0.2)]}
    places_m = drive(40, **sources, search_other_rooms=False)
    assert places_m[:, 0].max() < 3.4 and places_m[:, 1].min() < 1.8


def test_a_way_is_less_likely_to_be_open_the_farther_it_leads_through_the_unexplored():
    cells = np.full((40, 120), UNKNOWN, np.int8)
    cells[:, :40] = FREE
    grid, nothing = OccupancyGrid(cells, 0.05, np.zeros(3)), Obstacles(np.empty((0, 2)), 0.3)
    ways = Ways(np.zeros(2), np.array([6.0, 2.0]), nothing, grid)
    ways.set_out(np.array([0.5, 1.0]))
    chances = ways.chances()[[ways.index(np.array([x, 1.0])) for x in (1.8, 4, 6)]]
    assert chances == pytest.approx(np.exp([0, -1, -2]), rel=0.06)
