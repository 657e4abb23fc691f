"""The guard as a node: `planner/cmd_vel` and the sensors in, `cmd_vel` and `guard/status` out."""

import os
from functools import partial
from pkgutil import resolve_name
from time import monotonic
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from audition_core.audio_table import read_audio_message
from audition_core.drive import DriveSettings
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import status_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.process import run_alone
from audition_core.ros.scan_input import ScanInput
from mce_planner.guard.base_link import BaseLink
from mce_planner.guard.hazards import HAZARD_TOPICS
from mce_planner.guard.rules import Guard
from mce_planner.guard.settings import PARENT_VARIABLE, GuardSettings

_TICK_S = 0.04


class GuardNode(SettingsNode):
    """It runs in a process of its own, on the steady clock, and ends if its parent does."""

    def __init__(self, **options: Any) -> None:
        super().__init__("guard", **options)
        self._settings = self.settings(GuardSettings)
        self._parent = int(os.environ.get(PARENT_VARIABLE) or os.getppid())
        self._poses = PoseInput(
            self,
            lambda _, pose: self._guard.note_pose(monotonic(), pose),
            lambda: self._guard.disarm("the odometry jumped"),
        )
        scans = ScanInput(
            self,
            self._poses,
            FrameListener(self),
            lambda _, points, __: self._guard.note_scan(monotonic(), points),
        )
        self._guard = Guard(
            self._settings, self.settings(DriveSettings), not scans.settings.drive_without_lidar
        )
        self._base = BaseLink(
            self, self._settings.cmd_vel_type, lambda: self._guard.note_foreign_command(monotonic())
        )
        self._status = self.create_publisher(DiagnosticStatus, "guard/status", 1)
        self._searching = True
        self._starts = 0
        self._said: str | None = ""
        self.subscribe(TwistStamped, "planner/cmd_vel", self._on_command)
        self.subscribe(PoseStamped, "planner/goal", self._on_goal)
        self.subscribe(PointCloud2, "ears/audio", self._on_audio, sensor=True)
        self._unreadable: list[str] = []
        for topic, (kind, read) in HAZARD_TOPICS.items():
            try:
                self.subscribe(
                    resolve_name(kind), topic, partial(self._on_hazard, topic, read), sensor=True
                )
            except ImportError:  # No matter, unless the base turns out to be of that make.
                self._unreadable.append(topic)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(
            Bool, "hazard", partial(self._on_hazard, "hazard", HAZARD_TOPICS["hazard"][1]), latched
        )
        self.create_service(Trigger, "start", self._start)
        self.create_service(Trigger, "stop", self._stop)
        self.every(_TICK_S, self._tick)
        self.every(0.5, self._check_listeners)
        self._check_listeners()

    def close(self) -> None:
        """Leave the base standing."""
        if self._guard.commanding(monotonic()):
            self._base.halt(self._poses.base_header())

    def _on_command(self, message: TwistStamped) -> None:
        self._guard.note_command(
            monotonic(), np.array([message.twist.linear.x, message.twist.angular.z])
        )

    def _on_audio(self, message: PointCloud2) -> None:
        read_audio_message(message)
        self._guard.note_audio(monotonic())

    def _on_hazard(self, topic: str, read: Any, message: Any) -> None:
        self._guard.note_hazard(topic, read(message))

    def _on_goal(self, _: PoseStamped) -> None:
        self._searching = False
        if problem := self._guard.accept_goal(monotonic()):
            self.get_logger().warning(f"not driving to the goal: {problem}")

    def _start(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        problem = self._guard.start(monotonic())
        if not problem:
            self._searching = True
            self._starts += 1
        response.success, response.message = not problem, problem or "searching"
        return response

    def _stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._guard.stop()
        response.success, response.message = True, "stopped until `start`"
        return response

    def _tick(self) -> None:
        now_s = monotonic()
        twist = self._guard.tick(now_s, self._searching)
        if twist is not None:
            self._base.send(twist, self._poses.base_header())
        reason = self._guard.reason(now_s)
        values = {
            "reason": reason or "",
            "starts": self._starts,
            "commanding": twist is not None,
            "cmd_vel_type": self._base.kind,
        }
        self._status.publish(
            status_message("guard", not reason, "holding" if reason else "enabled", values)
        )
        if reason != self._said:
            self._said = reason
            self.get_logger().info(reason or "the base may move")
        self.done = os.getppid() != self._parent

    def _check_listeners(self) -> None:
        base, listeners, problem = self._base, self._base.listeners(), None
        if self._settings.follow_subscribers and len(listeners) > 1:
            both = " and ".join(f"{name} for {kind}" for kind, name in sorted(listeners.items()))
            problem = (
                f"{base.topic} has two types: {both}; set cmd_vel_type, not follow_subscribers"
            )
        elif (
            self._settings.follow_subscribers
            and listeners
            and not self._guard.commanding(monotonic())
        ):
            base.use(*listeners)
        if base.kind not in listeners:
            problem = f"nothing listens on {base.topic} for {base.kind}"
        for topic in self._unreadable:
            if self.count_publishers(self.resolve_topic_name(topic)):
                problem = (
                    f"cannot read {topic}; install {HAZARD_TOPICS[topic][0].partition('.')[0]}"
                )
        self._guard.link_problem = problem
        reason = problem or self._guard.reason(monotonic())
        self.diagnose(
            not reason,
            reason or "enabled",
            {"base_clock_offset_s": f"{-self._poses.clock.offset_s:.3f}"},
        )


def main() -> None:
    """Run the node in its own process."""
    run_alone(GuardNode)
