"""The planner as a node: particles, `odom`, `scan` and `goal_pose` in, `planner/cmd_vel` out."""

from dataclasses import replace
from time import thread_time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid as GridMessage
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from audition_core.codec import decode_as, stamp_s
from audition_core.geometry import to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import Scan
from audition_core.heads.mount import MountSettings
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import header, pose_message, status_message, twist_message
from audition_core.ros.node import LATCHED, SettingsNode
from audition_core.ros.peers import other_subscribers
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.scan_input import ScanInput
from audition_core.runtime.link import PoseSettings
from audition_core.typing import Array
from localizer.outputs.particle_table import PARTICLE_ROW, SOURCE_PARTICLE_ROW
from localizer.outputs.source_table import SOURCE_ROW
from mce_planner.controller import SETTINGS, Controller, Pilot, Target
from mce_planner.guard.ros.services import serve_orders
from mce_planner.guard.ros.watchdog import Watchdog
from mce_planner.guard.state import GuardState
from mce_planner.ros.action import TaskServer
from mce_planner.ros.display import Display
from mce_planner.ros.nav2 import Nav2Link
from mce_planner.settings import PlannerSettings
from mce_planner.task import TaskState

_STALE_S = 0.4
_OLDEST_INPUT_S = 1.0
_WARM_ANSWERS = 15
_NO_BELIEF = "no belief on source/particles"


class PlannerNode(SettingsNode):
    """Answers each belief with a command, stamped like the newest odometry.

    A simulation has no guard's node, so there this one runs the guard's rules and services too.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("mce_planner", **options)
        self._pilot = (Controller if self.simulated else Pilot)(self.values(*SETTINGS))
        self._ear_height_m = self.settings(MountSettings).ear_height_m
        self._map_frame = self.settings(PoseSettings).map_frame
        self._belief: tuple[float, Target] | None = None
        self._listed: Array = np.zeros(0, SOURCE_ROW)
        self._all_particles: Array = np.zeros(0, SOURCE_PARTICLE_ROW)
        self._hears_all = self._faint = False
        self._goal: tuple[str, Array] | None = None  # In its own frame, which may move.
        self._moving_at: float | None = None
        self._answers = 0
        self._missing, self._longest_s = _NO_BELIEF, 0.0
        self._said: tuple[object, ...] = ()
        self._commands = self.publisher(TwistStamped, "planner/cmd_vel")
        self._goals = self.publisher(PoseStamped, "planner/goal")
        self._status = self.create_publisher(DiagnosticStatus, "task/status", LATCHED)
        self._display = Display(self)
        self._action = TaskServer(self, self._pilot.task)
        self._nav2 = Nav2Link(self) if self._pilot.waypoints else None
        self._frames = FrameListener(self)
        self._poses = PoseInput(self, self._on_pose, self._start_over, lambda: self._belief)
        scans = ScanInput(self, self._poses, self._frames, self._on_scan)
        self._blind = scans.settings.drive_without_lidar
        self._watchdog: Watchdog | None = None
        if isinstance(self._pilot, Controller):
            serve_orders(self, self._pilot.start, self._pilot.stop)
            self.every(0.05, self._check)
        else:
            self._watchdog = Watchdog(self, self._poses.base_header, self._on_guard)
        self.subscribe(GridMessage, "source/map", self._on_map, latched=True)
        self.subscribe(PointCloud2, "source/list", self._on_list)
        self.subscribe(Header, "source/faint", self._on_faint)
        self.subscribe(PointCloud2, "source/particles", self._on_particles)
        self.create_subscription(PoseStamped, "goal_pose", self._on_shared_goal, 1)
        self.create_subscription(PoseStamped, "planner/goal_pose", self._on_goal, 1)
        self.every(1.0, self._diagnose)

    def close(self) -> None:
        """Leave the base standing."""
        if self._moving_at is not None:
            self._send(np.zeros(2))
        if self._nav2:
            self._nav2.close()
        if self._watchdog:
            self._watchdog.close()

    def on_settings(self) -> None:
        """Only the planner has live ones."""
        self._pilot.planner.settings = self.settings(PlannerSettings)

    def _on_guard(self, state: GuardState) -> None:
        self._pilot.follow(state)
        self._check()

    def _on_map(self, message: GridMessage) -> None:
        self._pilot.add_map(OccupancyGrid.of(message))

    def _on_list(self, message: PointCloud2) -> None:
        """The others' particles cost CPU, so they are not asked for until there are others."""
        self._listed = decode_as(message, SOURCE_ROW)
        if not self._hears_all and not self._listed["main"].all():
            self._hears_all = True
            self.subscribe(PointCloud2, "source/all_particles", self._on_all_particles)

    def _on_all_particles(self, message: PointCloud2) -> None:
        self._all_particles = decode_as(message, SOURCE_PARTICLE_ROW)

    def _on_faint(self, _: Header) -> None:
        self._faint = True

    def _on_particles(self, message: PointCloud2) -> None:
        """The localizer sends these last."""
        main = decode_as(message, PARTICLE_ROW)
        target = Target.of_tables(main, self._listed, self._all_particles, self._ear_height_m)
        if self._map_frame:
            if (origin := self._frames.pose_of(self._map_frame, self._poses.frame)) is None:
                return
            target = target.in_frame(origin)
        self._belief, self._faint = (stamp_s(message), replace(target, faint=self._faint)), False
        self._answer()

    def _on_pose(self, time_s: float, pose: Array) -> None:
        self._pilot.add_pose(time_s, pose)
        self._answer()

    def _on_scan(self, time_s: float, scan: Scan) -> None:
        self._pilot.add_scan(time_s, scan)
        self._answer()

    def _start_over(self) -> None:
        self._pilot.forget()
        self._belief = self._goal = None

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
            why = "no odometry has come yet"
            if self._poses.frame:
                why = f"it must be a finite place in {self._poses.frame!r}, or a frame that TF "
                why += f"links to that, and is {place_m.tolist()} in {frame!r}"
            self.get_logger().error(f"goal refused: {why}")
            return
        self._goal = frame, place_m
        self._pilot.set_goal(goal_m, place_m)
        # In its own frame, since the guard knows a repeat by its place.
        head = header(self._pilot.track.end_s, frame)
        self._goals.publish(PoseStamped(header=head, pose=pose_message(np.append(place_m, 0))))

    def _answer(self) -> None:
        pilot = self._pilot
        if self._belief is None:
            return
        if not len(pilot.track.poses):
            self._missing = "no odometry"
            return
        now_s, (heard_s, target) = pilot.track.end_s, self._belief
        scan_s = pilot.scan[0] if pilot.scan else -np.inf
        if self._blind and abs(now_s - scan_s) > _OLDEST_INPUT_S:
            scan_s, pilot.scan = now_s, None
        if self.lockstep and min(now_s, scan_s) < heard_s:
            return
        if max(abs(now_s - heard_s), abs(now_s - scan_s)) > _OLDEST_INPUT_S:
            stale = "odometry" if abs(now_s - heard_s) > _OLDEST_INPUT_S else "scan"
            self._missing = self._missing and f"no {stale} for the time of the belief"
            return  # With no new command, the base is stopped.
        self._belief = None
        if self._goal and (goal_m := self._in_odometry(*self._goal)) is not None:
            pilot.goal_m = goal_m
        begun_s = thread_time()
        self._send(pilot.command(target))
        self._missing, self._longest_s = "", max(self._longest_s, thread_time() - begun_s)
        self._answers += 1
        self._action.warm = self._answers > _WARM_ANSWERS
        self._report()
        self._display.show(pilot.planner.plan, pilot.track.poses[-1], now_s, self._poses.frame)

    def _send(self, twist: Array) -> None:
        head = header(self._pilot.track.end_s, self._poses.base_frame)
        self._commands.publish(TwistStamped(header=head, twist=twist_message(twist)))
        self._moving_at = self.steady_s() if twist.any() or self._is_navigating() else None

    def _is_navigating(self) -> bool:
        return bool(self._pilot.waypoints and self._pilot.waypoints.goal is not None)

    def _report(self) -> None:
        task, waypoints = self._pilot.task, self._pilot.waypoints
        if self._nav2 and waypoints:
            self._nav2.drive(waypoints, self._poses.frame)
        self._action.update(self._pilot.track.end_s, self._poses.frame)
        source_id = task.progress.source_id if task.progress else 0
        said = task.state, task.reason, task.order.order, source_id
        if said == self._said:
            return
        if said[:2] != self._said[:2] and task.state not in (TaskState.IDLE, TaskState.SEARCHING):
            self.get_logger().info(f"{task.state.value}: {task.reason}")
        self._said, values = said, {"reason": task.reason, "order": task.order.order}
        values |= {"task": task.order.kind.name.lower(), "source_id": source_id}
        ok = task.state is not TaskState.FAILED
        self._status.publish(status_message("task", ok, task.state.value, values))

    def _diagnose(self) -> None:
        """It is broken if a whole second went by without a command, on a real base."""
        task, people = self._pilot.task, self._pilot.planner.people.confirmed
        values = {"reason": self._missing or task.reason, "people": len(people)}
        values["longest_plan_ms"] = round(1000 * self._longest_s)
        ok = not self._missing and task.state is not TaskState.FAILED
        broken = bool(self._missing) and not self.lockstep
        self.diagnose(ok, task.state.value, values, broken=broken)
        self._missing, self._longest_s = _NO_BELIEF, 0.0

    def _check(self) -> None:
        self._report()
        if self.lockstep or self._moving_at is None:
            return
        if self.steady_s() - self._moving_at > _STALE_S:
            self.get_logger().warning("no fresh belief, odometry or scan; stopping")
            self._pilot.halt()
            self._moving_at = None
            if self.simulated:  # A guard stops at once on silence, but would ramp down to a zero.
                self._send(np.zeros(2))
