"""From a device's samples to stamped blocks of 100 ms."""

from collections.abc import Iterator

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio.resampling import Resampler
from audition_core.audio_table import AudioBlock
from audition_core.runtime.clocks import ClockOffset
from audition_core.typing import Array

_SETTLING_S = 1.0
_MAX_SLEW = 1e-3  # Crystals differ by a tenth of this at most.
_LOST_S = 0.05


class Capture:
    """Stamps follow the sample count, and are slewed to stay on the clock of the arrival times."""

    def __init__(
        self, rate_hz: int, first_sample: int = 0, channels: int = 2, to_hz: int = RATE_HZ
    ) -> None:
        self._rate_hz, self._to_hz, self._block = rate_hz, to_hz, to_hz // 10
        self._resampler = Resampler(rate_hz, channels, to_hz)
        self._offset = ClockOffset(tolerance_s=0.0)
        self._held: Array = np.zeros((0, channels), np.float32)
        self._received = self._sent = 0
        self._zero_s = 0.0  # When the first sample was heard.
        self.next_sample = first_sample

    @property
    def pause_s(self) -> float:
        """How long its source may rest: until a block is due, but half a block at most."""
        return min(self._block - len(self._held), self._block / 2) / self._to_hz

    def push(self, samples: Array, arrival_s: float) -> Iterator[AudioBlock]:
        """The blocks that `samples` (n, channels) complete."""
        self._received += len(samples)
        self._offset.align(self._received / self._rate_hz, arrival_s)
        error_s = self._offset.offset_s - self._zero_s
        if self._received / self._rate_hz > _SETTLING_S:
            if abs(error_s) > _LOST_S:  # Samples were lost unannounced, or the clock has stepped.
                self.next_sample += self._block
            else:
                step_s = _MAX_SLEW * len(samples) / self._rate_hz
                error_s = float(np.clip(error_s, -step_s, step_s))
        self._zero_s += error_s

        self._held = np.vstack([self._held, self._resampler.push(samples)])
        while len(self._held) >= self._block:
            block = AudioBlock(
                self._zero_s + self._sent / self._to_hz,
                self.next_sample,
                self._held[: self._block],
                self._to_hz,
            )
            self._held = self._held[self._block :]
            self._sent += self._block
            self.next_sample += self._block
            yield block
