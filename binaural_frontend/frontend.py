"""The streaming front end: ear signals in, one row of cues for every 25 ms out."""

import numpy as np

from audition_core.heads.files import load_head
from audition_core.typing import Array
from binaural_frontend.cues.gammatone import LOOKAHEAD, MEMORY, filter_bank
from binaural_frontend.cues.interaural import FRAME, binaural_cues
from binaural_frontend.cues.spectrum import BANDS, spectra_db
from binaural_frontend.evidence.onsets import OnsetEvidence
from binaural_frontend.evidence.steady import SteadyEvidence
from binaural_frontend.evidence.steering import AZIMUTHS
from binaural_frontend.framing import Framer
from binaural_frontend.settings import FrontendSettings

CUE_ROW = np.dtype(
    [
        ("time_s", "f8"),  # The middle of the frame.
        ("itd_s", "f4"),
        ("ild_db", "f4"),
        ("ic", "f4"),
        ("level_db", "f4"),  # Relative to full scale.
        ("onset_weight", "f4"),  # About the number of bins behind the evidence.
        ("steady_weight", "f4"),
        ("onset_evidence", "f4", AZIMUTHS.shape),  # Higher is likelier, by `steering.AZIMUTHS`.
        ("steady_evidence", "f4", AZIMUTHS.shape),
        ("spectrum_db", "f4", (BANDS,)),  # Between `spectrum.EDGES_HZ`.
        ("sound", "u1"),  # 0 in silence.
    ]
)


class Frontend:
    """The rows do not depend on how the audio is cut into blocks. They lag it by 16 ms."""

    def __init__(self, settings: FrontendSettings, *, auditory_cues: bool = True) -> None:
        """Without `auditory_cues`, ITD, ILD and IC are left at 0, which halves the work."""
        head = load_head(settings.head)
        self._auditory_cues = auditory_cues
        self._onsets = OnsetEvidence(head, settings)
        self._steady = SteadyEvidence(head, settings)
        self._framer = Framer(settings)

    def process(self, ears: Array, start_s: float) -> Array:
        """The `CUE_ROW`s that `ears` (samples, 2), heard from `start_s` on, complete."""
        batches = [self._rows(*batch) for batch in self._framer.batches(ears, start_s)]
        return batches[0] if len(batches) == 1 else np.concatenate([np.zeros(0, CUE_ROW), *batches])

    def _rows(self, ears: Array, centres: Array, times_s: Array) -> Array:
        rows = np.zeros(len(centres), CUE_ROW)
        rows["time_s"] = times_s
        power = np.mean(ears[:, MEMORY:-LOOKAHEAD].reshape(2, -1, FRAME) ** 2, axis=(0, 2))
        rows["level_db"] = 10 * np.log10(power + 1e-20)
        rows["spectrum_db"] = spectra_db(ears, centres)
        audible, rows["onset_weight"], rows["onset_evidence"] = self._onsets.process(ears, centres)
        steady, rows["steady_weight"], rows["steady_evidence"] = self._steady.process(ears, centres)
        rows["sound"] = audible | steady
        if self._auditory_cues:
            rows["itd_s"], rows["ild_db"], rows["ic"] = binaural_cues(filter_bank(ears)).T
        return rows
