"""The tasks `approach` and `follow`: get to the stand-off and face the source, once or for good."""

from dataclasses import replace

import numpy as np

from audition_core.geometry.occupancy import UNKNOWN
from audition_core.typing import Array
from localizer.localizer import State
from mce_planner.behaviours.aim import Aim
from mce_planner.behaviours.behaviour import Behaviour
from mce_planner.navigation.people import Person
from mce_planner.navigation.stand_off import StandOff
from mce_planner.planner import Planner
from mce_planner.target import Target
from mce_planner.task import Task, TaskState

_SET_OUT_M, _TURN_BACK_M = 0.35, 0.7  # Of the belief's spread.
# What is good enough to arrive by: at once, and after listening from nearby.
_PATIENCE_S = (0.0, 30.0)
_SURE_M = (0.12, 0.42)
_SURE_CHANCE = (0.97, 0.8)
_NARROW_FOR_S = 12.0  # The chance that a door's edge only passes the sound on comes and goes.
_FARTHEST_M = 0.7  # Beyond the stand-off, for a source on a sofa or in a corner.
_DOUBTFUL_M, _DOUBT_M = (0.15, 0.9), (0, 0.3)  # With no legs in view, a spread keeps it back.
_LOOK_AGAIN_S = 4.0
_LOOK_ROUND_S = 30.0  # For someone who may have called, once there is no more to hear.
_SEEN_EMPTY = 0.03
_LAST_SEEN_M = 0.2
_QUIET_S = 18.0  # Of that, what a source gets that has fallen quiet.
_CUT_OFF_S = 20.0
# A caller who sees the robot stop before someone else calls again, so silence is consent.
_CONSENT_S, _CONSENT_CHANCE = 3.0, 0.5
_LAG_M = 0.04  # Once there, it does not set out again for less than this.


class Approach(Behaviour):
    """Where the belief is vague it listens, which also brings it nearer. It sets out once the
    source is placed, or is likely to be a person in view, or walks, or has fallen quiet.
    """

    _body_m = 0.06
    _turning_reason = "turning to the source"

    def __init__(self, planner: Planner, task: Task, time_s: float) -> None:
        super().__init__(planner, task, time_s)
        self._stand_off = StandOff(planner.squeezed_m)
        self._driving = self._there = False
        self._acted_s = self._listen_until_s = time_s
        self._near_s = self._looked_s = 0.0
        self._cut_off_s, self._wide_s = np.inf, -np.inf
        self._sought: Person | None = None

    @property
    def _stand_off_m(self) -> float:
        """The lidar may miss the source, and it may be a person all the same."""
        return max(self._planner.settings.stand_off_m, self._planner.berth_m + self._body_m)

    def _act(self, time_s: float, pose: Array, target: Target, aim: Aim) -> Array:
        planner, distance_m = self._planner, float(np.linalg.norm(aim.place_m - pose[:2]))
        near = distance_m < self._stand_off_m + _FARTHEST_M
        elapsed_s, self._acted_s = time_s - self._acted_s, time_s
        self._near_s = max(self._near_s + elapsed_s * (1 if near and not aim.quiet else -1), 0)
        if (gone := aim.vanished) and gone is not self._sought:
            way = self._way(time_s, pose, gone.place_m, _LAST_SEEN_M)
            if not (isinstance(way, float) and planner.is_there(way - _LAST_SEEN_M / 2)):
                return self._drive(time_s, pose, way, gone.place_m, self._driving_reason(True))
            self._sought = gone
        waited = aim.quiet and self._there and time_s - planner.moved_s > _CONSENT_S
        consent = waited and aim.person and aim.person.on_two_legs and aim.chance > _CONSENT_CHANCE
        if aim.spread_m > _TURN_BACK_M:
            self._wide_s = time_s
        sure = self._is_sure(time_s, target, aim) or bool(consent)
        placed = aim.spread_m < (_TURN_BACK_M if self._driving else _SET_OUT_M)
        placed |= sure or bool(aim.chance or target.velocity_m_s.any())
        self._looked_s = (self._looked_s + elapsed_s * (not placed)) * aim.quiet
        if aim.quiet and not placed and planner.grid and self._looked_s < _LOOK_ROUND_S:
            unexplored = planner.grid.at(target.particles_m[:, :2]) == UNKNOWN
            weights = target.weights * np.where(unexplored, 1, _SEEN_EMPTY)
            unseen = replace(target, weights=weights / weights.sum())
            return self._listen(time_s, pose, unseen, "looking for the caller")
        self._driving = aim.quiet or (placed and time_s >= self._listen_until_s)
        if not self._driving:
            self._there = False
            return self._listen(time_s, pose, target)

        doubt_m = 0.0 if aim.person else float(np.interp(aim.spread_m, _DOUBTFUL_M, _DOUBT_M))
        way = self._way(time_s, pose, aim.place_m, self._stand_off_m + doubt_m)
        self._there = isinstance(way, float) and planner.is_there(way - _LAG_M * self._there)
        if not self._there:
            return self._drive(time_s, pose, way, aim.place_m, self._driving_reason(placed))
        if not planner.faces(pose, aim.place_m):
            self._task.advance(TaskState.APPROACHING, self._turning_reason)
            return planner.head_for(time_s, pose, aim.place_m, 0.0)
        self._cut_off_s = min(self._cut_off_s, time_s) if sure and not near else np.inf
        if time_s - self._cut_off_s > _CUT_OFF_S:
            return self._stand(TaskState.FAILED, f"no way leads nearer than {distance_m:.1f} m")
        if near and (outcome := self._outcome(target, aim, sure, distance_m)):
            return self._stand(*outcome)
        if waited and aim.person and not aim.person.on_two_legs and self._looked_s < _LOOK_ROUND_S:
            self._aiming.pass_over()
        if aim.quiet:
            return self._stand(
                TaskState.SEARCHING, "waiting for another sound, at the likeliest place"
            )
        self._listen_until_s = time_s + _LOOK_AGAIN_S
        return self._listen(time_s, pose, target)

    def _way(self, time_s: float, pose: Array, place_m: Array, short_m: float) -> Array | float:
        planner = self._planner
        return self._stand_off.next(time_s, pose, place_m, short_m, planner.obstacles, planner.grid)

    def _drive(
        self, time_s: float, pose: Array, way: Array | float, place_m: Array, why: str
    ) -> Array:
        self._task.advance(TaskState.APPROACHING, why)
        if isinstance(way, float):
            return self._planner.head_for(time_s, pose, place_m, way)
        return self._planner.follow(time_s, pose, way, place_m)

    def _is_sure(self, time_s: float, target: Target, aim: Aim) -> bool:
        found = target.state is State.FOUND
        waited_s = np.inf if found else self._near_s
        spread_m = np.interp(max(waited_s, _QUIET_S * aim.quiet), _PATIENCE_S, _SURE_M)
        chance = np.interp(np.inf if aim.quiet else waited_s, _PATIENCE_S, _SURE_CHANCE)
        lasts = found or time_s - self._wide_s > _NARROW_FOR_S
        return bool((lasts and aim.spread_m < spread_m) or aim.chance > chance)

    def _driving_reason(self, placed: bool) -> str:
        return "driving to the source" if placed else "driving to where the source may be"

    def _outcome(
        self, target: Target, aim: Aim, sure: bool, distance_m: float
    ) -> tuple[TaskState, str] | None:
        """What to say at the stand-off; nothing if it must hear more."""
        reason = f"{distance_m:.2f} m from the source, and facing it"
        return (TaskState.ARRIVED, reason) if sure else None


class Follow(Approach):
    """It goes on until its time is up, and has then arrived if it is still with the source."""

    _body_m = 0.3  # A walker's legs swing out, and they may turn round.
    _person_odds = 4.0  # Who asks to be followed is on their feet.
    _turning_reason = "following"

    def _driving_reason(self, placed: bool) -> str:
        return "following" if placed else super()._driving_reason(placed)

    def _outcome(
        self, target: Target, aim: Aim, sure: bool, distance_m: float
    ) -> tuple[TaskState, str] | None:
        with_it = sure or aim.chance or target.velocity_m_s.any()
        return (TaskState.APPROACHING, "following") if with_it else None

    def _out_of_time(self) -> tuple[TaskState, str]:
        task = self._task
        near = task.progress and task.progress.distance_m < self._stand_off_m + _FARTHEST_M
        if near and task.reason == "following":
            return TaskState.ARRIVED, "followed the source until the time was up"
        return super()._out_of_time()
