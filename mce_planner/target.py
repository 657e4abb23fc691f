"""What the controller knows of the source that it is after."""

from typing import NamedTuple

import numpy as np

from audition_core.typing import Array
from localizer.localizer import Report, State

_ACTIVITIES = {
    State.SILENT: "waiting for a sound",
    State.SEARCHING: "listening",
    State.FOUND: "the source is found; listening in case it moves",
}


class Target(NamedTuple):
    """The belief in the main source: particles (n, 3) in the odometry's frame; n may be 0."""

    state: State
    particles_m: Array
    weights: Array

    @classmethod
    def of(cls, report: Report | None) -> "Target":
        """From the localizer's newest report, if there is one."""
        if report and report.belief:
            return cls(report.state, report.belief.particles_m, report.belief.weights)
        return cls(State.SILENT, np.empty((0, 3)), np.empty(0))

    @property
    def activity(self) -> str:
        """What a search does with such a belief, in words."""
        return _ACTIVITIES[self.state]
