"""The guard's decisions, on simulated time."""

from types import SimpleNamespace

import numpy as np
import pytest

from active_localization.profiles import PROFILES
from audition_core.drive import DriveSettings, advance
from mce_planner.guard.hazards import HAZARD_TOPICS
from mce_planner.guard.rules import Guard
from mce_planner.guard.settings import GuardSettings

TICK_S = 0.04
INPUTS = ["odometry", "scan", "audio", "planner command"]


class Bench:
    """A base that keeps its last command, with sensors at their usual rates."""

    def __init__(self, profile="turtlebot3_waffle", needs_lidar=True, **settings):
        self.drive = DriveSettings.pick(PROFILES[profile])
        self.guard = Guard(GuardSettings(**settings), self.drive, needs_lidar)
        self.ticks, self.pose, self.twist = 0, np.zeros(3), np.zeros(2)
        self.wanted, self.wall_m, self.stuck, self.searching = (
            np.array([0.2, 0.0]),
            np.inf,
            False,
            True,
        )
        self.run(0.4)

    @property
    def now_s(self):
        return self.ticks * TICK_S

    def run(self, duration_s, without=()):
        """The commands that the base gets."""
        sent, guard = [], self.guard
        for _ in range(round(duration_s / TICK_S)):
            self.ticks += 1
            wall = np.array([[min(self.wall_m - self.pose[0], 9), 0.0]])
            for name, period, note, *values in [
                ("odometry", 1, guard.note_pose, self.pose),
                ("scan", 5, guard.note_scan, wall),
                ("audio", 3, guard.note_audio),
                ("planner command", 3, guard.note_command, self.wanted),
            ]:
                if name not in without and self.ticks % period == 0:
                    note(self.now_s, *values)
            if (twist := guard.tick(self.now_s, self.searching)) is not None:
                sent.append(twist)
                self.twist = twist
            self.pose = advance(self.pose, self.twist * (not self.stuck), TICK_S)
        return np.reshape(sent, (-1, 2))

    def started(self):
        assert self.guard.start(self.now_s) is None
        self.run(0.6)
        assert self.twist.any()
        return self

    def reason(self):
        return self.guard.reason(self.now_s)


def test_it_sends_nothing_before_an_order_or_while_the_planner_rests():
    bench = Bench()
    assert not len(bench.run(5))
    bench.started().wanted = np.zeros(2)
    assert not bench.run(1)[-1].any()
    assert not len(bench.run(5))


def test_stop_holds_through_a_goal_until_start():
    bench = Bench().started()
    bench.guard.stop()
    assert bench.guard.accept_goal(bench.now_s)
    assert not bench.run(2).any()
    bench.started()


def test_an_order_that_cannot_be_followed_is_not_kept_for_later():
    bench = Bench()
    bench.run(1, without=["scan"])
    assert bench.guard.start(bench.now_s) == "no usable scan"
    assert not len(bench.run(3))


@pytest.mark.parametrize("name", INPUTS)
def test_a_stale_input_stops_the_base_within_half_a_second_and_says_why(name):
    bench = Bench().started()
    bench.run(0.48, without=[name])
    assert not bench.twist.any() and bench.reason() == f"no usable {name}"
    assert bench.run(1)[-1].any()


def test_a_command_that_is_not_finite_counts_as_none():
    bench = Bench().started()
    bench.wanted = np.array([np.nan, 0])
    assert np.isfinite(bench.run(0.48)).all() and not bench.twist.any()


def test_driving_blind_must_be_asked_for():
    assert Bench(needs_lidar=False).started().run(2, without=["scan"])[-1].any()


@pytest.mark.parametrize("profile", PROFILES)
def test_limits_hold_whatever_the_planner_asks(profile):
    bench, sent = Bench(profile, search_radius_m=100).started(), []
    for wanted in np.random.default_rng(0).normal(0, [1, 6], (40, 2)):
        bench.wanted = wanted
        sent.extend(bench.run(0.8))
    twists, drive = np.array(sent), bench.drive
    wheels = twists[:, :1] + twists[:, 1:] * np.array([-1, 1]) * drive.wheel_separation_m / 2
    assert abs(wheels).max() == pytest.approx(drive.max_speed_m_s)
    assert twists[:, 0].min() >= 0 and abs(twists[:, 1]).max() <= drive.max_turn_rad_s + 1e-9
    assert abs(np.diff(wheels, axis=0)).max() <= drive.max_acceleration_m_s2 * TICK_S + 1e-9


def test_it_stops_short_of_what_the_lidar_sees():
    bench = Bench().started()
    bench.wall_m = 1.0
    bench.run(10)
    assert 0.6 < bench.pose[0] < 1.0 - bench.drive.footprint_radius_m


@pytest.mark.parametrize(("searching", "reach_m"), [(True, 1.2), (False, 2.1)])
def test_the_radius_binds_a_search_but_not_the_way_to_a_goal(searching, reach_m):
    bench = Bench(search_radius_m=1.0).started()
    bench.searching = searching
    bench.run(10)
    assert bench.pose[0] == pytest.approx(reach_m - 0.02, abs=0.05)


def test_commands_that_bring_no_progress_end_the_drive():
    bench = Bench().started()
    bench.stuck = True
    bench.run(6.2)
    assert not bench.twist.any() and "no progress" in bench.reason()
    bench.stuck = False
    assert not bench.run(3).any()


def test_it_gives_way_to_another_node_and_does_not_come_back_by_itself():
    bench = Bench().started()
    bench.guard.note_foreign_command(bench.now_s)
    assert not bench.run(0.4).any()
    assert bench.guard.start(bench.now_s) == "another node commands the base"
    assert not len(bench.run(5))
    bench.started()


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


def test_a_refused_start_does_not_undo_stop():
    bench = Bench()
    bench.guard.stop()
    bench.run(1, without=["scan"])
    assert bench.guard.start(bench.now_s) == "no usable scan"
    bench.run(1)
    assert "stopped" in bench.guard.accept_goal(bench.now_s)


def test_a_hazard_refuses_orders_for_as_long_as_it_lasts():
    bench = Bench().started()
    bench.guard.note_hazard("hazard", "a bump")
    assert not bench.run(0.1).any()
    assert bench.guard.start(bench.now_s) == "the base reports a bump"
    bench.guard.note_hazard("hazard", None)
    assert not bench.run(2).any()
    bench.started()


def test_a_return_within_the_footprint_is_named():
    bench = Bench()
    bench.guard.note_scan(bench.now_s, np.array([[0.0, 0.13]]))
    assert "set lidar_blind_m" in bench.guard.start(bench.now_s)
