"""Bearing evidence from sounds that have no onsets, such as an alarm or a leak."""

from abc import ABC, abstractmethod

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import short_time_spectra
from audition_core.heads.head import Head
from audition_core.typing import Array
from binaural_frontend.evidence.steering import AZIMUTHS, over_tilts, steering_for
from binaural_frontend.settings import FrontendSettings

SIZE = 512
LOW_HZ = 600.0  # Below this, a diffuse field is coherent between the ears too.
_FRAMES = 12  # One verdict every 0.3 s.
LAG_FRAMES = (_FRAMES - 1) / 2
_TONE_COHERENCE = 0.93  # Noise reaches this in one bin about once a day.
_BROADBAND_SCORE = 8.0  # In standard deviations of noise.
_MAX_COHERENCE = 0.95


def mean_phasor(cross: Array) -> Array:
    """Of cross-spectra (..., frames, bins). One loud frame cannot pass for coherence in it."""
    return np.mean(cross / (np.abs(cross) + 1e-30), axis=-2)


def stands_out(strength: Array, matches: Array, terms: int) -> bool:
    """Whether there is a tone, or a direction whose sum of `terms` coherences is no chance."""
    is_tone = np.sum(strength > _TONE_COHERENCE) >= 2
    return bool(is_tone or matches.max() > _BROADBAND_SCORE * np.sqrt(terms / (2 * _FRAMES)))


def trust_in(strength: Array) -> Array:
    """Hannan and Thomson's weighting, scaled to count like one onset bin at most."""
    return (1 - _MAX_COHERENCE**2) / (1 - np.minimum(strength, _MAX_COHERENCE) ** 2)


class SteadyEvidence(ABC):
    """Finds what stays coherent between the channels, which noise and reverberation do not."""

    def __init__(self, low_hz: float, high_hz: float) -> None:
        frequencies_hz = np.fft.rfftfreq(SIZE, 1 / RATE_HZ)
        self._bins = (frequencies_hz >= low_hz) & (frequencies_hz <= high_hz)
        self._held: list[Array] = []
        self._present = False

    def process(self, audio: Array, centres: Array) -> tuple[Array, Array, Array]:
        """Presence (n,), weight (n,) and evidence (n, azimuths) of the frames at `centres`.

        A verdict comes with the last of its frames, `LAG_FRAMES` after their middle.
        """
        present = np.zeros(len(centres), bool)
        weight = np.zeros(len(centres))
        evidence = np.zeros((len(centres), len(AZIMUTHS)), np.float32)
        spectra = short_time_spectra(audio, centres, SIZE)[..., self._bins]
        for index, frame in enumerate(spectra.swapaxes(0, 1)):
            self._held.append(frame)
            if len(self._held) == _FRAMES:
                weight[index], evidence[index] = self._verdict(np.stack(self._held, axis=1))
                self._present = bool(weight[index])
                self._held = []
            present[index] = self._present
        return present, weight, evidence

    @abstractmethod
    def _verdict(self, spectra: Array) -> tuple[float, Array]:
        """The weight and the evidence of `spectra` (channels, frames, bins)."""


class EarSteady(SteadyEvidence):
    """For a head."""

    def __init__(self, head: Head, settings: FrontendSettings) -> None:
        band_hz = max(settings.low_hz, LOW_HZ), settings.high_hz
        super().__init__(*band_hz)
        left, right = steering_for(head, SIZE, *band_hz).head_spectra
        phase = np.angle(left * right.conj())
        self._phasors = np.hstack([np.cos(phase), np.sin(phase)])

    def _verdict(self, spectra: Array) -> tuple[float, Array]:
        coherence = mean_phasor(spectra[0] * spectra[1].conj())
        strength = np.abs(coherence)
        if not stands_out(strength, self._match(coherence), len(coherence)):
            return 0.0, np.zeros(len(AZIMUTHS))
        trust = trust_in(strength)
        return float(trust @ strength), over_tilts(self._match(trust * coherence))

    def _match(self, coherence: Array) -> Array:
        parts = np.concatenate([coherence.real, coherence.imag]).astype(np.float32)
        return self._phasors @ parts
