"""The planner behind the guard, in rooms that share no code with the project's simulator."""

from dataclasses import replace

import numpy as np
import pytest
from driven_bench import SILENCE, Robot, found_at, source_at

from localizer.localizer import State
from mce_planner.controller import Pilot
from mce_planner.guard.state import GuardState, Kind
from mce_planner.task import TaskState


@pytest.fixture
def robot(bench):
    return lambda *walls, **values: Robot(bench, *walls, **values)


def test_it_searches_by_itself_until_it_is_stopped_and_again_after_start(robot):
    robot = robot()
    assert robot.task.state is TaskState.IDLE
    assert not robot.run(0.3).any() and robot.says() == ("searching", "waiting for a sound")
    assert robot.run(1, source_at(2, 0))[-1].any() and robot.says() == ("searching", "listening")
    robot.controller.stop()
    robot.controller.set_goal(np.array([1.0, 0]))
    assert not robot.run(1, source_at(2, 0)).any()
    assert robot.says() == ("cancelled", "stopped; waiting for `start`")
    assert robot.controller.start() is None
    assert robot.run(1, source_at(2, 0))[-1].any()
    robot.run(0.1, source_at(2, 0, 0.05, State.FOUND))
    assert robot.task.state is TaskState.SEARCHING and "found" in robot.task.reason


def test_it_arrives_and_only_another_goal_moves_it_again(robot):
    robot = robot(goal="0.8,0")
    robot.run(0.2)
    assert robot.says() == ("approaching", "driving to the goal")
    assert not robot.run(15)[-1].any() and robot.says() == ("arrived", "at the goal")
    assert robot.base.pose[0] == pytest.approx(0.8, abs=0.16)
    robot.controller.set_goal(np.array([0.8, 0]))
    assert not robot.run(0.5).any() and robot.task.state is TaskState.ARRIVED
    robot.controller.set_goal(np.array([1.5, 0]))
    assert robot.run(0.5)[-1].any() and robot.task.state is TaskState.APPROACHING


def test_it_fails_with_the_guards_reason_and_stays_failed(robot):
    robot = robot(goal="2.5,0")
    robot.run(1)
    robot.error = lambda twist: -twist
    robot.run(5)
    assert robot.task.state is TaskState.FAILED and "no progress" in robot.task.reason
    robot.error = lambda twist: 0
    assert not robot.run(1).any()


@pytest.mark.parametrize("listen_for", ["main", "all"])
def test_it_goes_on_to_other_sources_only_if_asked(robot, listen_for):
    robot = robot(listen_for=listen_for)
    robot.run(4, replace(found_at(-1, 0), id=1, others=(replace(source_at(2.5, 0), id=2),)))
    assert (robot.base.pose[0] > 0.3) == (listen_for == "all")


def test_it_drives_round_a_placed_source_that_the_lidar_misses_and_that_is_not_sought(robot):
    robot, nearest_m = robot(), np.inf
    sources = replace(source_at(4, 0, 0.6), id=1, others=(replace(source_at(1.3, 0, 0.08), id=2),))
    robot.controller.set_goal(np.array([2.8, 0]))
    for _ in range(100):
        robot.run(0.3, sources)
        nearest_m = min(nearest_m, np.hypot(robot.base.pose[0] - 1.3, robot.base.pose[1]))
    assert nearest_m > 0.4 and robot.task.state is TaskState.ARRIVED


def test_on_its_way_to_another_source_it_drives_round_the_main_one(robot, bench):
    robot, nearest_m = robot(bench.box(-1, -2, 5, 2), listen_for="all"), np.inf
    sources = replace(found_at(1.2, 0), id=1, others=(replace(source_at(4, 0, 0.2), id=2),))
    for _ in range(100):
        robot.run(0.3, sources)
        nearest_m = min(nearest_m, np.hypot(robot.base.pose[0] - 1.2, robot.base.pose[1]))
    assert nearest_m > 0.45 and robot.base.pose[0] > 2


def test_a_simulation_starts_in_a_hall_where_the_lidar_sees_nothing(robot, bench):
    robot = robot(bench.box(-9, -9, 9, 9), goal="1,0")
    robot.run(10)
    assert robot.task.state is TaskState.ARRIVED


def test_a_search_keeps_to_its_fence(robot, bench):
    robot = robot(bench.box(-1.5, -1.5, 6, 1.5), search_radius_m=1.0)
    reach_m = []
    for _ in range(15):
        robot.run(1, source_at(5, 0))
        reach_m.append(np.hypot(*robot.base.pose[:2]))
    assert 0.7 < max(reach_m) < 1.05


@pytest.mark.parametrize("seed", range(3))
def test_poor_odometry_and_a_narrow_doorway_do_not_stop_a_sound_robot(robot, bench, seed):
    rng = np.random.default_rng(seed)
    door_m = rng.uniform(-1, 0.25)
    wall = [bench.box(1.5, -2, 1.62, door_m), bench.box(1.5, door_m + 0.75, 1.62, 2)]
    robot = robot(np.vstack([bench.box(-1, -2, 4.5, 2), *wall]), goal="3,0", seed=seed)
    robot.base.noise_m, slip_tick = 0.01, rng.integers(5, 60)

    def error(twist):
        slip_rad_s = np.radians(100) * (robot.ticks == slip_tick)
        return twist * rng.normal(0.02, 0.05, 2) + [0, np.radians(0.5) + slip_rad_s]

    robot.error = error
    robot.run(60)
    assert robot.says() == ("arrived", "at the goal") and robot.base.pose[0] > 2


def test_a_pilot_gives_up_in_time_however_often_its_goal_is_repeated():
    pilot = Pilot({"strategy": "one_step"})
    pilot.follow(GuardState(1, Kind.GOAL, live=True, reason=""))
    for time_s in range(0, 90, 3):
        pilot.set_goal(np.array([2.0, 0]))
        pilot.add_pose(time_s, np.zeros(3))
        assert pilot.command(SILENCE).any() or time_s > 60
    assert (pilot.task.state, pilot.task.reason) == (
        TaskState.FAILED,
        "the goal was not reached in time",
    )


def test_a_hold_pauses_a_task_and_a_jump_ends_it():
    pilot = Pilot({})
    pilot.add_pose(0, np.zeros(3))
    pilot.follow(GuardState(1, live=True, reason="no usable scan"))
    assert not pilot.command(source_at(2, 0)).any()
    assert (pilot.task.state, pilot.task.reason) == (TaskState.SEARCHING, "no usable scan")
    pilot.follow(order := GuardState(1, live=True, reason=""))
    assert pilot.command(source_at(2, 0)).any()
    pilot.forget()
    pilot.follow(order)
    pilot.add_pose(1, np.ones(3))
    assert not pilot.command(source_at(2, 0)).any() and pilot.task.state is TaskState.FAILED


def test_the_guards_state_comes_whole_through_its_table():
    state = GuardState(7, Kind.GOAL, True, False, True, False, "it does not cover the 170° ahead")
    assert GuardState.of(state.table()) == state
