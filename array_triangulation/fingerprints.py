"""Two small descriptions of 100 ms of a separated sound, by which arrays compare what they heard.

A spectral fingerprint, the column `print`, is its spectrogram in frames of 10 ms. A spectrum is the
paper's 128-point STFT, averaged. Both are bytes: half decibels, 255 at the peak and 0 for nothing.
"""

import math

import numpy as np
from scipy import fft

from array_triangulation.stft import BIN_HZ, FRAMES
from audition_core.audio.spectra import hann
from audition_core.typing import Array

EDGES_HZ = np.r_[200:2000:100, 2000:10_000:200, 10_000:12_000:500, 12_000:24_001:3000]
BANDS = len(EDGES_HZ) - 1
SPECTRUM_BINS = 65
_BAND_OF = np.eye(BANDS, dtype=np.float32)
_WINDOW = hann(128)
_POWERS = np.r_[0, 10 ** (np.arange(-254, 1) / 20)].astype(np.float32)


def band_powers(bins: Array, powers: Array) -> Array:
    """(..., BANDS) from the `powers` (B, ...) of some `bins` (B,)."""
    bands = np.searchsorted(EDGES_HZ, bins * BIN_HZ, side="right") - 1
    rows = powers.reshape(len(bins), math.prod(shape := powers.shape[1:])).T
    return (rows @ _BAND_OF.take(bands, axis=0, mode="clip")).reshape(*shape, BANDS)


def band_hz(fingerprints: Array, peaks_db: Array, groups: Array) -> Array:
    """The lowest and highest frequency (2, G) within 20 dB of the peak of each group (G, rows)."""
    codes = fingerprints.reshape(-1, FRAMES, BANDS).max(axis=1)
    powers = groups @ from_bytes(codes, peaks_db)
    loud = powers > powers.max(axis=1, keepdims=True) / 100
    edges_hz = EDGES_HZ[[loud.argmax(axis=1), BANDS - loud[:, ::-1].argmax(axis=1)]]
    return np.where(loud.any(axis=1), edges_hz, np.nan)


def paper_spectra(sounds: Array) -> Array:
    """The mean power (n, SPECTRUM_BINS) of the 128-point STFT of `sounds` (n, samples)."""
    frames = np.lib.stride_tricks.sliding_window_view(sounds, 128, axis=1)[:, ::64]
    return np.mean(np.abs(fft.rfft(frames * _WINDOW)) ** 2, axis=1)


def pooled_spectra(powers: Array) -> Array:
    """Nearly the same from the sounds' mean `powers` (n, bins), with no need of the sounds."""
    edges = (np.arange(SPECTRUM_BINS) - 0.5) * (powers.shape[1] - 1) / (SPECTRUM_BINS - 1)
    return np.add.reduceat(powers, np.ceil(edges).clip(0).astype(int), axis=1)


def to_bytes(powers: Array) -> tuple[Array, Array]:
    """The bytes (n, size) of `powers` (n, size), and the level of each row's peak in dB."""
    peaks = powers.max(axis=1, keepdims=True) + np.float32(1e-36)
    codes = 255.5 + 20 * np.log10(powers / peaks + np.float32(1e-20))
    return np.maximum(codes, 0).astype(np.uint8), 10 * np.log10(peaks[:, 0])


def from_bytes(codes: Array, peaks_db: Array, exponent: float = 1.0) -> Array:
    """The powers (n, size) again, raised to `exponent`."""
    gains = 10 ** (exponent * peaks_db.astype(np.float32) / 10)
    return (_POWERS**exponent)[codes] * gains[:, None]
