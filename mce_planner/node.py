"""The planner as a node: particles, `odom`, `scan` and `goal_pose` in, `planner/cmd_vel` out."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2

from audition_core.codec import decode_as, stamp_s
from audition_core.drive import DriveSettings
from audition_core.geometry import to_world
from audition_core.geometry.scans import Scan
from audition_core.heads.mount import MountSettings
from audition_core.link import PoseSettings
from audition_core.pose_track import PoseTrack
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import header, pose_message, twist_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.peers import other_subscribers
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.scan_input import ScanInput
from audition_core.typing import Array
from localizer.localizer import State
from localizer.particle_table import PARTICLE_ROW, read_particle_table
from mce_planner.display import Display
from mce_planner.guard.orders import GoalStream
from mce_planner.guard.settings import GuardSettings
from mce_planner.guard.watchdog import Watchdog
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
        self._scan: tuple[float, Scan] | None = None
        self._goal: tuple[str, Array] | None = None  # In its own frame, which may move.
        self._goal_stream = GoalStream()
        self._announced_m: tuple[Array, Array] = np.empty(0), np.empty(0)  # As given, and in odom.
        self._map_frame = self.settings(PoseSettings).map_frame
        self._ordered = False  # To search or to go somewhere, since the frame last changed.
        self._moving_at: float | None = None
        self._commands = self.publisher(TwistStamped, "planner/cmd_vel")
        self._goals = self.publisher(PoseStamped, "planner/goal")
        self._display = Display(self)
        self._frames = FrameListener(self)
        self._poses = PoseInput(self, self._on_pose, self._start_over)
        self._blind = ScanInput(
            self, self._poses, self._frames, self._on_scan
        ).settings.drive_without_lidar
        self._watchdog: Watchdog | None = None
        if not self.simulated:
            self._watchdog = Watchdog(
                self, self._poses.base_header, self._search, self._stop_if_stale
            )
        self.subscribe(PointCloud2, "source/particles", self._on_particles)
        self.create_subscription(PoseStamped, "goal_pose", self._on_shared_goal, 1)
        self.create_subscription(PoseStamped, "planner/goal_pose", self._on_goal, 1)
        self.add_post_set_parameters_callback(self._on_parameters)
        if not (self.lockstep or self._watchdog):
            self.every(0.05, self._stop_if_stale)

    def close(self) -> None:
        """Leave the base standing."""
        if self._moving_at is not None:
            self._send(np.zeros(2))
        if self._watchdog:
            self._watchdog.close()

    def _new_planner(self, settings: PlannerSettings) -> Planner:
        return Planner(settings, self.settings(DriveSettings), self._mount)

    def _on_parameters(self, parameters: list[Parameter]) -> None:
        if any(new.name in PlannerSettings.declarations() for new in parameters):
            self._planner.settings = self.settings(PlannerSettings)

    def _on_particles(self, message: PointCloud2) -> None:
        rows = decode_as(message, PARTICLE_ROW)
        state, particles_m, weights = read_particle_table(rows, self._mount.ear_height_m)
        if self._map_frame:
            places_m = self._in_odometry(self._map_frame, particles_m[:, :2])
            if places_m is None:
                return
            particles_m[:, :2] = places_m
        self._belief = stamp_s(message), state, particles_m, weights
        self._answer()

    def _on_pose(self, time_s: float, pose: Array) -> None:
        self._track.append(time_s, pose)
        self._answer()

    def _on_scan(self, time_s: float, scan: Scan) -> None:
        self._scan = time_s, scan
        self._answer()

    def _start_over(self) -> None:
        """A goal was a place in a frame that is gone."""
        self._planner = self._new_planner(replace(self.settings(PlannerSettings), goal=""))
        self._track, self._belief, self._ordered = PoseTrack(100), None, False
        self._goal = self._scan = None

    def _search(self) -> None:
        if len(self._track.poses):
            self._ordered, self._goal = True, None
            self._planner.search(
                self._track.poses[-1, :2], self.settings(GuardSettings).search_radius_m
            )

    def _in_odometry(self, frame: str, places_m: Array) -> Array | None:
        origin = self._frames.pose_of(frame, self._poses.frame)
        return None if origin is None else to_world(origin, places_m)

    def _on_shared_goal(self, message: PoseStamped) -> None:
        """Nav2 listens to `goal_pose` too, and two must not drive one base."""
        others = [] if self.simulated else other_subscribers(self, "goal_pose")
        if not others:
            self._on_goal(message)
            return
        self.get_logger().info(
            f"goal_pose is left to {others[0].node_name}, which listens to it; "
            f"a goal for this planner goes to {self.resolve_topic_name('planner/goal_pose')}",
            throttle_duration_sec=5.0,
        )

    def _on_goal(self, message: PoseStamped) -> None:
        frame, place = message.header.frame_id, message.pose.position
        place_m = np.array([place.x, place.y])
        goal_m = self._in_odometry(frame, place_m) if (np.abs(place_m) < 1e7).all() else None
        if goal_m is None:
            self.get_logger().error(
                f"goal refused: it is no place that leads from {frame!r} to {self._poses.frame!r}"
            )
            return
        repeat = self._goal_stream.continues(time.monotonic(), place_m)
        if not (repeat and np.array_equal(place_m, self._announced_m[0])):
            self._announced_m = place_m, goal_m
            self._goal = None
        if self._goal is None:  # A repeat must not put off the time to give up.
            self.get_logger().info("goal: ({:.2f}, {:.2f}) m".format(*goal_m))
            self._planner.set_goal(goal_m)
        self._goal, self._ordered = (frame, place_m), True
        # The guard knows a repeat by its place, which a step of the goal's frame must not change.
        announced = pose_message(np.append(self._announced_m[1], 0))
        self._goals.publish(
            PoseStamped(header=header(self._track.end_s, self._poses.frame), pose=announced)
        )

    def _answer(self) -> None:
        if self._belief is None or not len(self._track.poses):
            return
        now_s, pose, heard_s = self._track.end_s, self._track.poses[-1], self._belief[0]
        scan_s, scan = self._scan or (-np.inf, None)
        if self._blind and abs(now_s - scan_s) > _OLDEST_INPUT_S:
            scan_s, scan = now_s, None
        if self.lockstep and min(now_s, scan_s) < heard_s:
            return
        if max(abs(now_s - heard_s), abs(now_s - scan_s)) > _OLDEST_INPUT_S:
            return  # With no new command, the base is stopped.
        belief, self._belief = self._belief[1:], None
        if self._watchdog and not (self._watchdog.enabled and self._ordered):
            self._planner.halt()
            self._send(np.zeros(2))
        else:
            self._planner.see(
                scan.points_m(self._track.at(scan_s - scan.ages_s)) if scan else np.empty((0, 2))
            )
            if self._goal and (goal_m := self._in_odometry(*self._goal)) is not None:
                self._planner.move_goal(goal_m)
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
