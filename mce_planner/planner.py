"""Decides whether to move at all, asks the strategy how, and keeps the commands smooth."""

from dataclasses import replace

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.geometry import azimuth_and_distance
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.heads.mount import MountSettings
from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.localizer import State
from mce_planner.navigation.follower import follow
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.navigation.route import Route
from mce_planner.navigation.search import Search
from mce_planner.settings import PlannerSettings
from mce_planner.strategies.listening import Mounted, listening_for
from mce_planner.strategies.rollouts import travel_time_s
from mce_planner.strategies.strategy import Goal, Plan, Situation, strategy_class

_SOURCES = 200
_GIVE_UP_AFTER_S = 60.0  # Past its deadline: the goal cannot be reached.
_FOLLOWING_PERIOD_S = 0.2
_FACING_RAD = 0.15
_TURN_GAIN = 2.5  # rad/s for each radian.
_LONGEST_TICK_S = 0.2
_BRAKING_LOOK_S = np.array([0.1, 0.2, 0.3])


class Planner:
    """With a goal it travels, listening on the way, and stays there. Without one it searches
    until the source is found, turns to it and stands still. It stands still in silence too.
    """

    def __init__(
        self, settings: PlannerSettings, drive: DriveSettings, mount: MountSettings
    ) -> None:
        self.settings = settings
        self._drive = drive
        self._rng = np.random.default_rng([settings.seed, 2])
        listening = Mounted(listening_for(settings), mount)
        self._strategy = strategy_class(settings.strategy)(settings, drive, listening, self._rng)
        first_goal_m = settings.first_goal_m()
        self._new_goal_m: Array | None = np.array(first_goal_m) if first_goal_m else None
        self._goal: Goal | None = None
        self._route: Route | None = None
        self._radius_m = drive.footprint_radius_m + settings.clearance_m
        self._points_m: Array = np.empty((0, 2))
        self._squeezed_m = drive.footprint_radius_m + settings.clearance_m / 2
        self._search = Search(self._squeezed_m)
        self._way_m: Array | None = None
        self.grid: OccupancyGrid | None = None
        """The walls that the localizer knows of, in the odometry's frame."""
        self._planned_s = self._commanded_s = -np.inf
        self._twist: Array = np.zeros(2)
        self._fence: tuple[Array, float] | None = None
        self._facing = False
        self.arrived = self.gave_up = False
        self.plan: Plan | None = None

    def set_goal(self, position_m: Array) -> None:
        """Go to a place (2,) in the odometry frame."""
        self._new_goal_m = position_m
        self.arrived = False

    def move_goal(self, position_m: Array) -> None:
        """The same goal is now at `position_m`, as its frame has moved. Its deadline stays."""
        if self._new_goal_m is not None:
            self._new_goal_m = position_m
        elif self._goal:
            self._goal = Goal(position_m, self._goal.deadline_s)

    def search(self, centre_m: Array, radius_m: float) -> None:
        """Drop any goal, and search within a circle."""
        self._new_goal_m = self._goal = self.plan = None
        self._fence, self.arrived = (centre_m, radius_m), False

    def see(self, points_m: Array) -> None:
        """Take the returns (n, 2) of a scan, in the odometry frame."""
        self._points_m = points_m

    def halt(self) -> None:
        """Note that the base has been stopped, so that the next command starts from rest."""
        self._twist, self.plan = np.zeros(2), None

    def command(
        self, time_s: float, pose: Array, state: State, particles_m: Array, weights: Array
    ) -> Array:
        """The twist (2,) to drive now, given the belief's particles (n, 3); n may be 0."""
        self._follow_goal(time_s, pose)
        if state is State.FOUND and not self.settings.stop_when_found:
            state = State.SEARCHING
        moving = state is State.SEARCHING
        self.gave_up = bool(self._goal and time_s >= self._goal.deadline_s + _GIVE_UP_AFTER_S)
        if self._goal:
            moving = not (self.arrived or self.gave_up)
        obstacles = Obstacles(self._points_m, self._radius_m, None if self._goal else self._fence)
        if not moving:
            self.plan = None
        elif self.plan is None or time_s - self._planned_s > self._period_s - 0.01:
            sources_m, searching = self._draw(particles_m, weights), state is State.SEARCHING
            weight, keep_m = self.settings.goal_weight, self.settings.stand_off_m
            situation = Situation(
                time_s, pose, sources_m, self._goal, weight, searching, obstacles, keep_m
            )
            self.plan, self._planned_s = self._plan(situation), time_s

        wanted = self._drive.limited(np.asarray(self.plan.twist)) if self.plan else np.zeros(2)
        if state is not State.FOUND or self._goal:
            self._facing = False
        elif not self._facing:
            wanted = self._turn_to(pose, weights @ particles_m[:, :2])
        elapsed_s = float(np.clip(time_s - self._commanded_s, 0, _LONGEST_TICK_S))
        twist = self._drive.ramped(self._twist, wanted, elapsed_s)
        # The ramp bends a path away from its plan, so the clearance is checked again, at half.
        leeway_m = self.settings.clearance_m / 2
        if (
            twist[0]
            and obstacles.blocked(pose, advance(pose, twist, _BRAKING_LOOK_S), leeway_m).any()
        ):
            twist = twist * [0, 1]
        self._twist, self._commanded_s = twist, time_s
        return twist

    @property
    def _period_s(self) -> float:
        return self._strategy.period_s if self._way_m is None else _FOLLOWING_PERIOD_S

    def _plan(self, situation: Situation) -> Plan:
        """Ways through a building are followed closely. In the open, the strategy chooses."""
        time_s, pose, obstacles = situation.time_s, situation.pose, situation.obstacles
        grid, self._way_m = self.grid if self.settings.search_other_rooms else None, None
        if goal := situation.goal:
            self._route = self._route or Route(self._radius_m, self._squeezed_m)
            waypoint_m, rest_m = self._route.next_waypoint(
                time_s, pose, goal.position_m, self._points_m, grid
            )
            leg = Goal(waypoint_m, goal.deadline_s - rest_m / self._drive.max_speed_m_s)
            situation, self._way_m = (
                replace(situation, goal=leg),
                self._route.way_m if grid else None,
            )
        elif grid and len(situation.sources_m):
            self._way_m, sources_m = self._search.next(
                time_s, pose, situation.sources_m, grid, obstacles, situation.stand_off_m
            )
            situation = replace(situation, sources_m=sources_m)
        if self._way_m is None:
            return self._strategy.plan(situation)
        return Plan(
            *follow(self._drive, pose, self._way_m, obstacles.with_radius(self._squeezed_m))
        )

    def _follow_goal(self, time_s: float, pose: Array) -> None:
        tolerance_m = self.settings.goal_tolerance_m
        if self._new_goal_m is not None:
            straight_s = float(travel_time_s(self._drive, pose, self._new_goal_m, tolerance_m))
            self._goal = Goal(self._new_goal_m, time_s + self.settings.detour_factor * straight_s)
            self._new_goal_m = self.plan = self._route = None
        if self._goal and np.linalg.norm(pose[:2] - self._goal.position_m) <= tolerance_m:
            self.arrived = True

    def _turn_to(self, pose: Array, source_m: Array) -> Array:
        """Bearings are keenest straight ahead, so a source that is moved will be noticed."""
        azimuth, _ = azimuth_and_distance(pose, source_m)
        self._facing = bool(abs(azimuth) < _FACING_RAD)
        return self._drive.limited(np.array([0.0, 0.0 if self._facing else _TURN_GAIN * azimuth]))

    def _draw(self, particles_m: Array, weights: Array) -> Array:
        if not len(weights):
            return np.empty((0, 3), np.float32)
        chosen = self._rng.permutation(systematic_draw(weights, _SOURCES, self._rng))
        return particles_m[chosen].astype(np.float32)
