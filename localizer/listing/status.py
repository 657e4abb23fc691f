"""How the search for one source stands, and why."""

from collections.abc import Callable

import numpy as np

from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array
from localizer.belief import Belief
from localizer.listing.source import State
from localizer.settings import LocalizerSettings

# A wall or the stand-off can keep the robot from the places that it would need to do better.
_GOOD_ENOUGH_FACTOR = 2.0
_PATIENCE_S = 8.0
_PROGRESS = 0.9
_LOST_FACTOR = 3.0  # Hysteresis, so that a robot does not stop and start at the threshold.
_UNKNOWN_RANGE = 0.3  # The standard deviation of its logarithm.


class ConvergenceTest:
    """Found is within `within_m`, or within twice that and no longer improving."""

    def __init__(self, within_m: float) -> None:
        self._within_m = within_m
        self._found = False
        self._best_m = np.inf
        self._improved_s = 0.0

    def update(self, time_s: float, spread_m: float) -> bool:
        """Whether a belief of `spread_m` at `time_s` has found the source."""
        spread = spread_m / self._within_m
        if spread > _GOOD_ENOUGH_FACTOR or spread_m < _PROGRESS * self._best_m:
            self._best_m, self._improved_s = spread_m, time_s
        settled = spread < 1 or time_s - self._improved_s > _PATIENCE_S
        self._found = settled or (self._found and spread < _LOST_FACTOR)
        return self._found


class Status:
    """One source's, from report to report. It `was_found` at the last one, or fell silent so."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._silent_after_s = settings.silent_after_s
        self._convergence = ConvergenceTest(settings.found_within_m)
        self._belief: Belief | None = None
        self.was_found = False
        self._spread_m, self._ranged = np.inf, False

    def judge(
        self,
        time_s: float,
        belief: Belief,
        listener_m: Array,
        heard_s: float,
        told_s: float,
        doubt: Callable[[], str],
        floor_m: float = 0.0,
    ) -> tuple[State, str]:
        """It last sounded at `heard_s`, and a sound that may have been its own came at `told_s`.

        `doubt` gives the reason, if any, why a belief that is narrow enough is still not found.
        `floor_m` of its spread is not worth listening on for.
        """
        if belief is not self._belief:
            self._belief, self._spread_m = belief, semi_major_m(belief.covariance)
            self._ranged = _knows_the_range(belief, listener_m)
        spread_m = self._spread_m
        found = self._convergence.update(time_s, max(spread_m**2 - floor_m**2, 0) ** 0.5)
        # Any sound is worth searching on for, but only the source's own keeps it found.
        if time_s - (heard_s if found else max(heard_s, told_s)) > self._silent_after_s:
            return State.SILENT, f"last heard {time_s - heard_s:.0f} s ago, within {spread_m:.2f} m"
        reason = f"within {spread_m:.2f} m"
        why = doubt() if found else ""
        self.was_found = found and not why
        if found:
            return (State.SEARCHING, f"{reason}, but {why}") if why else (State.FOUND, reason)
        return State.SEARCHING, reason + ", as the range is unknown" * (not self._ranged)


def _knows_the_range(belief: Belief, listener_m: Array) -> bool:
    logs = np.log(np.hypot(*(belief.particles_m[:, :2] - listener_m).T) + 0.1)
    return bool(belief.weights @ (logs - belief.weights @ logs) ** 2 <= _UNKNOWN_RANGE**2)
