"""The guard as a node: `planner/cmd_vel` and the sensors in, `cmd_vel` and `guard/status` out."""

import os
import sys
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Header
from unique_identifier_msgs.msg import UUID

from audition_core.drive import DriveSettings
from audition_core.geometry.quaternions import planar_pose
from audition_core.geometry.scans import Scan
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import stamp, status_message, table_message
from audition_core.ros.node import LATCHED, SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.process import run_nodes
from audition_core.ros.scan_input import ScanInput
from audition_core.typing import Array
from mce_planner.guard.ros.base_link import BaseLink
from mce_planner.guard.ros.hazards import CLIFF_TOPICS, CLIFFS_UNHEARD, HAZARD_TOPICS
from mce_planner.guard.ros.nav2_brake import GOAL_ID_TOPIC, Nav2Brake
from mce_planner.guard.ros.services import serve_orders
from mce_planner.guard.rules import Guard
from mce_planner.guard.settings import PARENT_VARIABLE, GuardSettings
from mce_planner.guard.state import GuardState

_TICK_S = 0.05
_REPEAT_EVERY = 2  # Ticks.
_DISCOVERY_S = 3.0


class GuardNode(SettingsNode):
    """It runs in a process of its own, on the steady clock, and ends if its parent does.

    It acts only at its ticks, so its inputs wait for those.
    When Nav2 drives, that avoids the obstacles, and the guard only cancels its goal.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("guard", **options)
        self._settings = self.settings(GuardSettings)
        self._parent = int(os.environ.get(PARENT_VARIABLE) or os.getppid())
        self._poses = PoseInput(self, self._on_pose, lambda: self._guard.note_jump(), bool)
        self._scans = ScanInput(self, self._poses, FrameListener(self), self._on_scan)
        own = self._settings.driver == "own"
        needs_lidar = own and not self._scans.settings.drive_without_lidar
        self._guard: Guard = Guard(self._settings, self.settings(DriveSettings), needs_lidar)
        self._rivals: list[str] = []
        self._base = BaseLink(self, self._settings.cmd_vel_type, self._on_rival) if own else None
        self._brake = None if own else Nav2Brake(self)
        if self._brake:
            self.subscribe(UUID, GOAL_ID_TOPIC, self._brake.note)
        self._status = self.create_publisher(DiagnosticStatus, "guard/status", 1)
        self._state = self.create_publisher(PointCloud2, "guard/state", 1)
        self._told, self._table = GuardState(), PointCloud2()
        self._ticks, self._twist = 0, [0.0, 0.0]
        self._cliffs_heard_s = -np.inf
        self._warned: list[str] = []
        self._warn_from_s = self.steady_s() + _DISCOVERY_S
        self.defer(self.subscribe(TwistStamped, "planner/cmd_vel", self._on_command))
        self.subscribe(PoseStamped, "planner/goal", self._on_goal)
        self.defer(self.subscribe(Header, "ears/heard", self._on_heard, sensor=True))
        self._unreadable: list[str] = []
        for topic, (kind, read) in HAZARD_TOPICS.items():
            try:
                self.subscribe(
                    resolve_name(kind), topic, partial(self._on_hazard, topic, read), sensor=True
                )
            except ImportError:  # No matter, unless the base turns out to be of that make.
                self._unreadable.append(topic)
        self.create_subscription(
            Bool, "hazard", partial(self._on_hazard, "hazard", HAZARD_TOPICS["hazard"][1]), LATCHED
        )
        serve_orders(
            self,
            lambda kind: self._guard.start(self.steady_s(), kind),
            self._guard.stop,
            self._caveats,
        )
        self.every(_TICK_S, self._tick)
        self.every(0.5, self._check_listeners)
        self._check_listeners()

    def close(self) -> None:
        """Leave the base standing."""
        if self._base and self._guard.commanding(self.steady_s()):
            self._base.halt(self._poses.base_header())
        if self._brake:
            self._brake.close()

    def _on_rival(self) -> None:
        self._guard.note_foreign_command(self.steady_s(), self._rivals)

    def _on_heard(self, _: Header) -> None:
        self._guard.note_audio(self.arrived_s())

    def _on_command(self, message: TwistStamped) -> None:
        self._guard.note_command(
            self.arrived_s(), np.array([message.twist.linear.x, message.twist.angular.z])
        )

    def _on_pose(self, _: float, pose: Array) -> None:
        self._guard.note_pose(self.arrived_s(), pose, self._poses.age_s, self._poses.clock.offset_s)

    def _on_scan(self, time_s: float, scan: Scan) -> None:
        if self._base:
            age_s = max(self.now_s() - self.waited_s - time_s, 0.0)
            self._guard.note_scan(self.arrived_s(), scan, age_s)

    def _on_hazard(self, topic: str, read: Any, message: Any) -> None:
        if topic in CLIFF_TOPICS:
            self._cliffs_heard_s = self.steady_s()
        self._guard.note_hazard(topic, read(message))

    def _on_goal(self, message: PoseStamped) -> None:
        if problem := self._guard.accept_goal(self.steady_s(), planar_pose(message.pose)[:2]):
            self.get_logger().warning(
                f"not driving to the goal: {problem}", throttle_duration_sec=5.0
            )

    def _caveats(self) -> list[str]:
        """What does not stop the base, but leaves it less safe."""
        deaf = self.steady_s() - self._cliffs_heard_s > _DISCOVERY_S
        unheard = CLIFFS_UNHEARD if self._settings.expects_hazard_reports and deaf else None
        return list(filter(None, [unheard, self._scans.assumption]))

    def _tick(self) -> None:
        """Changes and stops go out at once. The rest is only repeated, since it wakes others."""
        now_s = self.steady_s()
        twist = self._guard.tick(now_s)
        self._ticks += 1
        repeat = not self._ticks % _REPEAT_EVERY
        if (
            self._base
            and twist is not None
            and (repeat or not any(twist) or twist.tolist() != self._twist)
        ):
            self._base.send(twist, self._poses.base_header())
            self._twist = twist.tolist()
        state = self._guard.state(now_s, self._kind == "twist_stamped")
        if self._brake and not state.live:
            self._brake.apply()
        if repeat or state != self._told:
            self._tell(state)
        self.done = os.getppid() != self._parent

    def _tell(self, state: GuardState) -> None:
        if state != self._told:
            self._table = table_message(state.table(), 0.0, "")
        if state.reason != self._told.reason:
            self.get_logger().info(state.reason or "the base may move")
        self._told, self._table.header.stamp = state, stamp(self.now_s())
        self._state.publish(self._table)
        if self._status.get_subscription_count():
            caveats, message = "; ".join(self._warned), "holding" if state.reason else "enabled"
            values = {"reason": state.reason, "cmd_vel_type": self._kind, "caveats": caveats}
            self._status.publish(status_message("guard", not state.reason, message, values))

    @property
    def _kind(self) -> str:
        return self._base.kind if self._base else ""

    def _check_listeners(self) -> None:
        problem = self._base_problem(self._base) if self._base else None
        problem = self._brake.problem if self._brake else problem
        for topic in self._unreadable:
            if self.count_publishers(self.resolve_topic_name(topic)):
                problem = (
                    f"cannot read {topic}; install {HAZARD_TOPICS[topic][0].partition('.')[0]}"
                )
        self._guard.link_problem = problem
        self._report(problem or self._guard.reason(self.steady_s()))

    def _base_problem(self, base: BaseLink) -> str | None:
        listeners, problem = base.listeners(), None
        if self._settings.follow_subscribers and len(listeners) > 1:
            both = " and ".join(f"{name} for {kind}" for kind, name in sorted(listeners.items()))
            problem = (
                f"{base.topic} has two types: {both}; set cmd_vel_type, not follow_subscribers"
            )
        elif (
            self._settings.follow_subscribers
            and listeners
            and not self._guard.commanding(self.steady_s())
        ):
            base.use(*listeners)
        if base.kind not in listeners:
            problem = f"nothing listens on {base.topic} for {base.kind}"
        self._rivals = base.rivals()
        return problem

    def _report(self, reason: str | None) -> None:
        caveats = self._caveats() if self.steady_s() > self._warn_from_s else []
        for caveat in set(caveats) - set(self._warned):
            self.get_logger().warning(caveat)
        self._warned = caveats
        fault = self._guard.fault(self.steady_s()) if self.steady_s() > self._warn_from_s else None
        self.diagnose(
            not reason and CLIFFS_UNHEARD not in caveats,
            "; ".join(dict.fromkeys(filter(None, [reason or "enabled", fault, *caveats]))),
            {"base_clock_offset_s": f"{-self._poses.clock.offset_s:.3f}"},
            broken=bool(fault),
        )


if __name__ == "__main__":  # How `robot` starts it: with checked settings, and the least memory.
    run_nodes([GuardNode], sys.argv)
