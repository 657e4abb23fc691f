"""A listener for live audio, which may have gaps, come twice, or change its rate."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from array_triangulation.listener import Listener, Step
from array_triangulation.settings import ListenerSettings
from audition_core.audio_table import AudioBlock, Continuity
from audition_core.microphones import Microphones
from audition_core.typing import Array


class ArrayStream:
    """Steps are timed by the stamps of the blocks."""

    def __init__(self, microphones: Microphones, settings: ListenerSettings) -> None:
        self._microphones, self._settings, self._ids = microphones, settings, count()
        self.listener: Listener | None = None
        self.continuity = Continuity()
        self._rate_hz = self._samples = 0

    def push(self, block: AudioBlock) -> Iterator[Step]:
        """The steps that `block` completes."""
        if not self.continuity.admits(block):
            return
        if not self.listener or block.rate_hz != self._rate_hz:
            self.listener = Listener(self._microphones, block.rate_hz, self._settings, self._ids)
            self._rate_hz, self._samples = block.rate_hz, 0
        zero_s = block.start_s - self._samples / block.rate_hz
        self._samples += len(block.samples)
        for step in self.listener.push(block.samples):
            step.rows["time_s"] += zero_s
            yield replace(step, time_s=step.time_s + zero_s)


def separated_table(sounds: dict[int, Array], rate_hz: int) -> Array:
    """A row for each track: its `id`, the `rate_hz`, and 100 ms of `samples`."""
    dtype = [("id", "i4"), ("rate_hz", "u4"), ("samples", "f4", (rate_hz // 10,))]
    return np.array([(track, rate_hz, sound) for track, sound in sounds.items()], dtype)
