"""The streaming front end: the microphones' signals in, one row of cues for every 25 ms out."""

from collections.abc import Iterator

import numpy as np

from audition_core.audio.spectra import short_time_spectra
from audition_core.heads.files import load_head
from audition_core.typing import Array
from binaural_frontend.array.faults import FaultTally
from binaural_frontend.array.open_array import OpenArray
from binaural_frontend.cues.gammatone import LOOKAHEAD, MEMORY, filter_bank
from binaural_frontend.cues.interaural import FRAME, binaural_cues
from binaural_frontend.cues.spectrum import BANDS, SIZE, band_levels_db
from binaural_frontend.evidence.aperture import APERTURE_COLUMNS
from binaural_frontend.evidence.onsets import OnsetEvidence
from binaural_frontend.evidence.steady import EarSteady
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
        ("elevation", "f4"),  # Of the onsets' likeliest direction, if the aperture tells it.
        *APERTURE_COLUMNS,  # All 0 for a head.
    ]
)


class Frontend:
    """The rows do not depend on how the audio is cut into blocks. They lag it by 16 ms."""

    def __init__(
        self,
        settings: FrontendSettings,
        *,
        auditory_cues: bool = True,
        faults: FaultTally | None = None,
    ) -> None:
        """Without `auditory_cues`, ITD, ILD and IC are left at 0, which halves the work.

        The microphones that it leaves out are counted in `faults`.
        """
        self._auditory_cues, self._faults = auditory_cues, faults
        self._framer = Framer(settings)
        microphones = settings.microphones()
        self._listener = OpenArray(microphones, settings) if microphones else _Ears(settings)

    @property
    def left_out(self) -> Array:
        """The indices of the microphones that are faulty now."""
        return np.flatnonzero(~self._listener.live)

    def process(self, ears: Array, start_s: float) -> Array:
        """The `CUE_ROW`s that `ears` (samples, channels), heard from `start_s` on, complete."""
        batches = [
            self._rows(part, centres[: len(times_s[run])], times_s[run])
            for audio, centres, times_s in self._framer.batches(ears, start_s)
            for run, part in self._listener.runs(audio)
        ]
        return batches[0] if len(batches) == 1 else np.concatenate([np.zeros(0, CUE_ROW), *batches])

    def _rows(self, audio: Array, centres: Array, times_s: Array) -> Array:
        rows = np.zeros(len(centres), CUE_ROW)
        rows["time_s"] = times_s
        if self._faults:
            self._faults.add(self._listener.live, len(rows))
        frames = audio[:, MEMORY:-LOOKAHEAD].reshape(len(audio), -1, FRAME)
        rows["level_db"] = 10 * np.log10(np.mean(frames**2, axis=(0, 2)) + 1e-20)
        spectra = short_time_spectra(audio, centres, SIZE)
        rows["spectrum_db"] = band_levels_db(spectra)
        self._listener.add_evidence(rows, audio, centres, spectra)
        if self._auditory_cues:
            bands = filter_bank(audio[self._listener.pair])
            rows["itd_s"], rows["ild_db"], rows["ic"] = binaural_cues(bands).T
        return rows


class _Ears:
    """A head, with the members of an `OpenArray`."""

    def __init__(self, settings: FrontendSettings) -> None:
        head = load_head(settings.head)
        self._onsets, self._steady = OnsetEvidence(head, settings), EarSteady(head, settings)
        self.live, self.pair = np.ones(2, bool), [0, 1]

    def runs(self, ears: Array) -> Iterator[tuple[slice, Array]]:
        yield slice(None), ears

    def add_evidence(self, rows: Array, ears: Array, centres: Array, spectra: Array) -> None:
        audible, rows["onset_weight"], rows["onset_evidence"] = self._onsets.process(ears, centres)
        steady, rows["steady_weight"], rows["steady_evidence"] = self._steady.process(spectra)
        rows["sound"] = audible | steady
