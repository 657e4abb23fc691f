from dataclasses import replace

import numpy as np
import pytest

from active_localization.configuration.presets import PRESETS
from audition_core.drive import DriveSettings, advance
from audition_core.geometry import azimuth_and_distance, to_world
from audition_core.heads.mount import MountSettings
from localizer.localizer import State
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings
from mce_planner.strategies.rollouts import travel_time_s
from sim_bridge.world import lidar
from sim_bridge.world.plan import Plan

DRIVE = DriveSettings()
NOTHING = np.empty((0, 3))
STRATEGIES = ["rollouts", "one_step"]


def blob(x, y, sigma=0.08):
    return np.random.default_rng(0).normal([x, y, 0], sigma, (500, 3))


def ray():
    return np.random.default_rng(0).normal([3, 0, 0], [1.0, 0.05, 0.1], (500, 3))


def drive(
    planner,
    particles,
    duration_s,
    state=State.SEARCHING,
    start=(0, 0, 0),
    floor=None,
    boxes=(),
):
    """Poses and twists while the belief stays as it is."""
    pose, rows = np.array(start, float), []
    weights = np.ones(len(particles)) / max(len(particles), 1)
    plan = floor and Plan.room(floor, boxes)
    for time_s in np.arange(0, duration_s, 0.1):
        if plan:
            planner.see(to_world(pose, lidar.returns(lidar.scan(pose, plan))))
        twist = planner.command(time_s, pose, state, particles, weights)
        pose = advance(pose, twist, 0.1)
        rows.append([*pose, *twist])
    return np.array(rows)[:, :3], np.array(rows)[:, 3:]


def planner(**settings):
    return Planner(PlannerSettings(**settings), DRIVE, MountSettings())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_it_stands_still_in_silence(strategy):
    assert not drive(planner(strategy=strategy), NOTHING, 2, State.SILENT)[1].any()


def test_once_sure_it_faces_the_source_and_stands_until_it_is_unsure_again():
    robot = planner()
    poses, twists = drive(robot, blob(0, 1), 6, State.FOUND)
    assert not twists[:, 0].any() and not twists[30:].any()
    assert abs(azimuth_and_distance(poses[-1], np.array([0, 1]))[0]) < 0.2
    assert drive(robot, ray(), 3)[1][:, 0].max() > 0.2


def test_the_papers_robot_drives_on_however_sure_it_is():
    paper = Planner(PlannerSettings.pick(PRESETS["paper"]), DRIVE, MountSettings())
    twists = drive(paper, blob(0, 2), 6, State.FOUND)[1]
    assert twists[30:].any(axis=1).mean() > 0.5


def test_a_goal_whose_frame_moves_is_followed():
    robot = planner()
    robot.set_goal(np.array([1.0, 0]))
    drive(robot, NOTHING, 0.1, State.SILENT)
    robot.move_goal(np.array([1.0, 0.6]))
    poses, _ = drive(robot, NOTHING, 12, State.SILENT)
    assert robot.arrived and np.linalg.norm(poses[-1, :2] - [1, 0.6]) < 0.2


def test_it_leaves_the_line_of_sight_to_learn_the_distance():
    poses, _ = drive(planner(), ray(), 5)
    assert abs(poses[-1, 1]) > 0.4


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_commands_are_smooth_within_limits_and_never_reverse(strategy):
    _, twists = drive(planner(strategy=strategy), ray(), 15)
    wheels = twists[:, :1] + twists[:, 1:] * np.array([-1, 1]) * DRIVE.wheel_separation_m / 2
    assert twists.any() and twists[:, 0].min() >= 0
    assert abs(wheels).max() <= DRIVE.max_speed_m_s + 1e-9
    assert abs(np.diff(wheels, axis=0)).max() <= 0.1 + 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_it_goes_near_but_keeps_its_stand_off(seed):
    poses, _ = drive(planner(seed=seed), blob(2, 0), 30)
    assert 0.5 < np.hypot(poses[:, 0] - 2, poses[:, 1]).min() < 1.1


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_it_keeps_off_a_wall_behind_which_the_source_seems_to_be(strategy):
    robot = planner(strategy=strategy, goal="5,1.5", goal_weight=0.75)
    poses, _ = drive(robot, blob(4, 1.5, 0.4), 20, start=(1.5, 1.5, 0), floor=(3, 3))
    assert DRIVE.footprint_radius_m < np.minimum(poses[:, :2], 3 - poses[:, :2]).min() < 0.6


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("goal", [(2, 1), (-2, 0)])
def test_it_reaches_a_goal_in_silence_and_stays(strategy, goal):
    robot = planner(strategy=strategy)
    robot.set_goal(np.array(goal, float))
    poses, twists = drive(robot, NOTHING, 16, State.SILENT)
    assert np.linalg.norm(poses[-1, :2] - goal) <= 0.15
    assert robot.arrived and not twists[-10:].any()


def test_rollouts_take_a_detour_but_arrive_in_time():
    _, twists = drive(planner(goal="0,4"), ray(), 30)
    straight_s = travel_time_s(DRIVE, np.zeros(3), np.array([0, 4.0]), 0.15)
    assert 1.1 < np.flatnonzero(twists.any(axis=1))[-1] / 10 / straight_s < 1.6


@pytest.mark.parametrize("settings", [{"strategy": "one_step", "estimator": "regression"}, {}])
def test_lambda_trades_travel_against_listening_and_may_change_on_the_way(settings):
    robot = planner(goal="-4,0", goal_weight=0, detour_factor=20, **settings)
    listening = drive(robot, blob(1.5, 1, 0.5), 8)[0][-1]
    robot = planner(goal="-4,0", goal_weight=0, detour_factor=20, **settings)
    robot.settings = replace(robot.settings, goal_weight=1)
    travelling = drive(robot, blob(1.5, 1, 0.5), 8)[0][-1]
    assert travelling[0] < -1.3 < -0.6 < listening[0]


def test_a_search_stays_within_its_radius():
    robot = planner()
    robot.search(np.zeros(2), 1.0)
    assert 0.7 < np.linalg.norm(drive(robot, blob(5, 0, 0.5), 20)[0][:, :2], axis=1).max() < 1.05


def test_it_gives_up_on_a_goal_that_it_cannot_reach():
    _, twists = drive(
        planner(strategy="one_step", goal="4,1.5"),
        blob(1, 1, 0.5),
        80,
        start=(1.5, 1.5, 0),
        floor=(3, 3),
    )
    assert twists[700:720].any() and not twists[-20:].any()


def test_it_finds_the_way_out_of_a_dead_end():
    boxes = np.array([[[4, 1.5], [4.2, 4.5]], [[2.5, 1.5], [4, 1.7]], [[2.5, 4.3], [4, 4.5]]])
    robot = planner(goal="5.5,3")
    poses, _ = drive(robot, NOTHING, 45, State.SILENT, (3.2, 3, 0), floor=(7, 6), boxes=boxes)
    assert robot.arrived
    assert Plan.room([7, 6], boxes).clearance_m(poses[:, :2]).min() > DRIVE.footprint_radius_m
