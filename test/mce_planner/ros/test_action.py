"""The action and the list of sources, where active_localization_msgs is built."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("active_localization_msgs", reason="build interfaces/ with colcon")
from action_msgs.msg import GoalStatus
from active_localization_msgs.action import Task
from active_localization_msgs.msg import SourceArray
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from robot_base import Robot
from std_msgs.msg import Bool

from audition_core.geometry import azimuth_and_distance

EXAMPLE = Path(__file__).parents[3] / "examples" / "come_here.py"


class Caller:
    def __init__(self, ros, name):
        self.ros, self.client, self.feedback = ros, ActionClient(ros, Task, name), []
        ros.wait_for(self.client.server_is_ready)

    def done(self, future):
        self.ros.wait_for(future.done)
        return future.result()

    def send(self, **fields):
        tell = lambda message: self.feedback.append(message.feedback)  # noqa: E731
        return self.done(self.client.send_goal_async(Task.Goal(**fields), tell))

    def result(self, handle):
        answer = self.done(handle.get_result_async())
        return answer.status, answer.result.outcome, answer.result.reason


@pytest.fixture
def base(ros):
    with ExitStack() as stack:
        base = Robot(ros, stack, "unused.wav")
        base.believe_in((1.2, 0.5))
        yield base


def test_a_goal_arrives_is_cancelled_replaced_and_refused_and_each_says_why(base):
    ros, caller = base.ros, Caller(base.ros, base.topic("task"))
    handle = caller.send(stand_off_m=0.8, speed_m_s=0.2)
    assert caller.result(handle)[:2] == (GoalStatus.STATUS_SUCCEEDED, "arrived")
    azimuth, distance_m = azimuth_and_distance(base.pose, base.source_m)
    assert abs(azimuth) < 0.26 and distance_m == pytest.approx(0.8, abs=0.2)
    assert np.array(base.commands)[:, 0].max() == pytest.approx(0.2)
    last = caller.feedback[-1]
    assert (last.state, last.source.header.frame_id) == ("approaching", "odom")
    assert last.source.point.x == pytest.approx(1.2) and last.distance_m < 1.2
    parameters = ros.create_client(GetParameters, base.topic("mce_planner/get_parameters"))
    ros.wait_for(parameters.service_is_ready)
    values = caller.done(parameters.call_async(GetParameters.Request(names=["stand_off_m"]))).values
    assert values[0].double_value == 0.5

    base.source_m = np.array([-2.0, 0])
    first = caller.send(task="follow", speed_m_s=0.05)
    ros.wait_for(base.twist_is_on)
    second = caller.send(task="follow", speed_m_s=0.05)
    assert caller.result(first) == (
        GoalStatus.STATUS_ABORTED,
        "failed",
        "another goal took its place",
    )
    for wrong, why in ({"task": "aproach"}, "'approach'?"), ({"stand_off_m": -1.0}, "must be 0 to"):
        assert why in caller.result(caller.send(**wrong))[2]
    ros.wait_for(base.twist_is_on)
    second.cancel_goal_async()
    assert caller.result(second)[:2] == (GoalStatus.STATUS_CANCELED, "cancelled")
    base.wait_until_stopped("stopped")

    assert caller.result(caller.send(source_id=7))[1:] == ("failed", "no source has the id 7")
    hazard = ros.create_publisher(Bool, base.topic("hazard"), 1)
    ros.wait_for(lambda: hazard.publish(Bool(data=True)) or "hazard" in base.reason())
    assert caller.result(caller.send())[2] == "did not start: the base reports a hazard"


def test_the_example_comes_to_a_simulated_caller_who_is_listed(ros):
    sources = ros.record(SourceArray, "/called/source/array")
    sim = [sys.executable, "-m", "active_localization", "sim", "--namespace=called", "--duration=0"]
    scene = ["t60_s=0", "room_length_m=4", "room_width_m=4", "source_legs=true"]
    example = [sys.executable, EXAMPLE, "--ros-args", "-r", "__ns:=/called"]
    with ExitStack() as stack:
        for command in [*sim, *(f"--set={each}" for each in scene)], example:
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.terminate)
        ros.wait_for(lambda: process.poll() is not None and sources and sources[-1].sources)
        assert process.returncode == 0
    (main,) = (source for source in sources[-1].sources if source.is_main)
    assert main.id and main.status in ("searching", "found") and main.covariance[0] > 0
