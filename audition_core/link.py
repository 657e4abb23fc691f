"""How the nodes of a graph keep time with each other."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class LinkSettings(Settings):
    """Shared by all nodes."""

    lockstep: bool = setting(
        False, "Simulate as fast as possible: each tick waits for its command. Repeats exactly."
    )
