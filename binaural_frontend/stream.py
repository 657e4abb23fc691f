"""Feeds the front end from blocks that may be lost, repeated or start over."""

import numpy as np

from audition_core.audio_table import AudioBlock, Continuity
from audition_core.microphones.bearings import Bearings
from audition_core.typing import Array
from binaural_frontend.array.faults import FaultTally
from binaural_frontend.frontend import CUE_ROW, Frontend
from binaural_frontend.inputs.bearing_cues import bearing_cues
from binaural_frontend.settings import FrontendSettings

Heard = AudioBlock | Bearings
"""A block of audio, or the bearings that another program has made of it."""


class EarStream:
    """Starts the front end afresh after a gap, whose edge would otherwise sound like an onset."""

    def __init__(self, settings: FrontendSettings, *, auditory_cues: bool = True) -> None:
        self._settings = settings
        self._auditory_cues = auditory_cues
        self.faults = FaultTally(len(settings.columns()))
        self._frontend = self._new_frontend()
        self._continuity = Continuity()

    @property
    def gaps(self) -> int:
        """How often audio was lost or started over."""
        return self._continuity.gaps

    @property
    def left_out(self) -> Array:
        """The indices of the microphones that are faulty now."""
        return self._frontend.left_out

    @property
    def deaf(self) -> bool:
        """Whether too few microphones are left to give a direction."""
        return len(self._settings.columns()) - len(self.left_out) < 2

    def process(self, block: Heard) -> Array:
        """The `CUE_ROW`s that `block` completes."""
        if isinstance(block, Bearings):
            return bearing_cues(block, self._settings)
        gaps = self.gaps
        if not self._continuity.admits(block):
            return np.zeros(0, CUE_ROW)
        if self.gaps > gaps:
            self._frontend = self._new_frontend()
        return self._frontend.process(block.samples, block.start_s)

    def _new_frontend(self) -> Frontend:
        return Frontend(self._settings, auditory_cues=self._auditory_cues, faults=self.faults)
