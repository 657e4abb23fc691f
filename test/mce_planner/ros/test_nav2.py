"""Nav2 as the driver, where nav2_msgs is installed. The server here stands in for Nav2's own."""

from contextlib import ExitStack

import numpy as np
import pytest

pytest.importorskip("nav2_msgs", reason="nav2_msgs comes with Nav2")
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from robot_base import Robot
from std_msgs.msg import Bool

from audition_core.geometry import azimuth_and_distance, wrap
from audition_core.geometry.quaternions import planar_pose


class Navigator:
    """As Nav2's SimpleActionServer does, it aborts the running goal when a new one comes."""

    def __init__(self, base):
        self.base, self.mood, self.goals, self.running = base, "driving", [], None
        self.name = base.topic("navigate_to_pose")
        self.server = ActionServer(
            base.ros,
            NavigateToPose,
            self.name,
            self._execute,
            goal_callback=self._answer,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        base.ros.create_timer(0.05, self._drive)

    def _answer(self, request):
        self.goals.append(planar_pose(request.pose.pose))
        return GoalResponse.REJECT if self.mood == "refusing" else GoalResponse.ACCEPT

    async def _execute(self, handle):
        self._end("abort")
        self.running = handle, (ended := Future())
        await ended
        return NavigateToPose.Result()

    def _end(self, how):
        if self.running:
            getattr(self.running[0], how)()
            self.running[1].set_result(None)
        self.running, self.base.twist = None, np.zeros(2)

    def _drive(self):
        if not self.running:
            return
        handle, pose = self.running[0], self.base.pose
        goal = planar_pose(handle.request.pose.pose)
        azimuth, distance_m = azimuth_and_distance(pose, goal[:2])
        turn = azimuth if distance_m > 0.2 else wrap(goal[2] - pose[2])
        if handle.is_cancel_requested or self.mood == "aborting":
            self._end("canceled" if handle.is_cancel_requested else "abort")
        elif self.mood == "driving" and distance_m <= 0.2 and abs(turn) < 0.2:
            self._end("succeed")
        elif self.mood == "driving":
            self.base.twist = np.array([0.25 * (distance_m > 0.2 and abs(turn) < 0.5), turn])


@pytest.fixture
def nav2(ros):
    with ExitStack() as stack:
        nav2 = Navigator(Robot(ros, stack, "unused.wav"))
        nav2.processes = nav2.base.believe_in((1.5, 0.8), driver="nav2")
        yield nav2


def approach(nav2, mood):
    nav2.base.ros.wait_for(lambda: not nav2.running)
    nav2.mood, nav2.goals = mood, []
    nav2.base.ros.wait_for(lambda: nav2.base.call("approach").success)
    nav2.base.ros.wait_for(lambda: nav2.goals and (nav2.running or mood != "dawdling"))


def test_nav2_drives_and_each_way_that_its_goal_can_end_is_told(nav2):
    base, ros = nav2.base, nav2.base.ros
    for mood, why in ("refusing", "Nav2 refused"), ("aborting", "Nav2 aborted"):
        approach(nav2, mood)
        base.wait_until_the_task_is("failed", why)
        assert len({tuple(goal[:2].round(1)) for goal in nav2.goals}) >= 3

    approach(nav2, "dawdling")
    base.call("stop")
    ros.wait_for(lambda: not nav2.running)

    approach(nav2, "dawdling")
    nav2.mood, base.source_m = "refusing", np.array([1.5, -0.8])  # The first goal stays in force.
    ros.wait_for(lambda: not nav2.running)
    base.wait_until_the_task_is("failed", "Nav2 refused")

    approach(nav2, "dawdling")
    other = ActionClient(ros, NavigateToPose, nav2.name)
    ros.wait_for(other.server_is_ready)
    goal = NavigateToPose.Goal()
    goal.pose.pose.orientation.w = 1.0
    sent = other.send_goal_async(goal)
    base.wait_until_the_task_is("failed", "another client sent Nav2 a goal")
    base.call("stop")
    assert base.stands_for(25) and nav2.running[0].goal_id == sent.result().goal_id
    sent.result().cancel_goal_async()

    approach(nav2, "driving")
    base.wait_until_the_task_is("arrived")
    azimuth, distance_m = azimuth_and_distance(base.pose, base.source_m)
    assert abs(azimuth) < 0.35 and 0.55 < distance_m < 0.95
    assert not base.commands and not ros.count_publishers(base.cmd_vel)

    base.source_m = np.array([-1.0, 0])
    approach(nav2, "dawdling")
    hazard = ros.create_publisher(Bool, base.topic("hazard"), 1)
    ros.wait_for(lambda: hazard.publish(Bool(data=True)) or not nav2.running)
    base.wait_until_the_task_is("failed", "a hazard")


@pytest.mark.parametrize("victim", ["mce_planner", "guard"])
def test_nav2s_goal_is_cancelled_when_either_process_is_killed(nav2, victim):
    approach(nav2, "dawdling")
    nav2.processes[victim].kill()
    nav2.base.ros.wait_for(lambda: not nav2.running)
