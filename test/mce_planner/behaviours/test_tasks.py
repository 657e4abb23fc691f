"""The tasks behind the guard, on made-up beliefs."""

from dataclasses import replace

import numpy as np
import pytest
from driven_bench import Robot, found_at, source_at

from audition_core.geometry import azimuth_and_distance
from localizer.localizer import State
from mce_planner.guard.state import Kind
from mce_planner.target import Target
from mce_planner.task import TaskState

RADIUS_M = 0.22


@pytest.fixture
def robot(bench):
    def make(kind, *things, **values):
        robot = Robot(bench, np.vstack([bench.box(-1.5, -1.6, 4, 1.4), *things]), **values)
        robot.run(0.1)
        assert robot.controller.start(kind) is None
        return robot

    return make


def legs(x, y):
    """Two octagons, side by side across the x axis."""
    corners = 0.06 * np.exp(0.25j * np.pi * np.arange(8)) + x + 1j * (y + np.array([[-0.1], [0.1]]))
    return np.stack([corners, np.roll(corners, 1, axis=1)], axis=-1).reshape(-1, 2)


def ray(azimuth, state=State.SEARCHING):
    """A direction from the start, and no distance."""
    rng = np.random.default_rng(0)
    places = rng.uniform(1, 4, 300) * np.exp(1j * rng.normal(azimuth, 0.04, 300))
    return Target(state, np.c_[places.real, places.imag, np.zeros(300)], np.full(300, 1 / 300))


def change(robot, **values):
    planner = robot.controller.planner
    planner.settings = replace(planner.settings, **values)


def seen_from(robot, *place_m):
    azimuth, distance_m = azimuth_and_distance(robot.base.pose, np.array(place_m))
    assert abs(azimuth) < 0.1
    return distance_m


@pytest.mark.parametrize(("source_m", "sofa"), [((2.2, 0.7), 0), ((-1, -1), 0), ((2.6, 0), 1)])
def test_an_approach_waits_for_a_sound_and_ends_facing_it(robot, bench, source_m, sofa):
    robot = robot(Kind.APPROACH, *[bench.box(2.1, -1.6, 4, 1.4)] * sofa)
    assert not robot.run(0.5).any() and robot.says() == ("searching", "waiting for a sound")
    assert robot.run(0.5, source_at(*source_m)).any() and robot.says() == ("searching", "listening")
    robot.run(0.2, found_at(*source_m))
    assert robot.says() == ("approaching", "driving to the source")
    robot.run(25, found_at(*source_m))
    assert robot.task.state is TaskState.ARRIVED and not robot.run(1, found_at(0, 0))[3:].any()
    assert seen_from(robot, *source_m) == pytest.approx(0.6 + 0.25 * sofa, abs=0.08)


def test_a_belief_that_is_narrow_only_now_and_then_is_no_arrival(robot):
    robot, narrow = robot(Kind.APPROACH), replace(found_at(1, 0), state=State.SEARCHING)
    for _ in range(3):
        robot.run(0.3, ray(0))
        robot.run(10, narrow)
    assert robot.task.state is not TaskState.ARRIVED
    robot.run(10, narrow)
    assert robot.task.state is TaskState.ARRIVED


def test_speed_stand_off_and_target_may_change_on_the_way(robot):
    robot = robot(Kind.APPROACH)
    both = replace(found_at(2.5, 0), id=1, others=(replace(found_at(1.2, 1), id=2),))
    assert robot.run(3.2, both)[:, 0].max() > 0.2 and robot.task.progress.source_id == 1
    change(robot, approach_speed_m_s=0.1, stand_off_m=0.9, source_id=2)
    assert robot.run(25, both)[3:, 0].max() == pytest.approx(0.1)
    assert robot.task.state is TaskState.ARRIVED
    assert seen_from(robot, 1.2, 1) == pytest.approx(0.9, abs=0.05)


def test_it_draws_back_to_a_stand_off_that_it_is_inside(robot):
    robot = robot(Kind.APPROACH, stand_off_m=1.4)
    robot.run(20, found_at(0.7, 0))
    assert robot.task.state is TaskState.ARRIVED
    assert seen_from(robot, 0.7, 0) == pytest.approx(1.4, abs=0.2)


def test_a_source_that_is_not_listed_or_is_walled_off_is_a_failure(robot, bench):
    lost = robot(Kind.APPROACH, source_id=3)
    assert not lost.run(4, replace(found_at(2, 0), id=1)).any()
    assert lost.says() == ("failed", "no source has the id 3")
    walled = robot(Kind.APPROACH, bench.box(0.6, -1.6, 0.7, 1.4), strategy="one_step")
    walled.run(60, found_at(3, 0))
    assert walled.task.state is TaskState.FAILED and "no way leads nearer" in walled.task.reason


def test_an_armed_task_ignores_old_calls_and_its_time_runs_from_the_new_one(robot):
    robot = robot(Kind.APPROACH, wait_for_call=True, time_limit_s=2)
    old = replace(found_at(3, 0), id=1, last_s=0.0)
    assert not robot.run(3, old).any() and robot.says() == ("searching", "waiting for a call")
    assert 20 <= len(robot.run(5, replace(old, last_s=3.0))) <= 22  # It may take a tick to end.
    assert robot.says() == ("failed", "out of time while driving to the source")


def test_one_short_call_is_enough_if_someone_stands_in_its_direction(robot):
    robot = robot(Kind.APPROACH, legs(2.5, 0.5), legs(1.0, -1.0))
    robot.run(20, ray(0.2, State.SILENT))
    assert robot.task.state is TaskState.ARRIVED
    assert seen_from(robot, 2.5, 0.5) == pytest.approx(0.65, abs=0.1)


def test_a_likely_caller_who_lets_the_robot_stand_before_them_is_an_arrival(robot):
    robot = robot(Kind.APPROACH, legs(2.0, 0))
    robot.run(15, source_at(2, 0, 1.3, State.SILENT))
    assert robot.task.state is TaskState.ARRIVED and seen_from(robot, 2, 0) < 0.75


def test_with_nobody_in_view_the_likeliest_place_is_visited_but_is_no_arrival(robot):
    robot = robot(Kind.APPROACH, time_limit_s=12)
    robot.run(13, source_at(2, 0, 0.5, State.SILENT))
    assert seen_from(robot, 2, 0) == pytest.approx(0.9, abs=0.15)  # Farther, for its doubt.
    assert robot.task.state is TaskState.FAILED
    assert robot.task.reason.startswith("out of time while waiting for another sound")


def test_a_bystander_in_line_with_a_caller_who_goes_on_is_no_arrival(robot):
    robot = robot(Kind.APPROACH, legs(1.2, 0))
    robot.run(6, ray(0.0))
    assert robot.task.active
    robot.run(40, found_at(3.3, 0))
    assert robot.task.state is TaskState.ARRIVED and seen_from(robot, 3.3, 0) < 0.75


@pytest.mark.parametrize("kind", [Kind.APPROACH, Kind.SEARCH, Kind.GOAL])
def test_it_keeps_off_a_silent_person_in_its_way(robot, kind):
    robot, gaps_m = robot(Kind.SEARCH if kind is Kind.GOAL else kind, person := legs(1.3, 0.1)), []
    if kind is Kind.GOAL:
        robot.controller.set_goal(np.array([3.0, 0]))
    for _ in range(70):
        robot.run(0.3, found_at(3.3, 0) if kind is Kind.APPROACH else source_at(3.3, 0, 0.1))
        gaps_m.append(np.abs(person - complex(*robot.base.pose[:2])).min() - RADIUS_M)
    assert min(gaps_m) > 0.3 and robot.base.pose[0] > 2


def test_locate_ends_when_the_source_is_found(robot):
    robot = robot(Kind.LOCATE)
    assert robot.run(1, source_at(2, 0)).any() and robot.task.active
    robot.run(1, source_at(2, 1, 0.001, State.FOUND))
    assert robot.says() == ("arrived", "found at (2.00, 1.00) m")


def test_face_needs_only_a_direction_and_glances_aside_between_front_and_back(robot):
    robot, front, back = robot(Kind.FACE), ray(0.0), ray(np.pi)
    either = replace(front, particles_m=np.vstack([front.particles_m, back.particles_m])[::2])
    twists = robot.run(3, either)
    assert robot.task.state is TaskState.SEARCHING and twists[:, 1].any()
    twists = np.vstack([twists, robot.run(6, back)])
    assert robot.says() == ("arrived", "facing the source") and not twists[:, 0].any()
    seen_from(robot, -2, 0)


@pytest.mark.parametrize("talking", [True, False], ids=["by ear alone", "by the legs in silence"])
def test_follow_stays_with_a_walker_until_its_time_is_up(robot, talking):
    robot, gaps_m = robot(Kind.FOLLOW, time_limit_s=15), []
    room = robot.base.walls

    def walk():
        x, y = 1.2 + 0.015 * robot.ticks, 0.5 * np.sin(robot.ticks / 50)
        gaps_m.append(np.hypot(*(robot.base.pose[:2] - [x, y])))
        if talking:
            heard = source_at(x, y, 0.25)
            return replace(heard, id=1, last_s=robot.ticks / 10, velocity_m_s=np.array([0.15, 0]))
        robot.base.walls = np.vstack([room, legs(x, y)])
        return replace(found_at(1.2, 0), id=1, last_s=0.0)

    robot.run(16, walk)
    assert robot.says() == ("arrived", "followed the source until the time was up")
    assert min(gaps_m) > 0.8 and max(gaps_m[110:]) < 1.15


def test_follow_keeps_to_a_walkers_legs_when_an_echo_becomes_the_main_source(robot):
    robot, place_m = robot(Kind.FOLLOW), np.zeros(2)
    room = robot.base.walls

    def walk():
        place_m[0] = 1.2 + 0.015 * robot.ticks
        robot.base.walls = np.vstack([room, legs(*place_m)])
        echo = robot.ticks > 50
        heard = source_at(-1, 1, 0.3) if echo else source_at(*place_m, 0.2)
        return replace(heard, id=1 + echo, last_s=robot.ticks / 10)

    robot.run(11, walk)
    assert seen_from(robot, *place_m) < 1.2


def test_follow_goes_round_the_corner_behind_which_a_silent_walker_has_vanished(robot, bench):
    robot = robot(Kind.FOLLOW, bench.box(-1.5, 0.5, 1.8, 0.6), bench.box(1.7, 0.6, 1.8, 1.4))
    room, place_m = np.vstack([bench.box(-1.5, -1.6, 3.3, 4), robot.base.walls[4:]]), np.zeros(2)

    def walk():
        along_m = 0.015 * robot.ticks
        place_m[:] = 1.1 + min(along_m, 1), np.clip(along_m - 1, 0, 2.6)
        robot.base.walls = np.vstack([room, legs(*place_m)])
        return replace(found_at(1.1, 0), id=1, last_s=0.0)

    robot.run(30, walk)
    assert seen_from(robot, *place_m) < 1.1


@pytest.mark.parametrize("every_s", [0, 2])
def test_a_parked_robot_steps_aside_only_if_asked(robot, every_s):
    robot, sides_m = robot(Kind.SEARCH, sidestep_every_s=every_s), []
    for _ in range(20):
        robot.run(1, found_at(2, 0))
        sides_m.append(abs(robot.base.pose[1]))
    assert max(sides_m) == pytest.approx(0.3 * bool(every_s), abs=0.06)
