"""The pilot with a navigator that takes poses, and jumps to within Nav2's tolerance of each."""

import numpy as np
import pytest
from driven_bench import found_at, source_at

from audition_core.errors import InputError
from audition_core.geometry import azimuth_and_distance
from mce_planner.controller import Controller, Pilot
from mce_planner.guard.state import GuardState, Kind
from mce_planner.task import TaskState


class Navigated:
    def __init__(self, kind):
        self.pilot, self.pose, self.ticks, self.goals = (
            Pilot({"driver": "nav2"}),
            np.zeros(3),
            0,
            [],
        )
        self.pilot.follow(GuardState(1, kind, live=True, reason=""))
        self.miss = np.array([0.1, 0.2, -0.2])

    def run(self, seconds, target, answer=None):
        """Each goal takes two seconds."""
        for _ in range(5 * seconds):
            self.ticks += 1
            self.pilot.add_pose(self.ticks / 5, self.pose)
            assert not self.pilot.command(target).any()
            goal = self.pilot.waypoints.goal
            if goal is not None and (not self.goals or goal is not self.goals[-1]):
                self.goals.append(goal)
            if goal is not None and self.ticks % 10 == 0:
                (answer or self.arrive)()
        return self.pilot.task.state

    def arrive(self):
        self.pose = self.pilot.waypoints.goal + self.miss * [1, 0.5, 1]
        self.pilot.waypoints.succeeded()


def test_an_approach_sends_places_to_listen_from_and_then_the_stand_off():
    robot = Navigated(Kind.APPROACH)
    assert robot.run(4, source_at(4, 0, 0.8)) is TaskState.SEARCHING
    assert len(robot.goals) == 2 and np.hypot(*robot.goals[0][:2]) > 0.5
    assert robot.run(6, found_at(4, 0)) is TaskState.ARRIVED
    assert azimuth_and_distance(robot.goals[-1], np.array([4, 0])) == pytest.approx(
        (0, 0.6), abs=0.05
    )


def test_a_goal_is_passed_on_and_a_hold_or_a_stop_withdraws_it():
    robot = Navigated(Kind.GOAL)
    robot.pilot.set_goal(np.array([2.0, 1.0]))
    robot.run(1, found_at(4, 0))
    robot.pilot.follow(GuardState(1, Kind.GOAL, live=True, reason="no usable audio"))
    assert robot.pilot.waypoints.goal is None
    robot.pilot.follow(GuardState(1, Kind.GOAL, live=True, reason=""))
    robot.miss = np.array([0.22, 0, 0])
    assert robot.run(4, found_at(4, 0)) is TaskState.ARRIVED
    assert [goal[:2].tolist() for goal in robot.goals] == [[2, 1]] * 2


def test_other_places_are_tried_before_an_abort_ends_the_task():
    robot = Navigated(Kind.APPROACH)
    state = robot.run(9, found_at(3, 0), lambda: robot.pilot.waypoints.failed("Nav2 aborted"))
    assert (state, robot.pilot.task.reason) == (TaskState.FAILED, "Nav2 aborted")
    places = [complex(*goal[:2]) for goal in robot.goals]
    assert len(places) == 3 and np.abs(places - np.roll(places, 1)).min() > 0.25


def test_a_navigator_that_never_turns_to_the_source_is_no_arrival():
    robot = Navigated(Kind.FACE)
    robot.miss = np.array([0, 0, 1.0])
    assert robot.run(12, found_at(0, 3)) is TaskState.FAILED
    assert "goal checker" in robot.pilot.task.reason


def test_a_simulation_has_no_nav2():
    with pytest.raises(InputError, match="for a real base"):
        Controller({"driver": "nav2"})
