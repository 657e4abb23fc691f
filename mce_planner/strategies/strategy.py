"""What a way of choosing moves is given, and what it answers."""

from dataclasses import dataclass
from typing import Protocol

from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles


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


@dataclass(frozen=True)
class Plan:
    """Candidate `paths` (a, steps, 3), their `rewards` (a,), and the best one's first `twist`.

    A path that is not allowed has a reward of minus infinity.
    """

    paths: Array
    rewards: Array
    twist: Array


class Strategy(Protocol):
    """Chooses the next move."""

    period_s: float  # How often it wants to be asked.

    def plan(self, situation: Situation) -> Plan:
        """Weigh the candidate moves."""
