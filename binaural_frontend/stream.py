"""Feeds the front end from blocks that may be lost, repeated or start over."""

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio_table import AudioBlock
from audition_core.typing import Array
from binaural_frontend.frontend import CUE_ROW, Frontend
from binaural_frontend.settings import FrontendSettings

_STARTED_OVER = RATE_HZ  # A block from further back than this begins a new stream.


class EarStream:
    """Starts the front end afresh after a gap, whose edge would otherwise sound like an onset."""

    def __init__(self, settings: FrontendSettings, *, auditory_cues: bool = True) -> None:
        self._settings = settings
        self._auditory_cues = auditory_cues
        self._frontend = Frontend(settings, auditory_cues=auditory_cues)
        self._next_sample: int | None = None
        self.gaps = 0

    def process(self, block: AudioBlock) -> Array:
        """The `CUE_ROW`s that `block` completes."""
        if self._next_sample not in (None, block.first_sample):
            if 0 < (self._next_sample or 0) - block.first_sample <= _STARTED_OVER:
                return np.zeros(0, CUE_ROW)
            self._frontend = Frontend(self._settings, auditory_cues=self._auditory_cues)
            self.gaps += 1
        self._next_sample = block.next_sample
        return self._frontend.process(block.samples, block.start_s)
