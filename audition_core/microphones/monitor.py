"""Which of an open array's channels hear: they all have the same level, unless one is faulty."""

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import hann
from audition_core.microphones import Microphones
from audition_core.typing import Array

_RECENT, _SLOW, _SLOWEST = 20, 160, 800  # Memories, in frames of 25 ms.
_HISS_DB, _QUIET_DB = 10.0, 9.0
_FLAT_POWER = 1e-13
_LIVELY = 0.3  # Of the variance of the usual channel's level.
_STEADY_VARIANCE = 0.05
_IN_A_ROW = 4  # A click at a frame's end has reached only some of the microphones.
_HOLD_FRAMES = 120
_GAIN_FRAMES = 40
_BASS_HZ, _BASS_RADIUS = (80, 600), 1 / 8  # In wavelengths: all the microphones are then in phase.
_LEAST_BASS = 20.0  # About 30 dB under the whole sound. Less may have leaked from a higher tone.
_INVERTED, _SAME = -0.5, 1e-10


class ChannelMonitor:
    """Finds channels that are silent, stuck, hissing, copied or inverted, and evens out the rest.

    Each frame is judged by itself and the past, so the cut into blocks does not matter.
    """

    def __init__(self, microphones: Microphones, frame: int) -> None:
        """For frames of `frame` samples."""
        channels, step_hz = len(microphones), RATE_HZ / frame
        top_hz = np.clip(_BASS_RADIUS * microphones.speed_m_s / microphones.radius_m, *_BASS_HZ)
        phases = np.outer(2 * np.pi * np.arange(frame), np.arange(_BASS_HZ[0], top_hz + 1, step_hz))
        waves = np.c_[np.cos(phases / RATE_HZ), np.sin(phases / RATE_HZ)]
        self._bass = (hann(frame)[:, None] * waves).astype(np.float32)
        self._memories = np.array([_RECENT, _RECENT, _SLOW, _SLOWEST, _SLOWEST, *[_SLOW] * 3])
        self._means = np.zeros((len(self._memories), channels))
        self._suspect: Array = np.zeros((_IN_A_ROW - 1, channels), bool)
        self._faulty_at: Array = np.full((1, channels), -np.inf)
        self._gains: Array = np.ones(channels)
        self._frames = 0

    def gains(self, frames: Array) -> Array:
        """For `frames` (channels, n, samples), each one's gains (n, channels); 0 leaves one out."""
        frames = np.ascontiguousarray(frames)
        power, treble = _power(frames - frames.mean(axis=2, keepdims=True)), _power(np.diff(frames))
        level = np.log(power)
        bass = (frames @ self._bass).swapaxes(0, 1).astype(float)
        others = bass.sum(axis=1, keepdims=True) - bass
        products = np.sum([bass * others, bass * bass, others * others], axis=3)
        means = np.stack([np.log(treble), power, power, level, level**2, *products], axis=1)
        numbers = self._frames + 1 + np.arange(len(means))
        self._frames += len(means)
        for frame, rates in zip(
            means, 1 / np.minimum(numbers[:, None, None], self._memories[:, None]), strict=True
        ):
            frame[:] = self._means = self._means + rates * (frame - self._means)
        hiss, recent, slow, level, square, shared, own, theirs = means.swapaxes(0, 1)

        flat = treble < _FLAT_POWER
        stuck = flat & ~flat.all(axis=1, keepdims=True)
        # With as many faulty channels as good ones, those that rise with a sound are the good ones.
        swing = square - level**2 + _STEADY_VARIANCE
        lively = ~stuck & (swing > _LIVELY * _median(swing, ~stuck))
        hissing = hiss + _median(-hiss, lively) > np.log(10) * _HISS_DB / 10
        quiet = recent < 10 ** (-_QUIET_DB / 10) * _median(recent, lively & ~hissing)
        inverted = (shared < _INVERTED * np.sqrt(own * theirs)) & (own > _LEAST_BASS * slow)
        inverted &= (numbers[:, None] > _RECENT) & (len(frames) > 2)

        suspect = stuck | hissing | quiet | inverted | _copies(bass, flat)
        suspect = np.vstack([self._suspect, suspect])
        self._suspect = suspect[1 - _IN_A_ROW :]
        faulty = np.all([suspect[first:][: len(numbers)] for first in range(_IN_A_ROW)], axis=0)
        faulty_at = np.where(faulty, numbers[:, None], -np.inf)
        faulty_at = np.maximum.accumulate(np.vstack([self._faulty_at, faulty_at]))[1:]
        self._faulty_at = faulty_at[-1:]
        live = numbers[:, None] - faulty_at > _HOLD_FRAMES
        gains = np.tile(self._gains, (len(live), 1))
        for due in np.flatnonzero(numbers % _GAIN_FRAMES == 0):
            usual = _median(slow[due, None], live[due, None])[0]
            gains[due:] = self._gains = np.sqrt(np.clip(usual / slow[due], 0.25, 4))
        return gains * live


def _power(frames: Array) -> Array:
    return np.einsum("cns,cns->nc", frames, frames).astype(float) / frames.shape[2] + 1e-20


def _copies(bass: Array, flat: Array) -> Array:
    """Both of one pair of channels (n, channels) that are the same, if two others are left."""
    apart = np.sum((bass[:, :, None] - bass[:, None]) ** 2, axis=3)
    same = apart <= _SAME * np.sum(bass**2, axis=2)[..., None]
    copies = (same.sum(axis=2) > 1) & ~flat
    return copies & (copies.sum(axis=1, keepdims=True) == 2) & (flat.shape[1] > 3)


def _median(values: Array, among: Array) -> Array:
    """The upper one (n, 1) of each row's values that are `among` them."""
    ranked = np.sort(np.where(among, values, values.max(axis=1, keepdims=True)), axis=1)
    return ranked[np.arange(len(ranked)), among.sum(axis=1) // 2, None]


def left_out(microphones: Array) -> str:
    """In words, for the microphones' indices."""
    named = ", ".join(str(index + 1) for index in microphones)
    subject = f"microphones {named} are" if len(microphones) > 1 else f"microphone {named} is"
    return f"{subject} silent, stuck, hissing, copied or inverted, and left out (counted from 1)"
