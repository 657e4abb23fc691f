"""ITD, ILD and IC over 25 ms frames, integrated across the channels (Section 2.2)."""

import numpy as np
from scipy import fft

from audition_core.audio import RATE_HZ
from audition_core.typing import Array

FRAME = 400
FRAME_S = FRAME / RATE_HZ
_MAX_LAG = 17  # Just over 1 ms.
_SIZE = 432
_TINY = 1e-20


def binaural_cues(bands: Array) -> Array:
    """ITD in s, ILD in dB and IC, as (frames, 3), from `bands` (2, channels, frames * FRAME).

    ITD and ILD are positive for a source on the left.
    """
    frames = bands.reshape(2, bands.shape[1], -1, FRAME)
    energy = np.einsum("ecft,ecft->ecf", frames, frames) + _TINY
    ild_db = 10 * np.log10(energy[0] / energy[1]).mean(axis=0)

    correlation = _cross_correlation(np.sqrt(np.maximum(frames, 0)))  # After the hair cells.
    coherence = np.clip(correlation.max(axis=-1), 0, 1).mean(axis=0)
    return np.stack([_peak_lag(correlation.mean(axis=0)) / RATE_HZ, ild_db, coherence], axis=1)


def _cross_correlation(frames: Array) -> Array:
    """Normalized, as (channels, frames, lags) over the right ear's lag behind the left."""
    centred = frames - frames.mean(axis=-1, keepdims=True)
    left, right = fft.rfft(centred, _SIZE)
    lags = np.arange(-_MAX_LAG, _MAX_LAG + 1)
    norms = np.sqrt(np.einsum("ecft,ecft->ecf", centred, centred) + _TINY)
    return fft.irfft(right * left.conj())[..., lags] / norms.prod(axis=0)[..., None]


def _peak_lag(correlation: Array) -> Array:
    """The top of the parabola through each row's peak, in samples; 0 for a flat row."""
    peak = 1 + correlation[:, 1:-1].argmax(axis=1)
    before, at, after = np.take_along_axis(correlation, peak[:, None] + [-1, 0, 1], axis=1).T
    offset = 0.5 * (after - before) / np.maximum(2 * at - before - after, 1e-9)
    return np.where(at > 0, peak - _MAX_LAG + np.clip(offset, -1, 1), 0.0)
