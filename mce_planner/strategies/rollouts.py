"""The default policy: Monte Carlo exploration over sequences of wheel commands, seconds deep."""

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.geometry import azimuth_and_distance
from audition_core.typing import Array
from localizer.estimator import Listening
from mce_planner.settings import PlannerSettings
from mce_planner.strategies.exploration import (
    STEP_S,
    WHEEL_COMMANDS,
    log_error,
    predicted_covariances,
    reward,
    simulated_noise,
)
from mce_planner.strategies.strategy import Goal, Plan, Situation

_STEPS = 12
_LISTENING_STEPS = [1, 4, 7, 11]
_CANDIDATES = 48
_MUTANTS = 16
_APPROACH = 0.5  # Nats for each e-fold nearer: being near pays after the horizon, too.
_STAND_OFF_MARGIN_M = 0.15
_INTRUSION_PER_M = 20.0
_SWERVE = 0.02
_LATE_PER_S = 1.0


def travel_time_s(drive: DriveSettings, poses: Array, goal_m: Array, tolerance_m: float) -> Array:
    """How long it takes from `poses` (..., 3) to turn to a goal and drive straight there."""
    azimuth, distance_m = azimuth_and_distance(poses, goal_m)
    turn_rad_s = min(drive.max_turn_rad_s, 2 * drive.max_speed_m_s / drive.wheel_separation_m)
    time_s = np.abs(azimuth) / turn_rad_s + (distance_m - tolerance_m) / drive.max_speed_m_s
    return np.where(distance_m > tolerance_m, time_s, 0.0)


class Rollouts:
    """Each plan tries the last winner, variations on it, and fresh random sequences."""

    period_s = STEP_S

    def __init__(
        self,
        settings: PlannerSettings,
        drive: DriveSettings,
        listening: Listening,
        rng: np.random.Generator,
    ) -> None:
        self._settings = settings
        self._drive = drive
        self._listening = listening
        self._rng = rng
        self._twists = drive.twist(WHEEL_COMMANDS)
        self._brisk = np.flatnonzero(WHEEL_COMMANDS.min(axis=1) >= 0.5)
        self._brisk = self._brisk[WHEEL_COMMANDS[self._brisk].max(axis=1) == 1]
        self._straight = int(self._twists[:, 0].argmax())
        self._best: Array = np.zeros(_STEPS, int)

    def plan(self, situation: Situation) -> Plan:
        """Eq. 5 along each rollout, less the costs of crowding the source and of swerving."""
        commands, paths = self._roll_out(situation, self._candidates())
        goal_weight, travel_m, late_s = 0.0, np.zeros(len(paths)), np.zeros(len(paths))
        if situation.goal:
            goal_weight, travel_m, late_s = self._travel(situation, situation.goal, paths)
        rewards = reward(goal_weight, travel_m, self._uncertainty(situation, paths))

        turns = self._twists[np.column_stack([np.full(len(paths), self._best[0]), commands]), 1]
        rewards -= _SWERVE * np.abs(np.diff(turns)).sum(axis=1) + _LATE_PER_S * late_s
        rewards -= _INTRUSION_PER_M * self._intrusion_m(situation, paths)
        self._best = commands[rewards.argmax()]
        return Plan(paths, rewards, self._twists[self._best[0]])

    def _candidates(self) -> Array:
        """Indices (candidates, steps) of wheel commands: any start, then two brisk stretches."""
        rng, step = self._rng, np.arange(_STEPS)
        start = rng.integers(1, len(WHEEL_COMMANDS), size=(_CANDIDATES, 1))
        middle, end = rng.choice([*self._brisk, self._straight], (2, _CANDIDATES, 1))
        first, second = rng.integers([[[1]], [[4]]], [[[4]], [[_STEPS]]], (2, _CANDIDATES, 1))
        commands = np.where(step < first, start, np.where(step < second, middle, end))
        commands[: _MUTANTS + 1] = np.append(self._best[1:], self._best[-1])
        change = rng.integers(_STEPS, size=(_MUTANTS, 1)) // rng.integers(1, 4, (_MUTANTS, 1))
        changed = (step >= change) & (step < change + first[:_MUTANTS])
        others = np.where(rng.random((_MUTANTS, 1)) < 0.6, middle[:_MUTANTS], start[:_MUTANTS])
        commands[1 : _MUTANTS + 1] = np.where(changed, others, commands[0])
        return commands

    def _roll_out(self, situation: Situation, commands: Array) -> tuple[Array, Array]:
        """Drive the sequences. With a goal, some steer for it from a step of their own on.

        A sequence that would meet an obstacle stands still from there.
        """
        homing_from = np.full(len(commands), _STEPS)
        if situation.goal:
            homing_from[1::2] = self._rng.integers(_STEPS, size=len(commands) // 2)
            homing_from[-1] = 0
        poses = np.tile(situation.pose, (len(commands), 1))
        paths = np.empty((len(commands), _STEPS, 3))
        for step in range(_STEPS):
            if situation.goal:
                homing = self._homing(poses, situation.goal.position_m)
                commands[:, step] = np.where(step >= homing_from, homing, commands[:, step])
            paths[:, step] = poses = advance(poses, self._twists[commands[:, step]], STEP_S)

        from_start = np.concatenate([np.tile(situation.pose, (len(paths), 1, 1)), paths], axis=1)
        halfway = (from_start[:, :-1] + paths) / 2
        blocked = situation.obstacles.blocked(situation.pose, np.stack([halfway, paths])).any(
            axis=0
        )
        free = ~np.maximum.accumulate(blocked, axis=1)
        reached = np.cumsum(free, axis=1)[..., None]
        return commands * free, np.take_along_axis(from_start, reached, axis=1)

    def _homing(self, poses: Array, goal_m: Array) -> Array:
        """The command for each pose that leaves the least time to the goal."""
        ends = advance(poses[:, None], self._twists, STEP_S)
        return self._time_left_s(ends, goal_m).argmin(axis=1)

    def _time_left_s(self, poses: Array, goal_m: Array) -> Array:
        return travel_time_s(self._drive, poses, goal_m, self._settings.goal_tolerance_m)

    def _travel(self, situation: Situation, goal: Goal, paths: Array) -> tuple[float, Array, Array]:
        """Lambda, and for each path the way that it wastes and by how much it arrives late.

        Lambda rises to 1 as the time for detours is used up, or when there is no more to learn.
        """
        left_s = self._time_left_s(paths, goal.position_m)
        arrived = np.maximum.accumulate(left_s == 0, axis=1)
        driving_s = np.minimum(np.sum(~arrived, axis=1) + 1, _STEPS) * STEP_S
        trip_s = driving_s + np.where(arrived[:, -1], 0, left_s[:, -1])
        straight_s = float(self._time_left_s(situation.pose, goal.position_m))
        spare_s = max(goal.deadline_s - situation.time_s - straight_s, 0)
        urgency = float(np.exp(-spare_s / (0.1 * straight_s + 0.1))) if situation.searching else 1
        goal_weight = situation.goal_weight + (1 - situation.goal_weight) * urgency
        wasted_s = trip_s - straight_s
        return goal_weight, wasted_s * self._drive.max_speed_m_s, np.maximum(wasted_s - spare_s, 0)

    def _uncertainty(self, situation: Situation, paths: Array) -> Array:
        """The expected log error halfway and at the end, and a credit for ending near."""
        sources_m = situation.sources_m
        if not len(sources_m):
            return np.zeros(len(paths))
        poses = paths[:, _LISTENING_STEPS].astype(np.float32)
        heard = self._listening.expect(situation.pose, poses, sources_m)
        expected = heard.swapaxes(1, 2).reshape(len(paths), len(sources_m), -1)
        noise = simulated_noise(expected.shape[-1], self._rng)
        errors = [
            log_error(predicted_covariances(expected[..., :part], sources_m, noise[:, :part]))
            for part in (noise.shape[1] // 2, noise.shape[1])
        ]
        distance_m = np.linalg.norm(paths[:, -1, None, :2] - sources_m[:, :2], axis=-1)
        nearness = np.log(np.maximum(distance_m, situation.stand_off_m + 0.3)).mean(axis=1)
        return np.mean(errors, axis=(0, 2)) + _APPROACH * nearness

    def _intrusion_m(self, situation: Situation, paths: Array) -> Array:
        """How far inside the stand-off each path is expected to be, summed over its steps."""
        sources_m = situation.sources_m[:64, :2]
        if not len(sources_m):
            return np.zeros(len(paths))
        distance_m = np.hypot(*(paths[..., None, axis] - sources_m[:, axis] for axis in (0, 1)))
        keep_m = np.full(len(sources_m), situation.stand_off_m + _STAND_OFF_MARGIN_M)
        if situation.goal:  # A goal beside the source is the user's choice.
            keep_m = np.minimum(
                keep_m, np.linalg.norm(sources_m - situation.goal.position_m, axis=1)
            )
        depth_m = np.maximum(keep_m - distance_m, 0).mean(axis=2)
        # Far steps will be planned again with a better belief.
        return depth_m @ 0.7 ** np.arange(_STEPS)
