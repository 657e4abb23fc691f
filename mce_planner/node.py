"""The planner as a node: particles, `odom`, `scan` and `goal_pose` in, `planner/cmd_vel` out."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2

from audition_core.arrays import Array
from audition_core.codec import decode_as, stamp_s
from audition_core.drive import DriveSettings
from audition_core.geometry import to_world
from audition_core.mount import MountSettings
from audition_core.pose_track import PoseTrack
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import header, pose_message, twist_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.process import run_alone
from audition_core.ros.scan_input import ScanInput
from localizer.localizer import State
from localizer.particle_table import PARTICLE_ROW, read_particle_table
from mce_planner.display import Display
from mce_planner.guard.backstop import Backstop
from mce_planner.guard.settings import GuardSettings
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings

_STALE_S = 0.4
_OLDEST_INPUT_S = 1.0


class PlannerNode(SettingsNode):
    """Answers each belief with a command, stamped like the newest odometry."""

    def __init__(self, **options: Any) -> None:
        super().__init__("mce_planner", **options)
        self._mount = self.settings(MountSettings)
        self._planner = self._new_planner(self.settings(PlannerSettings))
        self._track = PoseTrack(100)
        self._belief: tuple[float, State, Array, Array] | None = None
        self._scan: tuple[float, Array, Array] | None = None
        self._ordered = False  # To search or to go somewhere, since the frame last changed.
        self._moving_at: float | None = None
        self._commands = self.publisher(TwistStamped, "planner/cmd_vel")
        self._goals = self.publisher(PoseStamped, "planner/goal")
        self._display = Display(self)
        self._frames = FrameListener(self)
        self._poses = PoseInput(self, self._on_pose, self._start_over, self._frames)
        self._blind = ScanInput(
            self, self._poses, self._frames, self._on_scan
        ).settings.drive_without_lidar
        self._backstop: Backstop | None = None
        if not self.simulated:
            self._backstop = Backstop(
                self, self._poses.base_header, self._search, self._stop_if_stale
            )
        self.subscribe(PointCloud2, "source/particles", self._on_particles)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 1)
        self.add_post_set_parameters_callback(self._on_parameters)
        if not (self.lockstep or self._backstop):
            self.every(0.05, self._stop_if_stale)

    def close(self) -> None:
        """Leave the base standing."""
        if self._moving_at is not None:
            self._send(np.zeros(2))
        if self._backstop:
            self._backstop.close()

    def _new_planner(self, settings: PlannerSettings) -> Planner:
        return Planner(settings, self.settings(DriveSettings), self._mount)

    def _on_parameters(self, parameters: list[Parameter]) -> None:
        if any(new.name in PlannerSettings.declarations() for new in parameters):
            self._planner.settings = self.settings(PlannerSettings)

    def _on_particles(self, message: PointCloud2) -> None:
        rows = decode_as(message, PARTICLE_ROW)
        self._belief = (stamp_s(message), *read_particle_table(rows, self._mount.ear_height_m))
        self._answer()

    def _on_pose(self, time_s: float, pose: Array) -> None:
        self._track.append(time_s, pose)
        self._answer()

    def _on_scan(self, time_s: float, points_m: Array, ages_s: Array) -> None:
        self._scan = time_s, points_m, ages_s
        self._answer()

    def _start_over(self) -> None:
        """A goal was a place in a frame that is gone."""
        self._planner = self._new_planner(replace(self.settings(PlannerSettings), goal=""))
        self._track, self._belief, self._ordered = PoseTrack(100), None, False

    def _search(self) -> None:
        if len(self._track.poses):
            self._ordered = True
            self._planner.search(
                self._track.poses[-1, :2], self.settings(GuardSettings).search_radius_m
            )

    def _on_goal(self, message: PoseStamped) -> None:
        frame, place = message.header.frame_id, message.pose.position
        origin = self._frames.pose_of(frame, self._poses.frame)
        if (
            origin is None
            or not max(abs(place.x), abs(place.y)) < 1e7
            or np.isnan(place.x + place.y)
        ):
            self.get_logger().error(
                f"goal refused: it is no place that leads from {frame!r} to {self._poses.frame!r}"
            )
            return
        goal_m = to_world(origin, np.array([place.x, place.y]))
        self.get_logger().info("goal: ({:.2f}, {:.2f}) m".format(*goal_m))
        self._planner.set_goal(goal_m)
        self._ordered = True
        head = header(self._track.end_s, self._poses.frame)
        self._goals.publish(PoseStamped(header=head, pose=pose_message(np.append(goal_m, 0))))

    def _answer(self) -> None:
        if self._belief is None or not len(self._track.poses):
            return
        now_s, pose, heard_s = self._track.end_s, self._track.poses[-1], self._belief[0]
        scan_s, points_m, ages_s = self._scan or (-np.inf, np.empty((0, 2)), np.empty(0))
        if self._blind and abs(now_s - scan_s) > _OLDEST_INPUT_S:
            scan_s, points_m, ages_s = now_s, points_m[:0], ages_s[:0]
        if self.lockstep and min(now_s, scan_s) < heard_s:
            return
        if max(abs(now_s - heard_s), abs(now_s - scan_s)) > _OLDEST_INPUT_S:
            return  # With no new command, the base is stopped.
        belief, self._belief = self._belief[1:], None
        if self._backstop and not (self._backstop.enabled and self._ordered):
            self._planner.halt()
            self._send(np.zeros(2))
        else:
            self._planner.see(self._track.at(scan_s - ages_s), points_m)
            self._send(self._planner.command(now_s, pose, *belief))
        self._display.show(self._planner.plan, pose, header(now_s, self._poses.frame))

    def _send(self, twist: Array) -> None:
        head = header(max(self._track.end_s, 0), self._poses.base_frame)
        self._commands.publish(TwistStamped(header=head, twist=twist_message(twist)))
        self._moving_at = time.monotonic() if twist.any() else None

    def _stop_if_stale(self) -> None:
        if self._moving_at is not None and time.monotonic() - self._moving_at > _STALE_S:
            self.get_logger().warning("no fresh belief, odometry or scan; stopping")
            self._planner.halt()
            self._moving_at = None
            if self.simulated:  # A guard stops at once on silence, but would ramp down to a zero.
                self._send(np.zeros(2))


def main() -> None:
    """Run the node in its own process."""
    run_alone(PlannerNode)
