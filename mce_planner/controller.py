"""From the belief, poses, scans and the user's orders to a twist and the task's state; no ROS.

On a robot its two stages, `Pilot` and `Guard`, run in a process each. `Controller` is both.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np

from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import LidarSettings, Scan
from audition_core.heads.mount import MountSettings
from audition_core.microphones.settings import MicrophoneSettings
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from localizer.localizer import State
from mce_planner.behaviours.approach import Approach, Follow
from mce_planner.behaviours.behaviour import Behaviour
from mce_planner.behaviours.face import Face
from mce_planner.behaviours.faint_sound import FaintSound
from mce_planner.behaviours.locate import Locate
from mce_planner.guard.rules import Guard
from mce_planner.guard.settings import GuardSettings
from mce_planner.guard.state import GuardState, Kind
from mce_planner.navigation.waypoints import Waypoints
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings
from mce_planner.target import Target
from mce_planner.task import Task, TaskState

__all__ = ["SETTINGS", "Controller", "Pilot", "Target"]

SETTINGS = (
    PlannerSettings,
    DriveSettings,
    MountSettings,
    LidarSettings,
    GuardSettings,
    MicrophoneSettings,
)
_BEHAVIOURS: dict[Kind, type[Behaviour]] = {
    Kind.APPROACH: Approach,
    Kind.LOCATE: Locate,
    Kind.FACE: Face,
    Kind.FOLLOW: Follow,
}
_SHUNNED_M = 0.35


class Pilot:
    """Carries out the guard's newest order with the planner, and keeps the `task`."""

    def __init__(self, values: Mapping[str, object]) -> None:
        self.task = Task()
        self._drive, self._mount = DriveSettings.pick(values), MountSettings.pick(values)
        self._guard_settings = GuardSettings.pick(values)
        self._microphones = MicrophoneSettings.pick(values).microphones()
        self._begin_afresh(PlannerSettings.pick(values))

    def _begin_afresh(self, settings: PlannerSettings) -> None:
        self.planner = Planner(settings, self._drive, self._mount, self._microphones)
        self.track = PoseTrack(100)
        self.scan: tuple[float, Scan] | None = None
        self.goal_m: Array | None = None
        """Update it if the frame in which the goal was given has moved."""
        self._given_m: Array = np.empty(0)
        self._behaviour: Behaviour | None = None
        self._looked_s = -np.inf
        self._renew()

    def _renew(self) -> None:
        self._planned = False  # The planner knows of the newest order.
        self._faint = FaintSound()
        self.waypoints = Waypoints() if self._guard_settings.driver == "nav2" else None

    def add_pose(self, time_s: float, pose: Array) -> None:
        """Take the odometry."""
        self.track.append(time_s, pose)

    def add_scan(self, time_s: float, scan: Scan) -> None:
        """Take a sweep that ended at `time_s`."""
        self.scan = time_s, scan

    def add_map(self, grid: OccupancyGrid | None) -> None:
        """Take the walls that the localizer knows of, in the odometry's frame."""
        self.planner.grid = grid

    def forget(self) -> None:
        """The odometry has jumped, so no place that is known holds any more."""
        self._begin_afresh(self.planner.settings)
        self.task.advance(TaskState.FAILED, "the odometry jumped")

    def follow(self, order: GuardState) -> None:
        """Take the guard's state."""
        if self.task.follow(order):
            self._renew()
        if not self.task.may_drive:
            self.halt()

    def halt(self) -> None:
        """Note that the base is not to move until the next command."""
        self.planner.halt()
        if self.waypoints:
            self.waypoints.goal = None

    def set_goal(self, goal_m: Array, given_m: Array | None = None) -> None:
        """Take a place (2,) in the odometry's frame, which was `given_m` in a frame of its own."""
        given_m = goal_m if given_m is None else given_m
        # A repeat must not put off the time to give up.
        if self.task.order.kind is Kind.GOAL and not np.array_equal(given_m, self._given_m):
            self._renew()
            self.task.renew()
        self.goal_m, self._given_m = goal_m, given_m

    def command(self, target: Target) -> Array:
        """The twist (2,) to drive at the newest pose. With `waypoints`, they drive instead."""
        planner, task, waypoints = self.planner, self.task, self.waypoints
        if task.order.kind is Kind.GOAL and self.goal_m is None:
            task.advance(TaskState.FAILED, "the planner has no goal")
        if waypoints and waypoints.failure:
            task.advance(TaskState.FAILED, waypoints.failure)
        planner.settled = bool(waypoints and waypoints.settled)
        twist = self._drive_order(target) if task.may_drive else np.zeros(2)
        if not task.may_drive:
            planner.halt()
        if not waypoints:
            return twist
        waypoints.want(self.track.end_s, planner.destination, planner.roaming)
        return np.zeros(2)

    def _drive_order(self, target: Target) -> Array:
        planner, task, kind = self.planner, self.task, self.task.order.kind
        time_s, pose = self.track.end_s, self.track.poses[-1]
        if kind is Kind.GOAL and self.goal_m is not None:
            (planner.move_goal if self._planned else planner.set_goal)(self.goal_m)
        elif not self._planned:
            planner.search(pose[:2], self._guard_settings.search_radius_m)
        if not self._planned:
            self._behaviour = (
                _BEHAVIOURS[kind](planner, task, time_s) if kind in _BEHAVIOURS else None
            )
        self._planned = True
        others = None
        if planner.settings.listen_for == "all" and not self._behaviour:
            first, *rest = target.unfound() or [target]
            target, others = target.source(first.id) or target, [each.belief[1:] for each in rest]
        self._look(pose, target)
        planner.seeks_a_caller = kind in (Kind.APPROACH, Kind.FOLLOW)
        planner.speed_m_s = planner.settings.approach_speed_m_s if self._behaviour else np.inf
        if planner.can_explore and (
            self._behaviour.explores if self._behaviour else kind is Kind.SEARCH
        ):
            target = self._faint.heed(time_s, time_s - planner.moved_s, target)
        if self._behaviour:
            return self._behaviour.command(time_s, pose, target)
        if kind is Kind.SEARCH:
            task.advance(TaskState.SEARCHING, target.activity)
        twist = planner.command(time_s, pose, *target.belief, others)
        if not twist.any():  # Not before it has braked.
            if planner.arrived:
                task.advance(TaskState.ARRIVED, "at the goal")
            elif planner.gave_up:
                task.advance(TaskState.FAILED, "the goal was not reached in time")
        return twist

    def _look(self, pose: Array, target: Target) -> None:
        """Any source may be a person whom the lidar misses."""
        planner, points_m = self.planner, np.empty((0, 2))
        if self.scan:
            time_s, scan = self.scan
            points_m = scan.points_m(self.track.at(time_s - scan.ages_s))
            if time_s != self._looked_s:
                planner.people.see(time_s, pose, points_m, planner.grid)
            self._looked_s = time_s
        sounding = [each for each in target.others if each.state is not State.SILENT]
        planner.beliefs = [each.belief[1:] for each in (target, *sounding) if len(each.weights)]
        discs_m = [[*each.mean_m, planner.berth_m] for each in target.others if each.is_in_the_way]
        discs_m += [[*at_m, _SHUNNED_M] for at_m in (self.waypoints or Waypoints()).shunned_m]
        planner.see(points_m, np.reshape(discs_m, (-1, 3)))


class Controller(Pilot):
    """The pilot behind the guard, both on the poses' clock, as in a simulation.

    Unless it gets another order first, it starts by itself: to the setting `goal`, or to search.
    """

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__(values)
        if self.waypoints:
            raise InputError("driver nav2 is for a real base, not the simulation")
        self._needs_lidar = not LidarSettings.pick(values).drive_without_lidar
        self._new_guard()
        if first_goal_m := self.planner.settings.first_goal_m():
            self.set_goal(np.array(first_goal_m))

    def _new_guard(self) -> None:
        self._guard = Guard(self._guard_settings, self._drive, self._needs_lidar)
        self._unplaced: deque[tuple[float, Scan]] = deque(maxlen=50)
        self._wanted: Array = np.zeros(2)
        self._ordered = False
        self.follow(self._guard.state(0.0))

    def add_pose(self, time_s: float, pose: Array) -> None:
        """Take the odometry."""
        super().add_pose(time_s, pose)
        self._guard.note_pose(time_s, pose)
        # The guard's watch on other processes has nothing to watch here.
        self._guard.note_audio(time_s)
        self._guard.note_command(time_s, self._wanted)
        self._place_scans()

    def add_scan(self, time_s: float, scan: Scan) -> None:
        """Take a sweep that ended at `time_s`, before or after the pose at that time."""
        if self.scan is None and not scan.returned.any():
            self._guard.drive_without_lidar()  # As a user must, to start in an empty hall.
        super().add_scan(time_s, scan)
        self._unplaced.append((time_s, scan))
        self._place_scans()

    def forget(self) -> None:
        """The simulation has begun anew, and so does the search, unless it was stopped."""
        stopped = self.task.order.stopped
        super().forget()
        self._new_guard()
        if stopped:
            self.stop()

    def start(self, kind: Kind = Kind.SEARCH) -> str | None:
        """Search from here, or begin a task; or say why not."""
        return self._answer(self._guard.start(self.track.end_s, kind))

    def stop(self) -> None:
        """Stand still until `start`."""
        self._guard.stop()
        self._answer(None)

    def set_goal(self, goal_m: Array, given_m: Array | None = None) -> None:
        """Drive to a place (2,) in the odometry's frame."""
        super().set_goal(goal_m, given_m)
        if self._ordered:
            self._answer(self._guard.accept_goal(self.track.end_s, self._given_m))

    def command(self, target: Target) -> Array:
        """The twist (2,) to drive at the newest pose, as the guard lets it through."""
        now_s = self.track.end_s
        if not self._ordered and self.goal_m is None:
            self.start()
        elif not self._ordered:
            self._answer(self._guard.accept_goal(now_s, self._given_m))
        self.follow(self._guard.state(now_s))
        self._wanted = super().command(target)
        self._guard.note_command(now_s, self._wanted)
        twist = self._guard.tick(now_s)
        return np.zeros(2) if twist is None else twist

    def _answer(self, problem: str | None) -> str | None:
        self._ordered |= problem is None
        self.follow(self._guard.state(self.track.end_s))
        return problem

    def _place_scans(self) -> None:
        now_s = self.track.end_s
        while self._unplaced and self._unplaced[0][0] < now_s + 1e-6:
            time_s, scan = self._unplaced.popleft()
            self._guard.note_scan(now_s, scan, max(now_s - time_s, 0.0))
