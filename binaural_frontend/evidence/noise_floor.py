"""The background level of each band, by minimum statistics."""

import numpy as np

from audition_core.typing import Array

_SMOOTHING_FRAMES = 4
_FRAMES_PER_SLOT = 20
_SLOTS = 8  # Four seconds in all: a level that has held for that long is background.
_BIAS = 1.6  # The mean of noise over its smoothed minimum.


class NoiseFloor:
    """Follows band powers frame by frame. The floor is infinite until something has been heard."""

    def __init__(self, bands: int) -> None:
        self._smoothed = np.zeros(bands)
        self._minima = np.full((_SLOTS, bands), np.inf)
        self._least: Array = np.full(bands, np.inf)
        self._frames = 0

    def update(self, power: Array) -> Array:
        """The floor (frames, bands) as it stood before each frame of `power`."""
        floor = np.empty_like(power)
        for index, frame in enumerate(power):
            floor[index] = self._least
            self._frames += 1
            self._smoothed += (frame - self._smoothed) / min(self._frames, _SMOOTHING_FRAMES)
            slot, place = divmod(self._frames, _FRAMES_PER_SLOT)
            minimum = self._minima[slot % _SLOTS]
            if place == 0 or self._frames <= _SMOOTHING_FRAMES:
                minimum[:] = self._smoothed
                self._least = self._minima.min(axis=0)
            else:
                np.minimum(minimum, self._smoothed, out=minimum)
                np.minimum(self._least, self._smoothed, out=self._least)
        return _BIAS * floor
