"""The paper's greedy policy: the wheel command with the best expected reward one step ahead."""

import numpy as np

from audition_core.drive import DriveSettings, advance
from audition_core.geometry import to_world
from localizer.belief import entropy
from localizer.estimator import Listening
from mce_planner.settings import PlannerSettings
from mce_planner.strategies.exploration import (
    STEP_S,
    WHEEL_COMMANDS,
    predicted_covariances,
    reward,
    simulated_noise,
)
from mce_planner.strategies.strategy import Plan, Situation

# Distance to the goal is taken from a point ahead of the axle. From the axle no turn on the spot
# would ever look better than standing, and a base that does not reverse would stall.
_BOW_M = np.array([0.1, 0.0])


class OneStep:
    """Monte Carlo exploration as in Section 3.1."""

    period_s = 0.0

    def __init__(
        self,
        settings: PlannerSettings,
        drive: DriveSettings,
        listening: Listening,
        rng: np.random.Generator,
    ) -> None:
        self._twists = drive.twist(WHEEL_COMMANDS)
        self._listening = listening
        self._rng = rng

    def plan(self, situation: Situation) -> Plan:
        """Eq. 5 for each action; with no goal, lambda is 0."""
        paths = advance(situation.pose, self._twists[:, None], np.linspace(0, STEP_S, 4)[1:])
        ends = paths[:, -1]
        uncertainty = distance_m = np.zeros(len(ends))
        goal_weight = 0.0
        if len(situation.sources_m):
            poses = paths[:, -1:].astype(np.float32)
            expected = self._listening.expect(situation.pose, poses, situation.sources_m)[:, 0]
            noise = simulated_noise(expected.shape[-1], self._rng)
            uncertainty = entropy(predicted_covariances(expected, situation.sources_m, noise)).mean(
                1
            )
        if situation.goal:
            distance_m = np.linalg.norm(to_world(ends, _BOW_M) - situation.goal.position_m, axis=1)
            goal_weight = situation.goal_weight
        rewards = reward(goal_weight, distance_m, uncertainty)
        rewards[situation.obstacles.blocked(situation.pose, paths).any(axis=1)] = -np.inf
        return Plan(paths, rewards, self._twists[rewards.argmax()])
