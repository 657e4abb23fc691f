"""What a new sound must rise over: the noise, with its covariance and gains, and the echo."""

import numpy as np

from array_triangulation.listener.music import covariances
from audition_core.typing import Array

OVER_FLOOR = 3.0
"""A bin with this much of the floor's power holds a sound."""
_STEPS = 100  # A sound that holds for nine tenths of these ten seconds is background.
_BIAS = 1.5  # The mean of noise over its tenth percentile.
_LULL = 1.3  # Of the floor. Tuned on the simulated river, and on talkers in dry rooms.
_DYNAMIC_RANGE = 1e-5  # Below this share of the loudest bin there is only its leakage.
_MUTE = 1e-4  # Of the floor.
_MUTED = _STEPS // 10
_MEMORY = 20  # Of every third step.
_SETTLED = 8
_DEAD = 10**-2.5
_ECHO_DECAY = np.float32(0.75)  # Of power in 10 ms, as in a room with a T60 of 0.5 s.
_OVER_ECHO = np.float32(2.0)


class MeanCovariance:
    """Each bin's running mean `covariance` (F, M, M)."""

    def __init__(self, bins: int, channels: int) -> None:
        self._counts = np.zeros(bins, np.float32)
        self.covariance: Array = np.zeros((bins, channels, channels), np.complex64)

    def learn(self, bins: Array, heard: Array, floor: Array) -> None:
        """Take the covariances `heard` (B, M, M) of some `bins` (B,)."""
        # What was learned before the floor was known may be a song.
        learned = np.einsum("fmm->f", self.covariance).real / self.covariance.shape[1]
        self._counts[learned > OVER_FLOOR * floor] = 0
        self.covariance[self._counts == 0] = 0
        self._counts[bins] = np.minimum(self._counts[bins] + 1, _MEMORY)
        self.covariance[bins] += (heard - self.covariance[bins]) / self._counts[bins, None, None]

    def trust(self) -> Array:
        """From 0 to 1 for each bin: the covariance of a few steps has a direction by chance."""
        return np.minimum(self._counts / _SETTLED, 1) ** 2


class Background:
    """Follows steps of spectra (F, M, frames). The noise floor is each bin's tenth percentile."""

    def __init__(self, bins: int, channels: int) -> None:
        self._powers = np.zeros((bins, _STEPS), np.float32)
        self._floor: Array = np.zeros(bins, np.float32)
        self._steps, self._silent = 0, _MUTED
        self.noise = MeanCovariance(bins, channels)
        """Of all that is too faint to count as a sound."""
        self.lulls = MeanCovariance(bins, channels)
        """Of what is hardly over the floor: a river, but not a talker's faint bins."""

    def update(self, spectra: Array) -> tuple[Array, Array]:
        """The step's power (F,), and the floor under it."""
        parts = spectra.reshape(len(spectra), -1).view(np.float32)
        power = np.einsum("fi,fi->f", parts, parts) / spectra[0].size
        self._silent = 0 if power.sum() > _MUTE * self._floor.sum() else self._silent + 1
        # Silence is the background only where no other is known. Elsewhere the input is muted.
        muted = self._silent >= (1 if self._steps > 20 and self._floor.any() else _MUTED)
        if not muted or (self._silent > _STEPS and power.any()):  # A hush that lasts is real.
            self._powers[:, self._steps % _STEPS] = power
            self._steps += 1
            if self._steps < 20 or not self._steps % 5:
                held = self._powers[:, : self._steps]
                rank = held.shape[1] // 10
                self._floor = _BIAS * np.partition(held, rank, axis=1)[:, rank]
            if self._steps < 5 or not self._steps % 3:
                quiet = np.flatnonzero(power < OVER_FLOOR * self._floor)
                heard, lull = covariances(spectra[quiet]), power[quiet] < _LULL * self._floor[quiet]
                self.noise.learn(quiet, heard, self._floor)
                self.lulls.learn(quiet[lull], heard[lull], self._floor)
        return power, np.maximum(self._floor, _DYNAMIC_RANGE * power.max() + 1e-30)

    def levels(self) -> Array:
        """Each channel's power (M,) against the others', or 0 for a dead one."""
        powers = np.einsum("fmm->fm", self.noise.covariance).real
        powers = powers[powers.any(axis=1)]
        if not len(powers):
            return np.ones(powers.shape[1], np.float32)
        levels = np.median(powers / powers.mean(axis=1, keepdims=True), axis=0)
        return np.where(levels > _DEAD * (np.sort(levels)[-2] or 1), levels, 0)


class Onsets:
    """How much of each frame is new sound. Echoes come later, so that part has the direction."""

    def __init__(self, bins: int) -> None:
        self._echo: Array = np.zeros(bins, np.float32)

    def shares(self, spectra: Array) -> Array:
        """(F, frames) of `spectra` (F, M, frames): from 0, for what the echo explains, to 1."""
        parts = np.ascontiguousarray(spectra).view(np.float32)
        squares = np.einsum("fmt,fmt->ft", parts, parts).T.copy()
        powers = (squares[::2] + squares[1::2]) / spectra.shape[1] + np.float32(1e-36)
        echoes = np.empty_like(powers)
        for frame, power in enumerate(powers):
            echoes[frame] = self._echo
            self._echo = _ECHO_DECAY * np.maximum(self._echo, power)
        return np.maximum(1 - _OVER_ECHO * echoes / powers, 0).T
