"""The soak's node: it is the base and the user, carries messages badly, and takes notes."""

from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry, Path
from rclpy.subscription import Subscription
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Trigger

from active_localization.benchmarks.soak.faults import LossyLink
from active_localization.benchmarks.soak.record import BOUNDS, SoakRecord
from active_localization.benchmarks.soak.user import GOAL, SERVICES, User
from active_localization.graph.description import NodeSpec
from active_localization.graph.one_process import make_node
from audition_core.codec import decode, stamp_s
from audition_core.geometry.ellipses import semi_major_m
from audition_core.ros.messages import header, pose_message
from audition_core.ros.node import LATCHED, Outlet, SettingsNode
from audition_core.typing import Array
from mce_planner.task import TaskState
from sim_bridge.outputs import BASE_FRAME, ODOMETRY_FRAME
from sim_bridge.simulator import Simulator

# Each is published under `sent/`, and reaches its own name through a `LossyLink`.
_CARRIED = {
    "ears/audio": PointCloud2,
    "odom": Odometry,
    "scan": LaserScan,
    "ears/cues": PointCloud2,
    "source/particles": PointCloud2,
    "planner/cmd_vel": TwistStamped,
}
WHEELS_TOPIC = "wheels/cmd_vel"


class SoakNode(SettingsNode):
    """Only the simulator is in lock-step, with this node. The others run as on a robot."""

    def __init__(
        self, record: SoakRecord, world: Simulator, rng: np.random.Generator, **options: Any
    ) -> None:
        super().__init__("soak", start_parameter_services=False, **options)
        self.cut: set[str] = set()
        self._record, self._world, self._user = record, world, User(world, rng)
        self._command, self._task = Twist(), TaskState.IDLE
        self._running: dict[str, SettingsNode] = {}
        self._path: Subscription | None = None
        self._wheels = self.create_publisher(TwistStamped, WHEELS_TOPIC, LATCHED)
        self._goals = self.publisher(PoseStamped, "goal_pose")
        self._triggers = {name: self.create_client(Trigger, name) for name in SERVICES}
        for topic, kind in _CARRIED.items():
            link: LossyLink[bytes] = LossyLink(rng, record.messages)
            carry = partial(self._carry, topic, link, self.publisher(kind, topic))
            self.create_subscription(kind, f"sent/{topic}", carry, 50, raw=True)
        self.subscribe(TwistStamped, "cmd_vel", self._on_command)
        self.subscribe(PoseWithCovarianceStamped, "source/estimate", self._on_estimate)
        self.subscribe(PointCloud2, "source/list", self._on_list)
        self.subscribe(DiagnosticArray, "/diagnostics", self._on_diagnostics)
        self.subscribe(DiagnosticStatus, "task/status", self._on_task, latched=True)

    def keep_running(self, spec: NodeSpec) -> None:
        """Make a node afresh, unless it runs."""
        if spec.kind.name not in self._running:
            self._running[spec.kind.name] = node = make_node(spec, paced=True)
            self.executor.add_node(node)

    def end(self, name: str) -> None:
        """End a node, if it runs. As in a crash, it gets no last word."""
        if node := self._running.pop(name, None):
            self.executor.remove_node(node)
            node.destroy_node()

    def close(self) -> None:
        """End the nodes that this one made."""
        for name in list(self._running):
            self.end(name)

    def release_tick(self) -> None:
        """Let the simulator go on. Like a TurtleBot 3, the base keeps its last command for ever."""
        now_s, user, twist = self._record.time_s, self._user, self._command
        user.move_a_talker(now_s)
        last, active = user.order, self._task in (TaskState.SEARCHING, TaskState.APPROACHING)
        if user.wants_more(now_s, active):
            if active:
                self._record.note_outcome(last, TaskState.CANCELLED)
            self._order(user.order)
        self._record.note_motion(twist.linear.x, twist.angular.z, self._world.base.bumps)
        self._wheels.publish(TwistStamped(header=header(now_s, BASE_FRAME), twist=twist))

    def look_at_trajectory(self) -> None:
        """Take one message; reading them all would take longer than the rest of the soak."""
        if self._path is None:
            self._path = self.create_subscription(Path, "trajectory", self._on_path, 1)

    @property
    def _talkers_m(self) -> Array:
        return self._world.in_odometry_frame(self._world.talkers_m[:, :2])

    def _order(self, order: str) -> None:
        if order == GOAL:
            pose = pose_message(np.append(self._user.goal_m(), 0))
            self._goals.publish(PoseStamped(header=header(0, ODOMETRY_FRAME), pose=pose))
        elif self._triggers[order].service_is_ready():
            self._triggers[order].call_async(Trigger.Request())

    def _carry(self, topic: str, link: LossyLink[bytes], out: Outlet, message: bytes) -> None:
        if topic not in self.cut:
            for arriving in link.carry(self._record.time_s, message):
                out.publish(arriving)

    def _on_command(self, message: TwistStamped) -> None:
        self._command = message.twist

    def _on_estimate(self, message: PoseWithCovarianceStamped) -> None:
        place = message.pose.pose.position
        errors_m = np.linalg.norm(self._talkers_m - [place.x, place.y], axis=1)
        spread_m = semi_major_m(np.reshape(message.pose.covariance, (6, 6))[:2, :2])
        self._record.note_estimate(stamp_s(message), float(errors_m.min()), spread_m)

    def _on_list(self, message: PointCloud2) -> None:
        rows = decode(message)
        gaps_m = np.linalg.norm(self._talkers_m[:, None] - np.c_[rows["x"], rows["y"]], axis=2)
        self._record.note_sources(len(rows), gaps_m.min(axis=1, initial=np.inf))

    def _on_task(self, status: DiagnosticStatus) -> None:
        before, self._task = self._task, TaskState(status.message)
        if self._task is not before and self._task in (TaskState.ARRIVED, TaskState.FAILED):
            self._record.note_outcome(self._user.order, self._task)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for pair in (pair for status in message.status for pair in status.values):
            if pair.key in BOUNDS:
                self._record.note_length(pair.key, int(pair.value))

    def _on_path(self, message: Path) -> None:
        self._record.note_length("trajectory_poses", len(message.poses))
        self.destroy_subscription(self._path)
        self._path = None
