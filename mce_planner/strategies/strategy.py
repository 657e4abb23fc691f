"""What a way of choosing moves is given, and what it answers. See docs/reference/plugins.md."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from audition_core.drive import DriveSettings
from audition_core.settings.plugins import load_class
from audition_core.typing import Array
from localizer.estimator import Listening
from mce_planner.navigation.obstacles import Obstacles
from mce_planner.settings import STRATEGIES, PlannerSettings


@dataclass(frozen=True)
class Goal:
    """A place (2,) to reach, and when the robot means to be there at the latest."""

    position_m: Array
    deadline_s: float


@dataclass(frozen=True)
class Situation:
    """`sources_m` (m, 3) are equally likely draws from the belief; none with no belief."""

    time_s: float
    pose: Array
    sources_m: Array
    goal: Goal | None
    goal_weight: float
    searching: bool  # Not while the source is silent, nor once it is found.
    obstacles: Obstacles
    stand_off_m: float


@dataclass(frozen=True)
class Plan:
    """Candidate `paths` (a, steps, 3), their `rewards` (a,), and the best one's first `twist`.

    A path that is not allowed has a reward of minus infinity.
    """

    paths: Array
    rewards: Array
    twist: Array

    def __post_init__(self) -> None:
        paths, rewards, twist = shapes = tuple(np.shape(field) for field in vars(self).values())
        if (paths[2:], rewards, twist) != ((3,), paths[:1], (2,)):
            raise ValueError(f"a Plan takes the shapes (a, steps, 3), (a,), (2,), not {shapes}")
        if not np.isfinite(self.twist).all():
            raise ValueError(f"a Plan's twist must be finite, not {self.twist}")


class Strategy(Protocol):
    """Chooses the next move."""

    period_s: float  # How often it wants to be asked.

    def plan(self, situation: Situation) -> Plan:
        """Weigh the candidate moves."""


class StrategyClass(Protocol):
    """How every strategy is constructed."""

    def __call__(
        self,
        settings: PlannerSettings,
        drive: DriveSettings,
        listening: Listening,
        rng: np.random.Generator,
    ) -> Strategy:
        """`listening` is the estimator's measurement model, for poses of the base."""


def strategy_class(name: str) -> StrategyClass:
    """The class that the setting `strategy` names."""
    return load_class("strategy", STRATEGIES.get(name, name), StrategyClass, Strategy)
