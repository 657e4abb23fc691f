"""When a source counts as found."""

import numpy as np

# A wall or the stand-off can keep the robot from the places that it would need to do better.
_GOOD_ENOUGH_FACTOR = 2.0
_PATIENCE_S = 8.0
_PROGRESS = 0.9
_LOST_FACTOR = 3.0  # Hysteresis, so that a robot does not stop and start at the threshold.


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
