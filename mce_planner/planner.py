"""Decides whether to move at all, asks the strategy how, and keeps the commands smooth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.geometry import azimuth_and_distance, to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.heads.mount import MountSettings
from audition_core.microphones import Microphones
from audition_core.typing import Array
from localizer.belief import systematic_draw
from localizer.localizer import State
from mce_planner.navigation.follower import follow
from mce_planner.navigation.obstacles import DISC_LEEWAY_M, Obstacles
from mce_planner.navigation.people import People
from mce_planner.navigation.prospects import Draws, Sought
from mce_planner.navigation.route import Route
from mce_planner.navigation.search import Search
from mce_planner.navigation.sight import in_sight
from mce_planner.settings import PlannerSettings
from mce_planner.strategies.listening import Mounted, listening_for
from mce_planner.strategies.rollouts import travel_time_s
from mce_planner.strategies.strategy import Goal, Plan, Situation, strategy_class

_SOURCES = 200
_GIVE_UP_AFTER_S = 60.0  # Past its deadline: the goal cannot be reached.
_FOLLOWING_PERIOD_S = 0.2
_PARKED_RAD = 0.15
_THERE = 0.015, 0.06  # Metres and radians.
_SETTLED = 0.35, 0.35  # The same for Nav2, whose default is 0.25 of each.
_TURN_GAIN, _SPEED_GAIN = 2.5, 2.0  # A second.
_DRIVING_RAD = 0.5  # Farther off its course, the base only turns.
_SIDESTEP_M, _SIDESTEP_S = 0.35, 6.0
_LONGEST_TICK_S = 0.2
_BRAKING_LOOK_S = np.array([0.1, 0.2, 0.3])


class Planner:
    """With a goal it travels, listening on the way, and stays there. Without one it searches
    until the source is found, turns to it and stands still. It stands still in silence too.

    A task may steer it with `head_for` and `follow` instead.
    """

    def __init__(
        self,
        settings: PlannerSettings,
        drive: DriveSettings,
        mount: MountSettings,
        microphones: Microphones | None = None,
    ) -> None:
        self.settings = settings
        self._drive = drive
        self._rng = np.random.default_rng([settings.seed, 2])
        listening = Mounted(listening_for(settings, microphones), mount)
        self._strategy = strategy_class(settings.strategy)(settings, drive, listening, self._rng)
        first_goal_m = settings.first_goal_m()
        self._new_goal_m: Array | None = np.array(first_goal_m) if first_goal_m else None
        self._goal: Goal | None = None
        self._goal_yaw = 0.0
        self._route: Route | None = None
        self.squeezed_m = drive.footprint_radius_m + settings.clearance_m / 2
        """How near its centre may come to a doorpost."""
        self.berth_m = drive.footprint_radius_m + settings.personal_space_m + DISC_LEEWAY_M
        """The same for a person."""
        self._seen = Obstacles(np.empty((0, 2)), drive.footprint_radius_m + settings.clearance_m)
        # A pair cannot tell a source that is high from one that is ahead, unless it keeps back.
        self._search = Search(
            self.squeezed_m, 0 if microphones and len(microphones.axes) > 1 else 0.5
        )
        self._way_m: Array | None = None
        self.grid: OccupancyGrid | None = None
        """The walls that the localizer knows of, in the odometry's frame."""
        self.people = People()
        self.beliefs: list[tuple[Array, Array]] = []
        """The particles and weights of every source to keep off, if not just those it seeks."""
        self._planned_s = self._commanded_s = self._followed_s = -np.inf
        self.moved_s = -np.inf
        """When it last asked the base to move."""
        self._twist: Array = np.zeros(2)
        self._fence: tuple[Array, float] | None = None
        self._parked_s = np.inf
        self._sidestep: tuple[Array, float] | None = None  # Where to, and until when.
        self._side = 1
        self.arrived = self.gave_up = False
        self.plan: Plan | None = None
        self.speed_m_s, self.seeks_a_caller = np.inf, False
        self.destination: Array | None = None
        """The pose that the last command is bound for. If `roaming`, it is only to listen from."""
        self.roaming = False
        self.settled = False
        """Set this when another navigator has come as near to the destination as it will."""

    @property
    def obstacles(self) -> Obstacles:
        """What the last scan showed, and the fence unless there is a goal."""
        fence = None if self._goal else self._fence
        if self._seen.fence is not fence:
            self._seen = replace(self._seen, fence=fence)
        return self._seen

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

    def see(self, points_m: Array, discs_m: Array | None = None) -> None:
        """Take the returns (n, 2) of a scan, and circles (k, 3) to stay out of besides `people`."""
        people_m = self.people.discs_m(self.berth_m) if self.settings.personal_space_m else None
        discs = [each for each in (np.empty((0, 3)), people_m, discs_m) if each is not None]
        self._seen = replace(self._seen, points_m=points_m, discs_m=np.vstack(discs))

    def halt(self) -> None:
        """Note that the base has been stopped, so that the next command starts from rest."""
        self._twist, self.plan, self.destination = np.zeros(2), None, None

    def command(
        self,
        time_s: float,
        pose: Array,
        state: State,
        particles_m: Array,
        weights: Array,
        others: Sequence[tuple[Array, Array]] | None = None,
    ) -> Array:
        """The twist (2,) to drive now, given the belief's particles (n, 3); n may be 0.

        To listen for every source, give the particles and weights of the `others`, if any.
        """
        self._follow_goal(time_s, pose)
        if state is State.FOUND and not self.settings.stop_when_found:
            state = State.SEARCHING
        moving = state is State.SEARCHING
        self.gave_up = bool(self._goal and time_s >= self._goal.deadline_s + _GIVE_UP_AFTER_S)
        if self._goal:
            moving = not (self.arrived or self.gave_up)
        elif state is State.FOUND:
            return self._park(time_s, pose, weights @ particles_m[:, :2])
        self._parked_s, self._sidestep = np.inf, None
        if not moving:
            self.plan = self.destination = None
        elif self.plan is None or time_s - self._planned_s > self._period_s - 0.01:
            sources_m, searching = self._draw(particles_m, weights), state is State.SEARCHING
            weight, keep_m = self.settings.goal_weight, self.settings.stand_off_m
            situation = Situation(
                time_s, pose, sources_m, self._goal, weight, searching, self.obstacles, keep_m
            )
            sought = self._sought(sources_m, others)
            self.plan, self._planned_s = self._plan(situation, sought), time_s
            self.destination, self.roaming = self._end_of(self.plan, pose), not self._goal
        return self._smoothed(time_s, pose, self.plan.twist if self.plan else np.zeros(2))

    def head_for(self, time_s: float, pose: Array, place_m: Array, distance_m: float) -> Array:
        """The twist that turns to `place_m` (2,), and drives `distance_m` towards it."""
        azimuth = float(azimuth_and_distance(pose, place_m)[0])
        turned = pose + np.array([0, 0, azimuth])
        self.destination = np.append(to_world(turned, np.array([distance_m, 0])), turned[2])
        self.plan, self.roaming = None, False
        speed_m_s = min(_SPEED_GAIN * distance_m, self._drive.max_speed_m_s)
        speed_m_s *= max(1 - (azimuth / _DRIVING_RAD) ** 2, 0)
        return self._smoothed(time_s, pose, np.array([speed_m_s, _TURN_GAIN * azimuth]))

    def follow(self, time_s: float, pose: Array, way_m: Array, place_m: Array) -> Array:
        """The twist along `way_m` (n, 2), at whose end the base is to face `place_m`."""
        if not self.plan or time_s - self._followed_s > _FOLLOWING_PERIOD_S - 0.01:
            self.plan, self._followed_s = self._along(pose, way_m), time_s
        self.destination, self.roaming = _facing(way_m[-1], place_m), False
        return self._smoothed(time_s, pose, self.plan.twist)

    def is_there(self, distance_m: float) -> bool:
        """Whether a destination that is this far off counts as reached."""
        return distance_m < (_SETTLED if self.settled else _THERE)[0]

    def faces(self, pose: Array, place_m: Array) -> bool:
        """Whether the base points at `place_m` as well as it can be made to."""
        azimuth = azimuth_and_distance(pose, place_m)[0]
        return bool(abs(azimuth) < (_SETTLED if self.settled else _THERE)[1])

    def _smoothed(self, time_s: float, pose: Array, wanted: Array) -> Array:
        wanted = self._drive.limited(np.asarray(wanted))
        # Not even a turn on the spot, since a wheel that slips turns that into a lurch.
        if self.settings.personal_space_m and self.people.walker_within(pose[:2], self.berth_m):
            wanted = np.zeros(2)
        wanted = wanted / max(wanted[0] / self.speed_m_s, 1)
        elapsed_s = float(np.clip(time_s - self._commanded_s, 0, _LONGEST_TICK_S))
        twist = self._drive.ramped(self._twist, wanted, elapsed_s)
        # The ramp bends a path away from its plan, so the clearance is checked again, at half.
        leeway_m = self.settings.clearance_m / 2
        if (
            twist[0]
            and self.obstacles.blocked(pose, advance(pose, twist, _BRAKING_LOOK_S), leeway_m).any()
        ):
            twist = twist * [0, 1]
        self._twist, self._commanded_s = twist, time_s
        self.moved_s = time_s if twist.any() else self.moved_s
        return twist

    @property
    def _period_s(self) -> float:
        return self._strategy.period_s if self._way_m is None else _FOLLOWING_PERIOD_S

    def _sought(self, sources_m: Array, others: Sequence[tuple[Array, Array]] | None) -> Sought:
        drawn_m = [sources_m, *(self._draw(*belief) for belief in others or ())]
        sources = [Draws(each) for each in drawn_m if len(each)]
        in_the_way = [Draws(self._draw(*belief)) for belief in self.beliefs] or sources
        people_m = [each.place_m for each in self.people.confirmed if each.on_two_legs]
        everyone, keep_m = others is not None, self.settings.stand_off_m
        return Sought(
            sources,
            in_the_way,
            np.reshape(people_m, (-1, 2)),
            everyone,
            keep_m,
            self.seeks_a_caller,
        )

    def _plan(self, situation: Situation, sought: Sought) -> Plan:
        """Ways through a building are followed closely. In the open, the strategy chooses."""
        time_s, pose, obstacles = situation.time_s, situation.pose, situation.obstacles
        grid, self._way_m = self.grid if self.can_explore else None, None
        if goal := situation.goal:
            self._route = self._route or Route(self.squeezed_m)
            waypoint_m, rest_m = self._route.next_waypoint(
                time_s, pose, goal.position_m, obstacles, grid
            )
            leg = Goal(waypoint_m, goal.deadline_s - rest_m / self._drive.max_speed_m_s)
            situation, self._way_m = (
                replace(situation, goal=leg),
                self._route.way_m if grid else None,
            )
        elif grid or len(sought.sources) > 1:
            self._way_m = self._search.next(time_s, pose, sought, grid, obstacles)
        if self._way_m is not None:
            return self._along(pose, self._way_m)
        sources_m = situation.sources_m
        if grid and not goal and (visible := in_sight(pose[:2], sources_m[:, :2], grid)).any():
            situation = replace(situation, sources_m=np.resize(sources_m[visible], sources_m.shape))
        return self._strategy.plan(situation)

    @property
    def can_explore(self) -> bool:
        """Whether it has walls to search between, and may."""
        return bool(self.grid and self.settings.search_other_rooms)

    def _along(self, pose: Array, way_m: Array) -> Plan:
        return Plan(*follow(self._drive, pose, way_m, self.obstacles.with_radius(self.squeezed_m)))

    def _end_of(self, plan: Plan, pose: Array) -> Array:
        if self._goal:
            return np.append(self._goal.position_m, self._goal_yaw)
        if self._way_m is not None:
            return _facing(self._way_m[-1], 2 * self._way_m[-1] - self._way_m[-3:][0])
        paths = np.asarray(plan.paths)
        return paths[np.argmax(plan.rewards), -1] if paths.size else pose

    def _follow_goal(self, time_s: float, pose: Array) -> None:
        tolerance_m = self.settings.goal_tolerance_m
        if self._new_goal_m is not None:
            straight_s = float(travel_time_s(self._drive, pose, self._new_goal_m, tolerance_m))
            self._goal = Goal(self._new_goal_m, time_s + self.settings.detour_factor * straight_s)
            self._goal_yaw = _facing(pose[:2], self._new_goal_m)[2]
            self._new_goal_m = self.plan = self._route = None
        if self._goal:
            distance_m = float(np.linalg.norm(pose[:2] - self._goal.position_m))
            self.arrived |= distance_m <= tolerance_m or self.is_there(distance_m)

    def _park(self, time_s: float, pose: Array, source_m: Array) -> Array:
        """Bearings are keenest straight ahead, so a source that is moved will be noticed.

        One that moves along the line of sight is noticed only from a step aside.
        """
        every_s = self.settings.sidestep_every_s
        if every_s and time_s - self._parked_s > every_s:
            self._side *= -1
            line_m = to_world(pose, np.outer([0.3, 0.6, 1], [0, self._side * _SIDESTEP_M]))
            if not self.obstacles.blocked(pose, line_m).any():
                self._sidestep = line_m[-1], time_s + _SIDESTEP_S
            self._parked_s = np.inf
        if self._sidestep:
            place_m, until_s = self._sidestep
            distance_m = float(np.linalg.norm(place_m - pose[:2]))
            if time_s < until_s and distance_m > _SIDESTEP_M / 5:
                return self.head_for(time_s, pose, place_m, distance_m)
            self._sidestep = None
        if np.isinf(self._parked_s):
            azimuth = azimuth_and_distance(pose, source_m)[0]
            if abs(azimuth) >= _PARKED_RAD and not self.faces(pose, source_m):
                return self.head_for(time_s, pose, source_m, 0.0)
            self._parked_s = time_s
        self.plan = self.destination = None
        return self._smoothed(time_s, pose, np.zeros(2))

    def _draw(self, particles_m: Array, weights: Array) -> Array:
        if not len(weights):
            return np.empty((0, 3), np.float32)
        chosen = self._rng.permutation(systematic_draw(weights, _SOURCES, self._rng))
        return particles_m[chosen].astype(np.float32)


def _facing(here_m: Array, place_m: Array) -> Array:
    return np.append(here_m, np.angle((place_m - here_m) @ [1, 1j]))
