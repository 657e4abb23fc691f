"""Faults of microphones that would give no direction, or a confident but wrong one."""

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.typing import Array

_DEAD_DB = 35.0  # No head shadows a second of sound this much.
_SAME_DB = 60.0
_AUDIBLE_POWER = 1e-9  # About one step of 16 bits.
_FULL_SCALE, _CLIPPED_SHARE = 0.99, 1e-3
_FLAT_POWER = 1e-13  # Far below any microphone's own noise.
_RIPPLE = 1e-8  # Of a constant's power: what resampling makes of it.
_MUTED_AFTER_S = 0.95  # A second of blocks, whatever their sum's rounding.
_SIDES = ("left", "right")
MUTED = "the microphones are muted: they give only digital silence or a constant"


def flat(samples: Array) -> Array:
    """Which channels of `samples` (n, channels) hold digital silence or a constant."""
    channels = np.array(samples.T, float, order="C")
    means = channels.sum(axis=1) / max(len(samples), 1)
    channels -= means[:, None]
    powers = np.einsum("cn,cn->c", channels, channels) / max(len(samples), 1)
    return powers < _FLAT_POWER + _RIPPLE * means**2


class MuteDetector:
    """A live microphone always has some noise, so one that is flat for a second is muted."""

    def __init__(self, channels: int) -> None:
        self._flat_s: Array = np.zeros(channels)

    def add(self, samples: Array, rate_hz: int) -> None:
        """Take a block (n, channels)."""
        if len(samples) > 1:
            self._flat_s = (self._flat_s + len(samples) / rate_hz) * flat(samples)

    @property
    def muted(self) -> Array:
        """For each channel. It ends with the first block that holds any sound."""
        return self._flat_s > _MUTED_AFTER_S


class EarStatistics:
    """Running sums over blocks (samples, channels), of two ears or of an array."""

    def __init__(self, channels: int = 2) -> None:
        self.count = 0
        self._products = np.zeros((channels, channels))
        self._sums, self._clipped = np.zeros(channels), np.zeros(channels)

    def add(self, samples: Array) -> None:
        """Take a block."""
        channels = np.ascontiguousarray(samples.T, float)
        self.count += len(samples)
        self._products += channels @ channels.T
        self._sums += channels.sum(axis=1)
        if max(channels.max(initial=0), -channels.min(initial=0)) > _FULL_SCALE:
            self._clipped += np.sum(np.abs(channels) > _FULL_SCALE, axis=1)

    def fault(self) -> str | None:
        """Why these ears cannot tell a direction, if they cannot. Silence is no fault."""
        mean = self._sums / max(self.count, 1)
        covariance = self._products / max(self.count, 1) - np.outer(mean, mean)
        powers, pair = np.diag(covariance), len(mean) == 2
        second, first = np.argsort(powers)[-2:]
        if powers[first] < _AUDIBLE_POWER:
            return None
        # Among several, the loudest may be one that hisses.
        least = powers[first] * 10 ** (-_DEAD_DB / 10) if pair else _FLAT_POWER
        if powers[second] < least:
            return (
                f"the {_SIDES[second]} ear is dead" if pair else "all microphones but one are dead"
            )
        live = powers >= least
        likeness = covariance[first, live] ** 2 / (powers[first] * powers[live])
        if 1 - likeness.min() < 10 ** (-_SAME_DB / 10):
            if pair:
                return "both channels hold the same signal, as in mono saved as stereo"
            return "all channels hold the same signal; the raw microphones are needed"
        return None

    def clipping(self) -> str | None:
        """Which ears are overdriven, if any."""
        clips = self._clipped > _CLIPPED_SHARE * self.count
        if len(clips) > 2:
            return f"{clips.sum()} of the microphones clip; lower the gain" if clips.any() else None
        sides = np.array(_SIDES)[clips]
        return f"the {' and the '.join(sides)} ear clips; lower the gain" if len(sides) else None


class EarMonitor:
    """Judges a robot's ears as it hears. In a `recording`, a silent stretch is no fault."""

    def __init__(self, channels: int = 2, *, recording: bool = False) -> None:
        self._recording = recording
        self._statistics, self._mute = EarStatistics(channels), MuteDetector(channels)
        self._fault: str | None = None
        self._heard = False
        self.clipping: str | None = None
        """A warning about the last whole second, whose audio is still of use."""

    def usable(self, samples: Array) -> bool:
        """Take a block (n, channels) at 16 kHz, and say whether it may be analysed."""
        self._mute.add(samples, RATE_HZ)
        self._heard = self._heard or not flat(samples).all()
        self._statistics.add(samples)
        if self._statistics.count >= RATE_HZ:
            self._fault, self.clipping = self._statistics.fault(), self._statistics.clipping()
            self._statistics = EarStatistics(samples.shape[1])
        return (self._heard or self._recording) and not (self.fault or self._statistics.fault())

    @property
    def fault(self) -> str | None:
        """Why audio is being withheld."""
        return MUTED if self._mute.muted.all() and not self._recording else self._fault
