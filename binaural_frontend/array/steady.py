"""Bearing evidence from steady sound, by the coherence of an open array's pairs (SRP-PHAT)."""

import numpy as np
from scipy import fft
from scipy.spatial.distance import pdist

from audition_core.audio import RATE_HZ
from audition_core.microphones import Microphones
from audition_core.typing import Array
from binaural_frontend.array.steering import Directions
from binaural_frontend.cues.spectrum import SIZE
from binaural_frontend.evidence.steady import LOW_HZ, SteadyEvidence, mean_phasor, trust_in
from binaural_frontend.evidence.steering import AZIMUTHS
from binaural_frontend.settings import FrontendSettings

_MOST_PAIRS = 15
_APART = 0.4  # In wavelengths. From here on, a diffuse field is hardly coherent.
_LAGS = 16 * SIZE


class ArraySteady(SteadyEvidence):
    """Between close microphones reverberation is coherent too, but their sum and difference not."""

    def __init__(self, microphones: Microphones, settings: FrontendSettings) -> None:
        self._directions = Directions(microphones, settings.high_hz)
        low_hz = max(settings.low_hz, LOW_HZ)
        super().__init__(low_hz, max(self._directions.high_hz, 2 * low_hz))
        spacings_m = pdist(microphones.positions_m)
        ranks = np.linspace(0, len(spacings_m) - 1, min(len(spacings_m), _MOST_PAIRS))
        chosen = np.argsort(spacings_m)[np.rint(ranks).astype(int)]
        self._pairs = np.array(np.triu_indices(len(microphones), 1))[:, chosen]
        hz = fft.rfftfreq(SIZE, 1 / RATE_HZ)[self._bins]
        cycles = spacings_m[chosen, None] * hz / microphones.speed_m_s
        self._apart = cycles > _APART
        first_m, second_m = microphones.positions_m[self._pairs]
        lags_s = (second_m - first_m) @ self._directions.vectors.reshape(-1, 3).T
        lags = np.rint(lags_s * (RATE_HZ * _LAGS / SIZE / microphones.speed_m_s)).astype(int)
        self._lags = lags % _LAGS + _LAGS * np.arange(len(chosen))[:, None]
        # What is left of a diffuse field's coherence adds up over the pairs, so it is allowed for.
        self._diffuse = np.maximum(self._match(np.pi / 4 * np.sinc(2 * cycles) * self._apart), 0)

    def _verdict(self, spectra: Array) -> tuple[float, Array]:
        first, second = spectra[self._pairs]
        coherence, pairs = mean_phasor(first * second.conj()), self._apart.sum(axis=0)
        close, magnitudes = pairs == 0, np.abs(coherence)
        strength = np.sum(magnitudes * self._apart, axis=0) / np.maximum(pairs, 1)
        first, second = first[..., close], second[..., close]
        strength[close] = np.abs(mean_phasor((first + second) * (first - second).conj())).max(
            axis=0
        )
        matches = self._match(coherence * self._apart) - self._diffuse
        if (trust := trust_in(spectra, strength, matches, int(pairs.sum()))) is None:
            return 0.0, np.zeros(len(AZIMUTHS))
        scores = self._match(coherence * (trust * strength / (magnitudes.sum(axis=0) + 1e-9)))
        return float(trust @ strength), self._directions.evidence(scores[None])[0][0]

    def _match(self, coherence: Array) -> Array:
        """Each direction's sum over the pairs' cross-correlations."""
        spectra = np.zeros((len(coherence), SIZE // 2 + 1), np.complex64)
        spectra[:, self._bins] = coherence
        return fft.irfft(spectra, _LAGS).take(self._lags).sum(axis=0) * (_LAGS / 2)
