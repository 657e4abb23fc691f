"""How much of a recording each microphone was left out of."""

import numpy as np

from audition_core.microphones.monitor import left_out
from audition_core.typing import Array


class FaultTally:
    """Counts the frames that each of `channels` has lost."""

    def __init__(self, channels: int) -> None:
        self._frames, self._lost = 0, np.zeros(channels, int)

    def add(self, live: Array, frames: int) -> None:
        """Only the `live` (channels,) ones were used for so many more frames."""
        self._frames += frames
        self._lost[~live] += frames

    @property
    def warnings(self) -> list[str]:
        """One that names the faulty microphones, if there were any."""
        if not self._lost.any():
            return []
        share = self._lost.max() / self._frames
        return [f"{left_out(np.flatnonzero(self._lost))}, for {share:.0%} of the time"]
