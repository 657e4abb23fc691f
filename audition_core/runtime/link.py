"""How the nodes of a graph keep time with each other."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class LinkSettings(Settings):
    """Shared by all nodes."""

    lockstep: bool = setting(
        False, "Simulate as fast as possible: each tick waits for its command. Repeats exactly."
    )
    simulated: bool = setting(
        False,
        "Set by the simulation: all nodes share one clock, and the guard runs in the planner.",
    )


@dataclass(frozen=True)
class PoseSettings(Settings):
    """The frame of the results."""

    map_frame: str = setting(
        "", "Publish the results in this TF frame, not the odometry's. Needs tf2_ros."
    )
