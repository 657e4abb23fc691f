"""Come here: search until the source is placed, drive to the stand-off, and turn to face it."""

import numpy as np

from audition_core.drive import DriveSettings
from audition_core.geometry import azimuth_and_distance, unit_vectors
from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array
from localizer.belief import moments
from localizer.localizer import State
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.planner import Planner
from mce_planner.target import Target
from mce_planner.task import Task, TaskState

_SURE_M = 0.5  # The 95% ellipse's half-axis. A vaguer place is worth a visit, but is no arrival.
_FARTHER_M = np.arange(0, 0.8, 0.1)  # Than the stand-off, for a source on a sofa or in a corner.
_ROUND_RAD = np.radians(np.arange(-80, 81, 10))  # The far side may be behind a wall.
_FACING_RAD = 0.08
_TURN_GAIN = 2.5  # rad/s for each radian.


class Approach:
    """One order's progress. The planner does the driving, so what it avoids is avoided here too."""

    def __init__(
        self, planner: Planner, drive: DriveSettings, time_s: float, fence: tuple[Array, float]
    ) -> None:
        self._planner, self._drive, self._start_s, self._fence = planner, drive, time_s, fence
        self._driving = False
        planner.search(*fence)

    def command(
        self, time_s: float, pose: Array, target: Target, points_m: Array, task: Task
    ) -> Array:
        """The twist (2,) to drive now, among the lidar's `points_m` (n, 2). It advances `task`."""
        settings = self._planner.settings
        if settings.time_limit_s and time_s - self._start_s > settings.time_limit_s:
            task.advance(TaskState.FAILED, f"out of time while {task.reason}")
            return np.zeros(2)
        twist = self._wanted(time_s, pose, target, points_m, task)
        return twist / max(twist[0] / settings.approach_speed_m_s, 1)

    def _wanted(
        self, time_s: float, pose: Array, target: Target, points_m: Array, task: Task
    ) -> Array:
        planner = self._planner
        if not len(target.weights):
            return self._search(time_s, pose, target, task)
        source_m, covariance = moments(target.particles_m[:, :2], target.weights)
        sure = semi_major_m(covariance) < _SURE_M
        if target.state is State.SEARCHING and not (sure and self._driving):
            return self._search(time_s, pose, target, task)

        azimuth, distance_m = azimuth_and_distance(pose, source_m)
        place_m = self._place_m(pose, source_m, points_m)
        # Not the planner's own test, by which it would stop as it enters the tolerance.
        near = distance_m < np.linalg.norm(place_m - source_m) + planner.settings.goal_tolerance_m
        if not near:
            new = not self._driving or planner.arrived or planner.gave_up
            (planner.set_goal if new else planner.move_goal)(place_m)
            self._driving = True
            where = "the source" if sure else "where the source may be"
            task.advance(TaskState.APPROACHING, f"driving to {where}")
            return planner.command(time_s, pose, *Target.of(None).belief)
        planner.halt()
        if abs(azimuth) > _FACING_RAD:
            task.advance(TaskState.APPROACHING, "turning to the source")
            return self._drive.limited(np.array([0.0, _TURN_GAIN * azimuth]))
        if sure:
            task.advance(TaskState.ARRIVED, f"{distance_m:.2f} m from the source, and facing it")
        else:
            task.advance(TaskState.SEARCHING, "waiting for another sound, near the likeliest place")
        return np.zeros(2)

    def _search(self, time_s: float, pose: Array, target: Target, task: Task) -> Array:
        if self._driving:
            self._planner.search(*self._fence)
        self._driving = False
        task.advance(TaskState.SEARCHING, target.activity)
        return self._planner.command(time_s, pose, *target.belief)

    def _place_m(self, pose: Array, source_m: Array, points_m: Array) -> Array:
        """The place nearest to the stand-off that is free and in sight, if any is."""
        settings, (dx, dy) = self._planner.settings, pose[:2] - source_m
        directions = unit_vectors(np.arctan2(dy, dx) + _ROUND_RAD)[:, :2]
        places_m = source_m + (settings.stand_off_m + _FARTHER_M)[:, None, None] * directions
        obstacles = Obstacles(points_m, self._drive.footprint_radius_m + settings.clearance_m)
        blocked = obstacles.room_m(places_m, 0.1) < 0
        # The lidar sees only a sofa's front, so its seat would pass for free floor.
        bearings, distances_m = azimuth_and_distance(pose, places_m)
        beams, ranges_m = azimuth_and_distance(pose, points_m)
        if len(beams):
            blocked |= np.interp(bearings, beams, ranges_m, period=2 * np.pi) < distances_m
        costs = 10 * blocked + _FARTHER_M[:, None] + 0.1 * np.abs(_ROUND_RAD)
        return places_m.reshape(-1, 2)[costs.argmin()]
