"""The drive of a calibration.

A one-way spin cannot tell a delay from a turned mount, so the robot turns both ways. A spin alone
cannot tell a turned mount from a misplaced loudspeaker, so it drives a leg and spins again.
"""

import numpy as np

from audition_core.geometry import wrap
from audition_core.typing import Array

LONGEST_S = 115.0
_TURN = np.array([0.0, 0.35])
_AHEAD = np.array([0.1, 0.0])
# Twists, each with the radians or metres for which it is driven. Both spins go the same way first:
# otherwise odometry's error in turns would look like the leg's parallax.
_SPIN = [(_TURN, 2 * np.pi), (-_TURN, 2 * np.pi)]
_STAGES = [*_SPIN, (_AHEAD, 0.4), *_SPIN]


class Routine:
    """Follows the stages by odometry."""

    def __init__(self) -> None:
        self._stage = 0
        self._driven = 0.0
        self._pose: Array | None = None

    def command(self, pose: Array) -> Array | None:
        """The twist to drive at `pose`; nothing once the routine is over."""
        if self._pose is not None and self._stage < len(_STAGES):
            (speed, turn), amount = _STAGES[self._stage]
            dx, dy, turned = pose - self._pose
            self._driven += np.hypot(dx, dy) if speed else np.sign(turn) * wrap(turned)
            if self._driven >= amount:
                self._stage, self._driven = self._stage + 1, 0.0
        self._pose = pose
        return _STAGES[self._stage][0] if self._stage < len(_STAGES) else None
