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
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from robot_base import Robot
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from audition_core.geometry import azimuth_and_distance
from audition_core.ros.node import SettingsNode
from mce_planner import task as tasks
from mce_planner.guard.state import GuardState, Kind
from mce_planner.ros.action import TaskServer
from mce_planner.settings import PlannerSettings

EXAMPLE = Path(__file__).parents[3] / "examples" / "come_here.py"


class Caller:
    def __init__(self, ros, name):
        self.ros, self.client, self.feedback = ros, ActionClient(ros, Task, name), []
        ros.wait_for(self.client.server_is_ready)
        # A real goal cannot be sent twice, so first see that replies get through.
        ros.ask(ros.ask(self.client.send_goal_async, Task.Goal(task="none")).get_result_async)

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
    values = ros.ask(parameters.call_async, GetParameters.Request(names=["stand_off_m"])).values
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


class Orders:
    """The action's server with a goal that runs, and the test in the guard's place.

    A `stop` is only counted. It is answered unless the test says that it is lost.
    """

    def __init__(self, ros):
        ros.spin_too(node := SettingsNode("mce_planner", namespace="orders"))
        node.settings(PlannerSettings)
        self.ros, self.task, self.stops, self.lost = ros, tasks.Task(), 0, False
        self.server = TaskServer(node, self.task)
        self.server.warm, self.found = True, Future()
        ros.create_service(Trigger, "/orders/approach", self._approach)
        ros.create_service(
            Trigger, "/orders/stop", self._stop, callback_group=ReentrantCallbackGroup()
        )
        self.caller = Caller(ros, "/orders/task")
        self.handle = self.caller.send()
        self.update_until(lambda: self.caller.feedback)

    def give(self, order, **state):
        self.task.follow(GuardState(order, Kind.APPROACH, reason="", **state))

    def update_until(self, condition):
        self.ros.wait_for(lambda: self.server.update(0.0, "odom") or condition())

    def _approach(self, _, response):
        self.give(1, live=True)
        response.success = True
        return response

    async def _stop(self, _, response):
        self.stops += 1
        if self.lost:
            await self.found
        return response


def test_a_stop_that_gets_no_answer_is_sent_again(ros):
    orders = Orders(ros)
    orders.lost = True
    orders.handle.cancel_goal_async()
    orders.update_until(lambda: orders.stops >= 2)
    orders.found.set_result(None)
    orders.give(1, stopped=True)
    orders.server.update(0.0, "odom")
    assert orders.caller.result(orders.handle)[:2] == (GoalStatus.STATUS_CANCELED, "cancelled")


def test_a_cancel_also_stops_an_order_that_overtakes_it(ros):
    orders = Orders(ros)
    orders.caller.done(orders.handle.cancel_goal_async())
    ros.wait_for(orders.server._stopping.done)
    assert orders.stops == 1
    orders.give(2, live=True)
    orders.server.update(0.0, "odom")
    ros.wait_for(lambda: orders.stops == 2)
    assert orders.caller.result(orders.handle)[0] == GoalStatus.STATUS_CANCELED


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
