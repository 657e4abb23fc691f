"""Bearing evidence from sounds that have no onsets, such as an alarm or a leak."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import ndimage

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import phasors
from audition_core.heads.head import Head
from audition_core.typing import Array
from binaural_frontend.cues.spectrum import SIZE
from binaural_frontend.evidence.steering import AZIMUTHS, RINGS, over_tilts, steering_for, stokes
from binaural_frontend.settings import FrontendSettings

LOW_HZ = 600.0  # Below this, a diffuse field is coherent between the ears too.
VERDICT_FRAMES = 12  # One verdict every 0.3 s.
LAG_FRAMES = (VERDICT_FRAMES - 1) / 2
_TONE_COHERENCE = 0.93  # Noise reaches this in one bin about once a day.
_BROADBAND_SCORE = 8.0  # In standard deviations of noise.
_MAX_COHERENCE = 0.95
_WAVERS = 0.25  # Of the frames' mean log power. Steady noise gives about half of that.
# In all but so many frames, a tone is this far over the bins beside it.
_FADED_FRAMES, _PROMINENT = 2, 15.0
_BESIDE = np.repeat([0.1, 0.0, 0.1], 5)


def mean_phasor(cross: Array) -> Array:
    """Of cross-spectra (..., frames, bins). One loud frame cannot pass for coherence in it."""
    return np.mean(cross * (1 / (np.abs(cross) + 1e-30)), axis=-2)


def trust_in(spectra: Array, strength: Array, matches: Array, terms: int) -> Array | None:
    """Each bin's weight, up to 1, given its coherence's `strength`; nothing if all is noise.

    `matches` are the directions' sums of `terms` coherences. Unless one is no chance, only tones
    count. They show in the spectrum even while motion through their echoes blurs their coherence.
    They also count alone under a sound that is not steady, such as talk.
    """
    weakest = np.min(spectra.real**2 + spectra.imag**2, axis=0)  # One channel's whine is no sound.
    held = np.sort(weakest, axis=0)[_FADED_FRAMES]
    tones = held > _PROMINENT * ndimage.correlate1d(held, _BESIDE)
    if matches.max() > _BROADBAND_SCORE * np.sqrt(terms / (2 * VERDICT_FRAMES)):
        if tones.any() and np.log(weakest + 1e-30).mean(axis=1).std() > _WAVERS:
            return tones.astype(float)
        # Hannan and Thomson's weighting.
        return (1 - _MAX_COHERENCE**2) / (1 - np.minimum(strength, _MAX_COHERENCE) ** 2)
    tones |= (strength > _TONE_COHERENCE) & (np.sum(strength > _TONE_COHERENCE) >= 2)
    return tones.astype(float) if tones.any() else None


class SteadyEvidence(ABC):
    """Finds what stays coherent between the channels, which noise and reverberation do not."""

    def __init__(self, low_hz: float, high_hz: float) -> None:
        frequencies_hz = np.fft.rfftfreq(SIZE, 1 / RATE_HZ)
        self._bins = slice(*np.searchsorted(frequencies_hz, [low_hz, high_hz + 1e-6]).tolist())
        self._held: list[Array] = []
        self._present = False

    def process(self, spectra: Array) -> tuple[Array, Array, Array]:
        """Presence (n,), weight (n,) and evidence (n, azimuths) of `spectra` (channels, n, bins).

        A verdict comes with the last of its frames, `LAG_FRAMES` after their middle.
        """
        count = spectra.shape[1]
        present, weight = np.zeros(count, bool), np.zeros(count)
        evidence = np.zeros((count, len(AZIMUTHS)), np.float32)
        for index, frame in enumerate(spectra[..., self._bins].swapaxes(0, 1)):
            self._held.append(frame)
            if len(self._held) == VERDICT_FRAMES:
                weight[index], evidence[index] = self._verdict(np.stack(self._held, axis=1))
                self._present = bool(weight[index])
                self._held = []
            present[index] = self._present
        return present, weight, evidence

    @abstractmethod
    def _verdict(self, spectra: Array) -> tuple[float, Array]:
        """The weight and the evidence of `spectra` (channels, frames, bins)."""


class EarSteady(SteadyEvidence):
    """For a head. Phases alone show that there is a sound, as the ears' gains may differ.

    Its direction is scored as an onset's is. For a tone among its echoes, the head's shadow tells
    more than the phase does.
    """

    def __init__(self, head: Head, settings: FrontendSettings) -> None:
        super().__init__(max(settings.low_hz, LOW_HZ), settings.high_hz)
        self._steering = steering_for(head, SIZE, max(settings.low_hz, LOW_HZ), settings.high_hz)
        left, right = head.spectra(RINGS[len(RINGS) // 2], SIZE)[..., self._bins].swapaxes(0, 1)
        self._phasors = phasors(np.angle(right * left.conj()))

    def _verdict(self, spectra: Array) -> tuple[float, Array]:
        coherence = mean_phasor(spectra[0] * spectra[1].conj())
        strength = np.abs(coherence)
        matches = (self._phasors @ coherence).real
        if (trust := trust_in(spectra, strength, matches, len(coherence))) is None:
            return 0.0, np.zeros(len(AZIMUTHS))
        power, vectors = stokes(self._steering.whiten(spectra))
        mean = np.mean(vectors / (power[..., None] + 1e-30), axis=0) * trust[:, None]
        scores = np.tensordot(mean.astype(np.float32), self._steering.head_stokes, 2)
        return float(trust @ strength), over_tilts(scores)
