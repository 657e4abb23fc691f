"""A base that replays a drive in step with the audio, and notes what the robot's nodes answer."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from active_localization.benchmarks.drive import LIDAR_REACH_M, Drive
from active_localization.benchmarks.live.robot import RECORDED_COMMANDS
from audition_core.codec import stamp_s
from audition_core.geometry import to_local
from audition_core.ros.messages import grid_message, header, twist_message
from audition_core.ros.node import LATCHED, SettingsNode
from audition_core.ros.process import run_nodes
from audition_core.typing import Array
from mce_planner.task import TaskState
from sim_bridge.outputs import ODOMETRY_FRAME, odometry_message, scan_message
from sim_bridge.simulator import TICK_S

_ODOMETRY_HZ = 20  # Both as a TurtleBot 3's.
_SCAN_HZ = 5
_BLOCK_S = 0.1
_START_UP_S = 120.0


class ReplayedBase(SettingsNode):
    """It orders a search as soon as it can. The drive is fixed, whatever the planner wants."""

    def __init__(self, drive: Drive, **options: Any) -> None:
        super().__init__("replayed_base", **options)
        self._drive = drive
        self._zero_s: float | None = None
        self._deadline_s = self.now_s() + _START_UP_S
        self._commanded = self._live = False
        self.orders = 0
        """How many searches the guard has accepted. One should last."""
        self.position_m: Array = np.full(2, np.nan)
        self.blocks: list[tuple[float, bool]] = []
        """While searching: each audio block's end, and whether the base was told to move then."""
        self.beliefs: list[tuple[float, float]] = []
        """Each belief's stamp, and when it arrived."""
        self._odometry = self.publisher(Odometry, "odom")
        self._scan = self.publisher(LaserScan, "scan")
        self._recorded = self.publisher(TwistStamped, RECORDED_COMMANDS)
        if drive.grid:
            grid = grid_message(drive.grid, header(0, ODOMETRY_FRAME))
            self.create_publisher(OccupancyGrid, "map", LATCHED).publish(grid)
        self._start = self.create_client(Trigger, "start")
        self.subscribe(DiagnosticArray, "/diagnostics", self._on_diagnostics)
        self.subscribe(Header, "ears/heard", self._on_heard)
        self.subscribe(PoseWithCovarianceStamped, "source/estimate", self._on_estimate)
        self.subscribe(TwistStamped, "cmd_vel", self._on_command)
        self.subscribe(TwistStamped, "planner/cmd_vel", self._on_plan)
        self.subscribe(DiagnosticStatus, "task/status", self._on_task, latched=True)
        self.every(1 / _ODOMETRY_HZ, self._send_odometry)
        self.every(1 / _SCAN_HZ, self._send_scan)
        self.every(0.5, self._order_search)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if self._zero_s is None and status.name == f"{self.get_namespace()}/ear_capture":
                zero_s = float({pair.key: pair.value for pair in status.values}["first_sample_s"])
                if np.isfinite(zero_s):
                    self._zero_s, self._deadline_s = zero_s, zero_s + self._drive.track.end_s

    def _on_heard(self, heard: Header) -> None:
        if self.orders:
            start_s = heard.stamp.sec + 1e-9 * heard.stamp.nanosec
            self.blocks.append((start_s + _BLOCK_S, self._commanded))

    def _on_estimate(self, message: PoseWithCovarianceStamped) -> None:
        self.beliefs.append((stamp_s(message), self.now_s()))
        self.position_m = np.array([message.pose.pose.position.x, message.pose.pose.position.y])

    def _on_command(self, message: TwistStamped) -> None:
        self._commanded = bool(message.twist.linear.x or message.twist.angular.z)

    def _on_task(self, status: DiagnosticStatus) -> None:
        self._live = status.message == TaskState.SEARCHING.value

    def _on_plan(self, message: TwistStamped) -> None:
        if self._zero_s is not None:
            now, soon = self._drive.track.at(self.now_s() - self._zero_s + np.array([0, TICK_S]))
            message.twist = twist_message(
                np.array([to_local(now, soon)[0], soon[2] - now[2]]) / TICK_S
            )
            self._recorded.publish(message)

    def _send_odometry(self) -> None:
        now_s = self.now_s()
        self.done = now_s > self._deadline_s
        if self._zero_s is not None:
            (pose,) = self._drive.track.at(np.array([now_s - self._zero_s]))
            self._odometry.publish(odometry_message(now_s, ODOMETRY_FRAME, pose, np.zeros(2)))

    def _send_scan(self) -> None:
        if self._zero_s is not None:
            scans = self._drive.ranges_m
            tick = int(np.clip((self.now_s() - self._zero_s) // TICK_S, 1, len(scans)))
            message = scan_message(self._zero_s + tick * TICK_S, scans[tick - 1])
            message.range_max = LIDAR_REACH_M
            self._scan.publish(message)

    def _order_search(self) -> None:
        if self.beliefs and not self._live and self._start.service_is_ready():
            self._start.call_async(Trigger.Request()).add_done_callback(self._on_reply)

    def _on_reply(self, reply: Any) -> None:
        self.orders += reply.result().success


def replay(drive: Drive, namespace: str, watch: Callable[[ReplayedBase], None]) -> ReplayedBase:
    """Run the base to the drive's end, and call `watch` between its callbacks."""
    nodes = run_nodes(
        [lambda: ReplayedBase(drive, namespace=namespace)],
        watch=lambda nodes: watch(cast(ReplayedBase, nodes[0])),
    )
    if not nodes[0].done:
        raise KeyboardInterrupt
    return cast(ReplayedBase, nodes[0])
