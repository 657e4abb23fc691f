"""Bearing evidence from sounds that have no onsets, such as an alarm or a leak."""

import numpy as np

from audition_core.heads.head import Head
from audition_core.typing import Array
from binaural_frontend.evidence.steering import AZIMUTHS, over_tilts, steering_for
from binaural_frontend.settings import FrontendSettings

_SIZE = 512
_LOW_HZ = 600.0  # Below this, a diffuse field is coherent between the ears too.
_FRAMES = 12  # One verdict every 0.3 s.
_TONE_COHERENCE = 0.93  # Noise reaches this in one bin about once a day.
_BROADBAND_SCORE = 8.0  # In standard deviations of noise.
_MAX_COHERENCE = 0.95


class SteadyEvidence:
    """Finds what stays coherent between the ears, which noise and reverberation do not."""

    def __init__(self, head: Head, settings: FrontendSettings) -> None:
        self._steering = steering_for(head, _SIZE, max(settings.low_hz, _LOW_HZ), settings.high_hz)
        left, right = self._steering.head_spectra
        phase = np.angle(left * right.conj())
        self._phasors = np.hstack([np.cos(phase), np.sin(phase)])
        self._held: list[Array] = []
        self._present = False

    def process(self, ears: Array, centres: Array) -> tuple[Array, Array, Array]:
        """Presence (n,), weight (n,) and evidence (n, azimuths) of the frames at `centres`.

        A verdict comes with the last of its frames, `LAG_FRAMES` after their middle.
        """
        present = np.zeros(len(centres), bool)
        weight = np.zeros(len(centres))
        evidence = np.zeros((len(centres), len(AZIMUTHS)), np.float32)
        for index, frame in enumerate(self._steering.spectra(ears, centres).swapaxes(0, 1)):
            self._held.append(frame)
            if len(self._held) == _FRAMES:
                weight[index], evidence[index] = self._verdict(np.stack(self._held, axis=1))
                self._present = bool(weight[index])
                self._held = []
            present[index] = self._present
        return present, weight, evidence

    def _verdict(self, spectra: Array) -> tuple[float, Array]:
        # Each frame counts alike, so one loud frame cannot pass for coherence.
        cross = spectra[0] * spectra[1].conj()
        coherence = np.mean(cross / (np.abs(cross) + 1e-30), axis=0)
        strength = np.abs(coherence)
        noise = np.sqrt(len(coherence) / (2 * _FRAMES))
        is_tone = np.sum(strength > _TONE_COHERENCE) >= 2
        if not (is_tone or self._match(coherence).max() > _BROADBAND_SCORE * noise):
            return 0.0, np.zeros(len(AZIMUTHS))
        # Hannan and Thomson's weighting, scaled to count like one onset bin at most.
        trust = (1 - _MAX_COHERENCE**2) / (1 - np.minimum(strength, _MAX_COHERENCE) ** 2)
        return float(trust @ strength), over_tilts(self._match(trust * coherence))

    def _match(self, coherence: Array) -> Array:
        parts = np.concatenate([coherence.real, coherence.imag]).astype(np.float32)
        return self._phasors @ parts


LAG_FRAMES = (_FRAMES - 1) / 2
