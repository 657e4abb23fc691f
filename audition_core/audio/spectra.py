"""What the steering vectors and short-time spectra of heads, arrays and simulators share."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from audition_core.typing import Array


def phasors(phase: Array) -> Array:
    """The values exp(j `phase`) as complex64, several times faster than the complex exponential."""
    result = np.empty(phase.shape, np.complex64)
    result.real, result.imag = np.cos(phase), np.sin(phase)
    return result


def hann(size: int) -> Array:
    """The periodic window, as float32."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


_window = cache(hann)


def short_time_spectra(audio: Array, centres: Array, size: int) -> Array:
    """Spectra (channels, n, size // 2 + 1) of `audio` (channels, samples) round `centres` (n,)."""
    frames = sliding_window_view(audio, size, axis=1)[:, centres - size // 2]
    return fft.rfft(frames * _window(size))
