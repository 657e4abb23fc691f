"""The guard's decisions, on simulated time."""

from types import SimpleNamespace

import numpy as np
import pytest

from active_localization.configuration.profiles import PROFILES
from mce_planner.guard.ros.hazards import HAZARD_TOPICS

TICK_S = 0.04
INPUTS = ["odometry", "scan", "audio", "planner command"]
GOAL_M = np.array([3.0, 0])


def test_it_sends_nothing_before_an_order_or_while_the_planner_rests(bench):
    base = bench()
    assert not len(base.run(5))
    base.started().wanted = np.zeros(2)
    assert not base.run(1)[-1].any()
    assert not len(base.run(5))


def test_stop_holds_through_a_goal_until_start(bench):
    base = bench().started()
    base.guard.stop()
    assert base.guard.accept_goal(base.now_s, GOAL_M)
    assert not base.run(2).any()
    base.started()


def test_an_order_that_cannot_be_followed_is_not_kept_for_later(bench):
    base = bench()
    base.run(1, without=["scan"])
    assert base.guard.start(base.now_s) == "no usable scan"
    assert not len(base.run(3))


@pytest.mark.parametrize("name", INPUTS)
def test_a_stale_input_stops_the_base_within_half_a_second_and_says_why(bench, name):
    base = bench().started()
    base.run(0.48, without=[name])
    assert not base.twist.any() and base.reason() == f"no usable {name}"
    assert base.run(1)[-1].any()


def test_a_command_that_is_not_finite_counts_as_none(bench):
    base = bench().started()
    base.wanted = np.array([np.nan, 0])
    assert np.isfinite(base.run(0.48)).all() and not base.twist.any()


def test_driving_blind_must_be_asked_for(bench):
    base = bench(needs_lidar=False)
    base.silent = {"scan"}
    assert base.started().run(2)[-1, 0] == 0.2
    base.silent = set()
    base.blind(0, 180, np.inf)
    assert base.run(2)[-1, 0] == 0.2


@pytest.mark.parametrize("profile", PROFILES)
def test_limits_hold_whatever_the_planner_asks(bench, profile):
    base, sent = bench(profile, needs_lidar=False, search_radius_m=100), []
    base.silent = {"scan"}
    base.started()
    for wanted in np.random.default_rng(0).normal(0, [1, 6], (40, 2)):
        base.wanted = wanted
        sent.extend(base.run(0.8))
    twists, drive = np.array(sent), base.drive
    wheels = twists[:, :1] + twists[:, 1:] * np.array([-1, 1]) * drive.wheel_separation_m / 2
    assert abs(wheels).max() == pytest.approx(drive.max_speed_m_s)
    assert twists[:, 0].min() >= 0 and abs(twists[:, 1]).max() <= drive.max_turn_rad_s + 1e-9
    assert abs(np.diff(wheels, axis=0)).max() <= drive.max_acceleration_m_s2 * TICK_S + 1e-9


@pytest.mark.parametrize(("searching", "reach_m"), [(True, 1.2), (False, 2.1)])
def test_the_radius_binds_a_search_but_not_the_way_to_a_goal(bench, searching, reach_m):
    base = bench(search_radius_m=1.0).started()
    if not searching:
        assert base.guard.accept_goal(base.now_s, GOAL_M) is None
    base.run(10)
    assert base.pose[0] == pytest.approx(reach_m - 0.02, abs=0.05)


def test_it_gives_way_to_another_node_and_does_not_come_back_by_itself(bench):
    base = bench().started()
    base.guard.note_foreign_command(base.now_s, ["teleop_keyboard"])
    assert not base.run(0.4).any()
    assert "(teleop_keyboard) commands the base; quit it" in base.guard.start(base.now_s)
    assert not len(base.run(5))
    base.started()


@pytest.mark.parametrize(
    ("topic", "fields", "hazard"),
    [
        (
            "hazard_detection",
            {"detections": [SimpleNamespace(type=0), SimpleNamespace(type=5)]},
            None,
        ),
        (
            "hazard_detection",
            {"detections": [SimpleNamespace(type=0), SimpleNamespace(type=2)]},
            "a cliff",
        ),
        ("sensor_state", {"bumper": 0, "cliff": 812.0}, None),
        ("sensor_state", {"bumper": 1, "cliff": 0.0}, "a bump"),
    ],
)
def test_what_counts_as_a_hazard(topic, fields, hazard):
    assert HAZARD_TOPICS[topic][1](SimpleNamespace(**fields)) == hazard


def test_a_refused_start_does_not_undo_stop(bench):
    base = bench()
    base.guard.stop()
    base.run(1, without=["scan"])
    assert base.guard.start(base.now_s) == "no usable scan"
    base.run(1)
    assert "stopped" in base.guard.accept_goal(base.now_s, GOAL_M)


def test_a_hazard_refuses_orders_for_as_long_as_it_lasts(bench):
    base = bench().started()
    base.guard.note_hazard("hazard", "a bump")
    assert not base.run(0.1).any()
    assert base.guard.start(base.now_s) == "the base reports a bump"
    base.guard.note_hazard("hazard", None)
    assert not base.run(2).any()
    base.started()


def test_one_lost_scan_is_a_hiccup(bench):
    base = bench().started()
    base.run(0.2, without=["scan"])
    base.scan_delay_s = 0.08
    assert base.run(3)[-1, 0] == pytest.approx(0.2)


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("outage_s", [1.2, 4, 25])
def test_an_order_lapses_after_an_outage(bench, name, outage_s):
    base = bench().started()
    base.run(outage_s, without=[name])
    assert not len(base.run(3)) and base.reason() == f"the order lapsed: no usable {name}"
    base.started()


def test_an_order_lapses_while_the_guards_own_process_is_frozen(bench):
    base = bench().started()
    base.ticks, base.twist = base.ticks + 100, np.zeros(2)
    assert not base.run(3).any()


def stall(base):
    base.grip = np.zeros(2)
    base.run(3)
    base.grip = np.ones(2)


def bump(base):
    base.guard.note_hazard("hazard", "a bump")
    base.run(0.2)
    base.guard.note_hazard("hazard", None)


@pytest.mark.parametrize("step_m", [0, 0.3], ids=["the same goal", "a moving goal"])
@pytest.mark.parametrize(
    "fault",
    [
        stall,
        bump,
        lambda base: base.run(4, without=["odometry"]),
        lambda base: base.guard.note_jump(),
        lambda base: base.guard.note_foreign_command(base.now_s),
    ],
)
def test_a_stream_of_goals_does_not_undo_a_stop_but_a_new_goal_does(bench, fault, step_m):
    base = bench()
    base.goal_m = GOAL_M
    assert base.run(2.2)[-1].any()
    fault(base)
    for _ in range(20):
        base.goal_m = base.goal_m + step_m
        assert not base.run(1).any()
    assert "only repeated" in base.reason()
    base.goal_m = None
    base.run(3)
    assert base.guard.accept_goal(base.now_s, -GOAL_M) is None and base.run(1)[-1].any()


def test_a_repeated_goal_rides_out_a_hiccup(bench):
    base = bench()
    base.goal_m = GOAL_M
    base.run(2.4)
    base.run(0.68, without=["audio"])
    assert base.run(0.5)[-1].any()


@pytest.mark.parametrize("after_s", [0.2, 1.0, 2.2])
@pytest.mark.parametrize("grip", [(0, 0), (0, 1), (1, 0), (0.1, 0.1)])
def test_a_stall_of_either_wheel_ends_the_drive_within_3_s(bench, grip, after_s):
    base = bench().started()
    base.run(after_s)
    base.grip = np.array(grip)
    assert base.run(2.4)[-1].any()
    base.run(0.6)
    assert not base.twist.any() and "no progress" in base.reason()
    base.grip = np.ones(2)
    assert not base.run(3).any()


def test_the_base_does_not_swing_into_a_wall_about_a_stuck_wheel(bench):
    base = bench(walls=bench.box(-2, -2, 0.6, 2)).started()
    base.run(6)
    base.grip, base.wanted = np.array([0, 1]), np.array([0, 1.5])
    base.run(3)
    assert base.least_gap_m > 0.005 and "no progress" in base.reason()


def test_a_sluggish_base_is_no_stall(bench):
    base = bench().started()
    base.grip = np.array([0.5, 0.4])
    for wanted in np.random.default_rng(0).uniform([0, -1.5], [0.1, 1.5], (40, 2)):
        base.wanted = wanted
        base.run(0.4)
    assert base.reason() is None


@pytest.mark.parametrize("delay_s", [1, 3])
def test_a_base_whose_messages_are_all_late_is_not_driven_into_a_wall(bench, delay_s):
    base = bench(walls=bench.box(-2, -2, 0.7, 2))
    base.odometry_delay_s = base.scan_delay_s = delay_s
    base.run(5)
    for _ in range(20):
        base.guard.start(base.now_s)
        base.run(1)
    assert base.least_gap_m > 0.1 and f"odometry: it arrives {delay_s}.0 s late" in base.reason()


@pytest.mark.parametrize("behind_s", [0.3, 2.0])
def test_a_base_whose_clock_is_slow_drives_at_full_speed(bench, behind_s):
    base = bench(walls=bench.box(-0.6, -0.6, 3, 0.6))
    base.clock_behind_s = behind_s
    assert base.started().run(5)[-1, 0] == pytest.approx(0.2)


def test_what_late_odometry_shows_of_a_teleop_is_no_answer_to_us(bench):
    base = bench(walls=bench.box(-2, -2, 1.2, 2))
    base.odometry_delay_s = base.scan_delay_s = 2
    base.run(6)
    base.twist = np.array([0.1, 0])
    base.run(2)
    base.twist = np.zeros(2)
    base.run(1.2)
    assert base.guard.start(base.now_s) is None
    base.run(15)
    assert base.least_gap_m > 0.01


def test_a_slow_clock_and_one_slow_start_do_not_stop_the_base_for_good(bench):
    base = bench()
    base.clock_behind_s, base.grip = 1.0, np.zeros(2)
    base.run(2)
    base.started().run(0.8)
    base.grip = np.ones(2)
    base.run(4)
    assert "arrives 1.0 s late" in base.reason()
    assert base.started().run(4)[-1, 0] == pytest.approx(0.2)
