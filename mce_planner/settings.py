"""What can be chosen about the planner."""

import math
from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.settings import class_setting, setting
from localizer.settings import MeasurementSettings

STRATEGIES = {
    "rollouts": "mce_planner.strategies.rollouts:Rollouts",
    "one_step": "mce_planner.strategies.one_step:OneStep",
}


@dataclass(frozen=True)
class PlannerSettings(MeasurementSettings):
    """How the robot chooses its moves."""

    strategy: str = class_setting(
        "rollouts",
        "Rollouts several seconds deep, the paper's single step, or a plug-in.",
        STRATEGIES,
    )
    goal_weight: float = setting(
        0.25,
        "The paper's λ: 0 only listens, 1 only travels. Rollouts raise it as their time runs out.",
        "",
        (0, 1),
        live=True,
    )
    stop_when_found: bool = setting(
        True, "End a search once the source is found. The paper's robot never does."
    )
    listen_for: str = setting(
        "main",
        "A search listens for the main source, or for all that are not yet found.",
        choices=("main", "all"),
        live=True,
    )
    search_other_rooms: bool = setting(
        True, "Drive to where a hidden source would be in sight, through doorways if need be."
    )
    goal: str = setting("", "A first goal in the odometry frame, as `x,y` in metres.")
    detour_factor: float = setting(
        1.45, "Rollouts may take this times the straight drive's time to a goal.", "", (1, 20)
    )
    goal_tolerance_m: float = setting(0.15, "A goal is reached within this.", "m", (0.05, 2))
    stand_off_m: float = setting(
        0.5,
        "Keep this far from the source, and an approach ends there.",
        "m",
        (0, 5),
        live=True,
    )
    personal_space_m: float = setting(
        0.3, "Gap to keep between the base's rim and a person's legs; 0 for none.", "m", (0, 1)
    )
    sidestep_every_s: float = setting(
        0.0,
        "Once it has found the source, a search steps aside this often to check it; 0 for never.",
        "s",
        (0, 86_400),
        live=True,
    )
    source_id: int = setting(
        0, "The source that a task is after; 0 for the main one.", "", (0, 2**31 - 1), live=True
    )
    wait_for_call: bool = setting(
        False, "A task and its time limit begin only with the source's next sound.", live=True
    )
    approach_speed_m_s: float = setting(
        0.5,
        "A task drives no faster than this, or than the base.",
        "m/s",
        (0.05, 2),
        live=True,
    )
    time_limit_s: float = setting(
        180.0,
        "A task ends after this long; with 0 it may take for ever.",
        "s",
        (0, 1e6),
        live=True,
    )
    clearance_m: float = setting(
        0.1, "Gap to keep from obstacles; half in a doorway.", "m", (0.02, 1)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.first_goal_m()

    def first_goal_m(self) -> tuple[float, float] | None:
        """`goal` as numbers."""
        if not self.goal:
            return None
        try:
            x, y = map(float, self.goal.split(","))
        except ValueError:
            x = y = math.nan
        if not math.isfinite(x + y):
            raise InputError(f"goal must be two numbers such as 2,-1.5, not {self.goal!r}")
        return x, y
