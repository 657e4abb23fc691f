from dataclasses import replace

import numpy as np
import pytest
from driven_bench import SILENCE, Robot, source_at

from active_localization.evaluation.closed_loop import ClosedLoop
from localizer.localizer import State
from mce_planner.guard.state import Kind
from sim_bridge.world.plan import Plan

FAINT = replace(SILENCE, faint=True)


def robot_in_a_hall(bench, kind, **values):
    robot = Robot(bench, bench.box(-1, -1, 9, 2), **values)
    robot.controller.add_map(Plan.room((10, 3)).grid.in_frame(np.array([-1.0, -1, 0])))
    robot.run(0.1)
    assert robot.controller.start(kind) is None
    return robot


@pytest.mark.parametrize("kind", [Kind.SEARCH, Kind.APPROACH])
def test_it_explores_for_a_faint_sound_but_its_own_noise_does_not_keep_it_going(bench, kind):
    robot = robot_in_a_hall(bench, kind)
    assert not robot.run(0.5, FAINT).any() and not robot.run(9).any()
    robot.run(20, FAINT)
    assert robot.says() == ("searching", "exploring for a faint sound") and robot.base.pose[0] > 3
    robot.run(2, FAINT)
    assert not robot.run(10).any() and robot.says() == ("searching", "waiting for a sound")


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Kind.FACE, {}),
        (Kind.APPROACH, {"wait_for_call": True}),
        (Kind.SEARCH, {"search_other_rooms": False}),
    ],
)
def test_a_robot_that_is_to_stay_does_not_explore(bench, kind, values):
    assert not robot_in_a_hall(bench, kind, **values).run(3, FAINT).any()


@pytest.mark.parametrize(("sigma_m", "leaves"), [(0.05, False), (1.5, True)])
def test_a_silent_source_is_left_for_a_faint_sound_unless_it_is_placed(bench, sigma_m, leaves):
    silent = replace(source_at(2, 0, sigma_m, State.SILENT), faint=True)
    assert robot_in_a_hall(bench, Kind.SEARCH).run(3, silent).any() == leaves


def test_the_robots_own_fan_is_no_faint_sound():
    loop = ClosedLoop({"source_on": False, "own_noise": True, "t60_s": 0.2})
    reports = [loop.step(np.zeros(2)).report for _ in range(40)]
    assert reports[-1].reason != "no sound above the noise floor"
    assert not any(report.faint for report in reports[10:])
