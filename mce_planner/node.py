"""The planner as a node: particles, `odom`, `scan` and `goal_pose` in, `cmd_vel` out."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from audition_core.arrays import Array
from audition_core.codec import MalformedMessageError, decode_as, stamp_s
from audition_core.drive import DriveSettings
from audition_core.mount import MountSettings
from audition_core.pose_track import STARTED_OVER_S, PoseTrack
from audition_core.quaternions import planar_pose
from audition_core.ros.markers import lines
from audition_core.ros.messages import header, twist_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_alone
from localizer.localizer import State
from localizer.particle_table import PARTICLE_ROW, read_particle_table
from mce_planner.obstacles import scan_points
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings
from mce_planner.strategy import Plan

_STALE_S = 0.4
_OLDEST_INPUT_S = 1.0


class PlannerNode(SettingsNode):
    """Answers each belief with a command, stamped like the newest odometry."""

    def __init__(self, **options: Any) -> None:
        super().__init__("mce_planner", **options)
        self._planner = Planner(self.settings(PlannerSettings), self.settings(DriveSettings))
        self._ear_height_m = self.settings(MountSettings).ear_height_m
        self._track = PoseTrack(100)
        self._frame = self._base_frame = ""
        self._belief: tuple[float, State, Array, Array] | None = None
        self._scan: LaserScan | None = None
        self._drawn: Plan | None = None
        self._moving_at: float | None = None
        self._commands = self.publisher(TwistStamped, "cmd_vel")
        self._rollouts = self.publisher(MarkerArray, "planner/rollouts")
        self.subscribe(PointCloud2, "source/particles", self._on_particles)
        self.subscribe(Odometry, "odom", self._on_odometry, sensor=True)
        self.subscribe(LaserScan, "scan", self._on_scan, sensor=True)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 1)
        if not self.lockstep:
            self.every(0.05, self._stop_if_stale)

    def close(self) -> None:
        """Leave the base standing."""
        if self._moving_at is not None:
            self._send(np.zeros(2))

    def _on_particles(self, message: PointCloud2) -> None:
        rows = decode_as(message, PARTICLE_ROW)
        self._belief = (stamp_s(message), *read_particle_table(rows, self._ear_height_m))
        self._answer()

    def _on_odometry(self, message: Odometry) -> None:
        time_s, pose = stamp_s(message), planar_pose(message.pose.pose)
        if time_s < self._track.end_s - STARTED_OVER_S:  # The goal was in a frame that is gone.
            settings = replace(self.settings(PlannerSettings), goal="")
            self._planner = Planner(settings, self.settings(DriveSettings))
            self._track, self._belief = PoseTrack(100), None
        self._track.append(time_s, pose)
        self._frame, self._base_frame = message.header.frame_id, message.child_frame_id
        self._answer()

    def _on_scan(self, message: LaserScan) -> None:
        if not np.isfinite(message.angle_min + message.angle_increment):
            raise MalformedMessageError("the scan's angles are not finite")
        self._scan = message
        self._answer()

    def _on_goal(self, message: PoseStamped) -> None:
        goal_m = np.array([message.pose.position.x, message.pose.position.y])
        if message.header.frame_id != self._frame or not np.isfinite(goal_m).all():
            self.get_logger().error(
                f"goal refused: it must be a place in the frame {self._frame!r}"
            )
            return
        self.get_logger().info("goal: ({:.2f}, {:.2f}) m".format(*goal_m))
        self._planner.set_goal(goal_m)

    def _answer(self) -> None:
        if self._belief is None or self._scan is None or not len(self._track.poses):
            return
        heard_s, *_ = self._belief
        scan, scan_s = self._scan, stamp_s(self._scan)
        if self.lockstep and min(self._track.end_s, scan_s) < heard_s:
            return
        if max(abs(self._track.end_s - time_s) for time_s in (heard_s, scan_s)) > _OLDEST_INPUT_S:
            return  # With no new command, `_stop_if_stale` stops the base.
        angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        self._planner.see(
            self._track.at(np.array([scan_s]))[0], scan_points(angles, np.array(scan.ranges))
        )
        self._planner.settings = self.settings(PlannerSettings)
        belief, self._belief = self._belief[1:], None
        self._send(self._planner.command(self._track.end_s, self._track.poses[-1], *belief))
        if self._planner.plan is not self._drawn and self._rollouts.get_subscription_count():
            self._draw(self._planner.plan)

    def _send(self, twist: Array) -> None:
        head = header(self._track.end_s, self._base_frame)
        self._commands.publish(TwistStamped(header=head, twist=twist_message(twist)))
        self._moving_at = time.monotonic() if twist.any() else None

    def _stop_if_stale(self) -> None:
        if self._moving_at is not None and time.monotonic() - self._moving_at > _STALE_S:
            self.get_logger().warning("no fresh belief, odometry or scan; stopping")
            self._planner.halt()
            self._send(np.zeros(2))

    def _draw(self, plan: Plan | None) -> None:
        self._drawn = plan
        paths = np.empty((0, 0, 3))
        if plan:
            paths = np.insert(
                plan.paths[np.argsort(-plan.rewards)], 0, self._track.poses[-1], axis=1
            )
        head = header(self._track.end_s, self._frame)
        candidates = lines(head, "candidates", paths[1:], 0.02, 0.005, (0.5, 0.6, 0.9, 0.4))
        chosen = lines(head, "chosen", paths[:1], 0.03, 0.025, (0.1, 0.4, 1.0, 1.0))
        self._rollouts.publish(MarkerArray(markers=[candidates, chosen]))


def main() -> None:
    """Run the node in its own process."""
    run_alone(PlannerNode)
