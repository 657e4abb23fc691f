"""Faults of a microphone pair that would give a confident but wrong direction."""

import numpy as np

from audition_core.arrays import Array

_DEAD_DB = 35.0  # No head shadows a second of sound this much.
_SAME_DB = 60.0
_AUDIBLE_POWER = 1e-9  # About one step of 16 bits.
_CLIPPED_SHARE = 1e-3


class EarStatistics:
    """Running sums over blocks (samples, 2)."""

    def __init__(self) -> None:
        self.count = 0
        self._products, self._sums, self._clipped = np.zeros((2, 2)), np.zeros(2), np.zeros(2)

    def add(self, samples: Array) -> None:
        """Take a block."""
        samples = samples.astype(float)
        self.count += len(samples)
        self._products += samples.T @ samples
        self._sums += samples.sum(axis=0)
        self._clipped += np.sum(np.abs(samples) > 0.99, axis=0)

    def fault(self) -> str | None:
        """Why these ears cannot tell a direction, if they cannot. Silence is no fault."""
        mean = self._sums / max(self.count, 1)
        (left, cross), (_, right) = self._products / max(self.count, 1) - np.outer(mean, mean)
        if max(left, right) < _AUDIBLE_POWER:
            return None
        if min(left, right) < max(left, right) * 10 ** (-_DEAD_DB / 10):
            return f"the {'left' if left < right else 'right'} ear is dead"
        if 1 - cross**2 / (left * right) < 10 ** (-_SAME_DB / 10):
            return "both channels hold the same signal, as in mono saved as stereo"
        return None

    def clipping(self) -> str | None:
        """Which ears are overdriven, if any."""
        sides = np.array(["left", "right"])[self._clipped > _CLIPPED_SHARE * self.count]
        return f"the {' and the '.join(sides)} ear clips; lower the gain" if len(sides) else None
