"""From any rate to another, 16 kHz unless told, with no delay."""

import math
from functools import lru_cache, partial

import numpy as np
import scipy  # Its `signal` is loaded on first use, and takes a process 30 MB.

from audition_core.audio import RATE_HZ
from audition_core.typing import Array


def resample(samples: Array, rate_hz: int, axis: int = 0, to_hz: int = RATE_HZ) -> Array:
    """A whole signal at `to_hz`."""
    if rate_hz == to_hz:
        return samples
    low_pass = _low_pass(rate_hz, to_hz).astype(samples.dtype)
    return scipy.signal.resample_poly(samples, to_hz, rate_hz, axis=axis, window=low_pass)


@lru_cache(maxsize=8)
def _low_pass(rate_hz: int, to_hz: int) -> Array:
    """SciPy's own design, which takes longer to make than to use."""
    factor = max(rate_hz, to_hz) // math.gcd(rate_hz, to_hz)
    return scipy.signal.firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0))


class Resampler:
    """The same as `resample`, on a stream of blocks (samples, channels)."""

    def __init__(self, rate_hz: int, channels: int, to_hz: int = RATE_HZ) -> None:
        self._same = rate_hz == to_hz
        self._resample = partial(resample, rate_hz=rate_hz, to_hz=to_hz)
        # Cut only where the two sample grids meet, with a margin longer than the filter.
        self._period = rate_hz // math.gcd(rate_hz, to_hz)
        self._margin = self._period * math.ceil(rate_hz / 200 / self._period)
        self._skip = self._margin * to_hz // rate_hz
        self._held: Array = np.zeros((self._margin, channels), np.float32)

    def push(self, block: Array) -> Array:
        """The samples that `block` completes."""
        if self._same:
            return block
        held = np.vstack([self._held, block])
        ready = max((len(held) - 2 * self._margin) // self._period * self._period, 0)
        self._held = held[ready:]
        if not ready:
            return held[:0]
        return self._resample(held[: ready + 2 * self._margin])[self._skip : -self._skip]

    def finish(self) -> Array:
        """The rest, at the stream's end."""
        return self._resample(self._held)[self._skip :]
