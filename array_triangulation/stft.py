"""Spectra every 10 ms in bins of 50 Hz, whatever the audio's rate, and sound from them again."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft

from audition_core.audio.resampling import Resampler, resample
from audition_core.audio.spectra import hann
from audition_core.typing import Array

BIN_HZ = 50
HOP_S = 0.01
FRAMES = 10
STEP_S = 0.1
_CACHED = 128  # Frames that fit into the processor's cache.


class Analysis:
    """Cuts a stream into steps of 100 ms. Frame k is centred k × 10 ms after the first sample."""

    def __init__(self, rate_hz: int, channels: int, bins: int) -> None:
        self._hop, self._bins = math.ceil(rate_hz * HOP_S - 1e-9), bins
        even_hz = round(self._hop / HOP_S)
        self._resampler = Resampler(rate_hz, channels, even_hz) if even_hz != rate_hz else None
        self._window = hann(2 * self._hop) / self._hop
        self._held: Array = np.zeros((channels, self._hop), np.float32)

    def push(self, samples: Array) -> Iterator[Array]:
        """Spectra (bins, channels, FRAMES) of the steps that `samples` (n, channels) complete."""
        samples = self._resampler.push(samples) if self._resampler else samples
        held, hop = self._held, self._hop
        self._held = np.empty((len(held), held.shape[1] + len(samples)), np.float32)
        np.concatenate([held, samples.T], axis=1, out=self._held)  # Keeps a channel contiguous.
        if self._held.shape[1] < (FRAMES + 1) * hop:
            return
        frames = np.lib.stride_tricks.sliding_window_view(self._held, 2 * hop, axis=1)[:, ::hop]
        for first in range(0, frames.shape[1] - FRAMES + 1, FRAMES):
            self._held = self._held[:, FRAMES * hop :]
            own = fft.rfft(frames[:, first : first + FRAMES] * self._window)[..., : self._bins]
            spectra = np.zeros((self._bins, *own.shape[:2]), np.complex64)
            spectra[: own.shape[2]] = own.transpose(2, 0, 1)
            yield spectra


def spectrogram(samples: Array, rate_hz: int, frames: int, bins: slice) -> Array:
    """All at once (frames, bins), of one channel from 10 ms before the first frame's middle."""
    hop = math.ceil(rate_hz * HOP_S - 1e-9)
    samples = resample(samples, rate_hz, to_hz=round(hop / HOP_S))[: (frames + 1) * hop]
    if lacking := (frames + 1) * hop - len(samples):
        samples = np.pad(samples, (0, lacking))
    pieces = np.lib.stride_tricks.sliding_window_view(samples, 2 * hop)[::hop]
    spectra, window = np.zeros((frames, bins.stop - bins.start), np.complex64), hann(2 * hop) / hop
    for first in range(0, frames, _CACHED):
        own = fft.rfft(pieces[first : first + _CACHED] * window)[:, bins]
        spectra[first : first + _CACHED, : own.shape[1]] = own
    return spectra


def vertex(before: Array, top: Array, after: Array) -> Array:
    """Where a peak lies between its samples, from -0.5 to 0.5, by a parabola through three."""
    return np.clip((after - before) / np.maximum(2 * (2 * top - before - after), 1e-12), -0.5, 0.5)


class Synthesis:
    """The inverse for sources that come and go, at twice the top bin's frequency, 10 ms late."""

    def __init__(self, bins: int) -> None:
        self._hop = bins - 1
        window = hann(2 * self._hop)
        self._window = self._hop * window / (window**2 + np.roll(window, self._hop) ** 2)
        self._tails: dict[int, Array] = {}

    def push(self, spectra: Array, ids: Sequence[int]) -> Array:
        """100 ms of each source's sound, from `spectra` (bins, sources, FRAMES)."""
        frames = fft.irfft(spectra.transpose(1, 2, 0)) * self._window
        sounds, tails = frames[..., : self._hop].copy(), frames[..., self._hop :]
        sounds[:, 1:] += tails[:, :-1]
        for sound, source in zip(sounds, ids, strict=True):
            sound[0] += self._tails.get(source, 0)
        self._tails = dict(zip(ids, tails[:, -1], strict=True))
        return sounds.reshape(len(ids), -1)
