"""What the steering vectors and short-time spectra of heads, arrays and simulators share."""

import numpy as np

from audition_core.typing import Array


def phasors(phase: Array) -> Array:
    """The values exp(j `phase`) as complex64, several times faster than the complex exponential."""
    result = np.empty(phase.shape, np.complex64)
    result.real, result.imag = np.cos(phase), np.sin(phase)
    return result


def hann(size: int) -> Array:
    """The periodic window, as float32."""
    return np.hanning(size + 1)[:-1].astype(np.float32)
