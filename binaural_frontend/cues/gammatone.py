"""The phase-compensated gammatone filter bank (Section 2.2; May, van de Par and Kohlrausch)."""

from functools import lru_cache

import numpy as np
from scipy import fft

from audition_core.audio import RATE_HZ
from audition_core.typing import Array

CHANNELS = 32
# Each channel's envelope and fine structure peak this many samples after an impulse, which is
# as long as the lowest channel needs.
LOOKAHEAD = 256
MEMORY = 896


def centre_frequencies_hz(low_hz: float = 80.0, high_hz: float = 5000.0) -> Array:
    """`CHANNELS` frequencies, evenly spaced on Glasberg and Moore's ERB-rate scale."""
    return (np.geomspace(1 + 0.00437 * low_hz, 1 + 0.00437 * high_hz, CHANNELS) - 1) / 0.00437


def _decays_per_s() -> Array:
    return 2 * np.pi * 1.019 * 24.7 * (1 + 0.00437 * centre_frequencies_hz())


def envelope_peaks_s() -> Array:
    """How long each channel (CHANNELS,) would take to peak, were it not compensated."""
    return 3 / _decays_per_s()


def impulse_responses() -> Array:
    """Fourth-order gammatones (CHANNELS, MEMORY + LOOKAHEAD + 1) of unit gain at their centres."""
    centre_hz, decay = centre_frequencies_hz()[:, None], _decays_per_s()[:, None]
    from_peak_s = np.arange(-LOOKAHEAD, MEMORY + 1) / RATE_HZ
    age_s = np.maximum(from_peak_s + envelope_peaks_s()[:, None], 0)
    envelope = age_s**3 * np.exp(-decay * age_s)
    carrier = np.cos(2 * np.pi * centre_hz * from_peak_s)
    return 2 * envelope * carrier / envelope.sum(axis=1, keepdims=True)


@lru_cache(maxsize=8)
def _spectra(size: int) -> Array:
    return np.asarray(fft.rfft(impulse_responses(), size), np.complex64)


def filter_bank(ears: Array) -> Array:
    """Filter `ears` (2, MEMORY + n + LOOKAHEAD) to the bands (2, CHANNELS, n) of the middle."""
    size = fft.next_fast_len(ears.shape[1], real=True)
    bands = fft.irfft(fft.rfft(ears, size)[:, None] * _spectra(size), size)
    return bands[..., MEMORY + LOOKAHEAD : ears.shape[1]]
