"""How much of each frame is new sound. Echoes come later, so that part has the true direction."""

import numpy as np

from audition_core.typing import Array

_DECAY = np.float32(0.75)  # Of power in 10 ms, as in a room with a T60 of 0.5 s.
_OVER = np.float32(2.0)


class Onsets:
    """Follows steps of spectra (F, M, frames)."""

    def __init__(self, bins: int) -> None:
        self._echo: Array = np.zeros(bins, np.float32)

    def shares(self, spectra: Array) -> Array:
        """(F, frames), from 0 for what the earlier frames' echo explains to 1."""
        powers = (spectra.real**2 + spectra.imag**2).mean(axis=1).T + np.float32(1e-36)
        echoes = np.empty_like(powers)
        for frame, power in enumerate(powers):
            echoes[frame] = self._echo
            self._echo = _DECAY * np.maximum(self._echo, power)
        return np.maximum(1 - _OVER * echoes / powers, 0).T
