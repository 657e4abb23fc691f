"""A seeded slice of the evaluation, with limits that leave room for rounding but not for a fault.

The seeds are neither those of the published tables nor those used in tuning.
"""

import numpy as np
import pytest

from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.case import Data
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.runs.runner import run_cases
from active_localization.evaluation.suites import measured, paper, robot, standard, sweeps
from active_localization.evaluation.trial import simulated

SEED = 50_000


def measure(cases, row):
    return Runs(
        [metrics for _, metrics in run_cases([case for case in cases if case.row == row], jobs=2)]
    )


def test_searching(data):
    runs = measure(standard.cases(Data(data), SEED, 6), "Default")
    assert np.median(runs.values("error_m")) < 0.08 and runs.values("near").mean() > 0.9
    assert np.median(runs.values("rmse_10_m")) < 0.2
    assert np.median(runs.values("settled_s")) < 15
    assert runs.values("covered").mean() > 0.82 and runs.values("covered_10").mean() > 0.82
    # So few runs cannot show a coverage of 99% or more, but they show an ellipse that is too wide.
    assert np.median(runs.values("semi_major_m")) < min(0.15, 5 * np.median(runs.values("error_m")))
    assert runs.values("nearest_m").min() > 0.5 and not runs.values("bumps").any()


def test_on_the_way_to_a_goal(data):
    """The planner's deadline, without the turns by which the guard tests the lidar in a hall."""
    runs = measure(standard.cases(Data(data), SEED, 3, {"drive_without_lidar": True}), "To a goal")
    assert runs.values("reached").all() and runs.values("goal_ratio").max() < 1.6
    assert np.median(runs.values("error_m")) < 0.2


def test_a_robot_that_never_moves_stays_unsure(data):
    runs = measure(standard.cases(Data(data), SEED, 2), "Never moves")
    assert runs.values("covered").mean() > 0.85 and not runs.values("found").any()


def test_a_moved_source_is_found_again(data):
    runs = measure(standard.cases(Data(data), SEED, 2), "Source moved at 30 s")
    assert np.median(runs.values("recovery_s")) < 20


@pytest.mark.parametrize(
    ("row", "limit_m"),
    [
        ("Steady noise source, 10 dB below", 0.15),
        ("Two talkers", 0.15),
        ("14 s weave past a talker, no planner", 0.3),
    ],
)
def test_harder_scenes(data, row, limit_m):
    assert np.median(measure(sweeps.cases(Data(data), SEED, 5), row).values("error_m")) < limit_m


@pytest.mark.parametrize("row", measured.ROOMS.values())
def test_locate_in_measured_rooms(data, row):
    cases = [case for case in measured.cases(Data(data), SEED, 3) if case.table == "locate"]
    assert np.median(measure(cases, row).values("error_m")) < 0.2


def test_a_real_heads_errors_do_not_pass_for_a_walk(data):
    cases = [case for case in measured.cases(Data(data), SEED, 8) if case.table == "locate"]
    runs = measure(cases, "Aachen stairway")
    assert np.sum(runs.values("error_m") > 0.4) <= 1 and runs.values("covered").sum() >= 7


def test_locate_in_a_room_by_pyroomacoustics(data):
    assert (
        measured.reference_path(Data(data).head("CIPIC KEMAR"), SEED, max_order=12)["error_m"]
        < 0.15
    )


def test_the_bundled_head_and_speech_need_no_data():
    errors_m = [simulated({"seed": SEED + run}, duration_s=30)["error_m"] for run in range(3)]
    assert np.median(errors_m) < 0.1


@pytest.mark.parametrize(("preset", "limit_m"), [("paper", 0.6), ("paper_bearing_only", 1.0)])
def test_the_papers_method_in_the_papers_scene(data, preset, limit_m):
    scenes = [paper.paper_scene(Data(data), SEED + run, 0.25) | PRESETS[preset] for run in range(5)]
    assert np.median([simulated(scene, "goal", 12)["error_m"] for scene in scenes]) < limit_m


@pytest.mark.parametrize("side", ["front", "back"])
def test_front_and_back_with_other_heads(data, side):
    cases = [
        c for c in measured.cases(Data(data), SEED, 5) if (c.table, c.column) == ("sides", side)
    ]
    assert np.mean([metrics["confused"] for _, metrics in run_cases(cases, jobs=2)]) <= 0.2


def test_a_head_off_the_axle_and_turned_aside():
    mount = {"head_x_m": -0.15, "head_y_m": 0.1, "head_yaw_deg": 60}
    assert simulated({"seed": SEED, **mount}, duration_s=35)["error_m"] < 0.1


@pytest.mark.parametrize(("true_head", "head"), [("pair:0.15", "pair:0.15"), ("", "sphere:0.175")])
def test_heads_made_from_the_spacing(true_head, head):
    assert (
        simulated({"seed": SEED, "true_head": true_head, "head": head}, duration_s=40)["error_m"]
        < 0.2
    )


def test_among_obstacles(data):
    runs = measure(robot.cases(Data(data), SEED, 1), robot.OBSTACLES)
    assert not runs.values("bumps").any() and runs.values("reached").mean() > 0.8


def test_the_robots_own_noise_is_not_chased(data):
    cases = list(robot.cases(Data(data), SEED, 4))
    assert np.median(measure(cases, "Own noise").values("error_m")) < 0.2
    assert not measure(cases, robot.NO_SOURCE).values("reported").any()
