"""The soak's node: it sets the pace, carries the other nodes' messages badly, and takes notes."""

from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import (
    PointStamped,
    PolygonStamped,
    PoseStamped,
    PoseWithCovarianceStamped,
    Twist,
    TwistStamped,
)
from nav_msgs.msg import Odometry, Path
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from sensor_msgs.msg import LaserScan, PointCloud2
from std_srvs.srv import Trigger

from active_localization.graph.description import NodeSpec
from active_localization.graph.one_process import make_node
from active_localization.soak.faults import LossyLink
from active_localization.soak.record import BOUNDS, SoakRecord
from audition_core.codec import stamp_s
from audition_core.pose_track import PoseTrack
from audition_core.ros.messages import header, pose_message
from audition_core.ros.node import LATCHED, SettingsNode
from audition_core.typing import Array
from mce_planner.guard.settings import GuardSettings
from mce_planner.task import TaskState
from sim_bridge.outputs import BASE_FRAME, ODOMETRY_FRAME
from sim_bridge.simulator import TICK_S

# Each is published under `sent/`, and reaches its own name through a `LossyLink`.
_CARRIED = {
    "ears/audio": PointCloud2,
    "odom": Odometry,
    "scan": LaserScan,
    "ears/cues": PointCloud2,
    "source/particles": PointCloud2,
}


class SoakNode(SettingsNode):
    """Only the simulator is in lock-step, with this node. The others run as on a robot."""

    def __init__(self, record: SoakRecord, rng: np.random.Generator, **options: Any) -> None:
        super().__init__("soak", start_parameter_services=False, **options)
        self.cut: set[str] = set()
        self._record, self._rng = record, rng
        self._truths = PoseTrack(100)
        self._room_m: Array = np.empty((0, 2))
        self._quarters = cycle([(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)])
        self._command, self._commanded_s = Twist(), 0.0
        self._commands: LossyLink[TwistStamped] = LossyLink(rng, record.messages)
        self._stale_s = GuardSettings().stale_after_s
        self._answered_s = 0.0
        self._running: dict[str, SettingsNode] = {}
        self._path: Subscription | None = None
        self._base = self.create_publisher(TwistStamped, "cmd_vel", LATCHED)
        self._goals = self.publisher(PoseStamped, "goal_pose")
        for topic, kind in _CARRIED.items():
            link: LossyLink[bytes] = LossyLink(rng, record.messages)
            carry = partial(self._carry, topic, link, self.publisher(kind, topic))
            self.create_subscription(kind, f"sent/{topic}", carry, 50, raw=True)
        self.create_subscription(PointStamped, "truth/source", self._on_truth, LATCHED)
        self.subscribe(PolygonStamped, "truth/room", self._on_room)
        self.subscribe(TwistStamped, "planner/cmd_vel", self._on_command)
        self.subscribe(PoseWithCovarianceStamped, "source/estimate", self._on_estimate)
        self.subscribe(DiagnosticArray, "/diagnostics", self._on_diagnostics)
        self.create_subscription(DiagnosticStatus, "task/status", self._on_task, LATCHED)
        self._start = self.create_client(Trigger, "start")
        self._failed = False

    def keep_running(self, spec: NodeSpec) -> None:
        """Make a node afresh, unless it runs."""
        if spec.kind.name not in self._running:
            self._running[spec.kind.name] = node = make_node(spec)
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
        """Let the simulator go on. Like the guard, this stops the base when commands do."""
        now_s = self._record.time_s
        if now_s > self._answered_s:
            self._answered_s = now_s
            if self._failed and not round(now_s / TICK_S) % 10:  # As a user would, once a second.
                self._start.call_async(Trigger.Request())
            twist = self._command if now_s - self._commanded_s < self._stale_s else Twist()
            self._record.driven_m += twist.linear.x * TICK_S
            self._base.publish(TwistStamped(header=header(now_s, BASE_FRAME), twist=twist))

    def send_goal(self) -> None:
        """To the room's next quarter. A robot that stands has no trajectory, and hears no range."""
        if len(self._room_m):
            corner, beside, _, other = self._room_m
            shares = next(self._quarters) + self._rng.uniform(-0.1, 0.1, 2)
            goal_m = corner + shares @ [beside - corner, other - corner]
            head = header(self._record.time_s, ODOMETRY_FRAME)
            self._goals.publish(PoseStamped(header=head, pose=pose_message(np.append(goal_m, 0))))

    def look_at_trajectory(self) -> None:
        """Take one message; reading them all would take longer than the rest of the soak."""
        if self._path is None:
            self._path = self.create_subscription(Path, "trajectory", self._on_path, 1)

    def _carry(self, topic: str, link: LossyLink[bytes], out: Publisher, message: bytes) -> None:
        if topic not in self.cut:
            for arriving in link.carry(self._record.time_s, message):
                out.publish(arriving)

    def _on_truth(self, message: PointStamped) -> None:
        self._record.time_s = stamp_s(message)
        self._truths.append(stamp_s(message), np.array([message.point.x, message.point.y, 0]))

    def _on_room(self, message: PolygonStamped) -> None:
        self._room_m = np.array([[corner.x, corner.y] for corner in message.polygon.points])

    def _on_command(self, message: TwistStamped) -> None:
        for arriving in self._commands.carry(self._record.time_s, message):
            self._command, self._commanded_s = arriving.twist, stamp_s(arriving)

    def _on_estimate(self, message: PoseWithCovarianceStamped) -> None:
        place, truth = message.pose.pose.position, self._truths.at(np.array([stamp_s(message)]))[0]
        error_m = float(np.hypot(place.x - truth[0], place.y - truth[1]))
        self._record.note_estimate(stamp_s(message), error_m)

    def _on_task(self, status: DiagnosticStatus) -> None:
        self._failed = status.message == TaskState.FAILED.value

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for pair in (pair for status in message.status for pair in status.values):
            if pair.key in BOUNDS:
                self._record.note_length(pair.key, int(pair.value))

    def _on_path(self, message: Path) -> None:
        self._record.note_length("trajectory_poses", len(message.poses))
        self.destroy_subscription(self._path)
        self._path = None
