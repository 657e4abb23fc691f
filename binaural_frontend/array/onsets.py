"""Bearing evidence from onsets for any number of channels, on the same scale as for two ears."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy import special

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import short_time_spectra
from audition_core.geometry import unit_vectors
from audition_core.microphones import Microphones
from audition_core.typing import Array
from binaural_frontend.array.steering import Directions, widest_pair
from binaural_frontend.evidence.onset_gate import OnsetGate
from binaural_frontend.evidence.onsets import CLEAN_SCORE, CONCENTRATION, SIZE, SLICES_PER_FRAME
from binaural_frontend.evidence.steering import AZIMUTHS, stokes
from binaural_frontend.settings import FrontendSettings

_LOADING = 0.05  # Keeps the whitening from magnifying the microphones' noise and mismatch.
_TYPICAL = unit_vectors(np.radians(np.arange(10, 360, 30)), np.radians(20))
_RAISED = np.radians([30, 50, 60, 70])
_MOST_PER_WEIGHT = 2.3
_BY_CHANCE = 1e-5  # About how often noise passes the gate of two ears.


class _Model:
    """The complex angular Gaussian of each bin and direction, after whitening a diffuse field."""

    def __init__(self, microphones: Microphones, low_hz: float, high_hz: float) -> None:
        self.directions, count = Directions(microphones, high_hz), len(microphones)
        high_hz = max(self.directions.high_hz, 2 * low_hz)
        bins = np.arange(np.ceil(low_hz * SIZE / RATE_HZ), high_hz * SIZE // RATE_HZ + 1)
        self.bins, hz = slice(int(bins[0]), int(bins[-1]) + 1), bins * RATE_HZ / SIZE
        diffuse = microphones.diffuse_coherence(hz) + _LOADING * np.eye(count)
        self.whitening, self.pair = _whitening(diffuse), widest_pair(microphones)
        self.pair_whitening = _whitening(diffuse[:, self.pair][:, :, self.pair])

        # Noise that is summed over more channels varies less, so fainter onsets stand out from it.
        modes = np.linalg.eigvalsh(diffuse)
        freedom = np.minimum(*(_participation(each) for each in (1 / modes, 1 - _LOADING / modes)))
        peaks = special.gammainccinv(freedom, _BY_CHANCE) / freedom
        self.ease = np.minimum(peaks / (special.gammainccinv(2, _BY_CHANCE) / 2), 1)

        def steered(vectors: Array) -> Array:
            whitened = microphones.steering(hz, vectors) @ self.whitening.swapaxes(1, 2)
            return whitened / np.linalg.norm(whitened, axis=2, keepdims=True)

        # Noise at a given level turns a vector further in more dimensions. This undoes that.
        odds = CONCENTRATION / (1 - CONCENTRATION) * count / (2 * (count - 1))
        steering = steered(self.directions.vectors.reshape(-1, 3)) * (odds / (1 + odds)) ** 0.5
        steering = np.ascontiguousarray(steering, np.complex64)
        # (bins, 2, 2 M, directions): the real and imaginary parts of a product, as real products.
        parts = np.stack([steering.view(np.float32), (1j * steering).view(np.float32)], axis=1)
        self._steering = np.ascontiguousarray(parts.swapaxes(2, 3))

        clean = [
            self.directions.evidence(self.scores(index, vectors))[0].max(axis=1).mean()
            for index, vectors in enumerate(steered(_TYPICAL))
        ]
        # A wave that is much longer than the array tells little, so it counts as a part of a bin.
        self.worth = np.minimum(np.array(clean) / CLEAN_SCORE, 1).astype(np.float32)
        self.scale = np.minimum(CLEAN_SCORE / np.array(clean), 1).astype(np.float32)

        # So does a sound from overhead, to which all azimuths are much alike.
        raised = steered(unit_vectors(0.2, _RAISED))
        summed = np.sum([self.scale[i] * self.scores(i, each) for i, each in enumerate(raised)], 0)
        peaks = self.directions.evidence(summed)[0].max(axis=1)
        self.raised_worth = np.minimum(peaks / peaks[0], 1)

    def scores(self, index: int, unit: Array) -> Array:
        """The log-likelihood (n, directions), up to scale, of one bin's unit vectors (n, M)."""
        parts = unit.view(np.float32) @ self._steering[index]
        parts *= parts
        return -np.log(1 - parts[0] - parts[1])


_model_for = lru_cache(maxsize=4)(_Model)


class ArrayOnsets:
    """Streams frames of 25 ms."""

    def __init__(self, microphones: Microphones, settings: FrontendSettings) -> None:
        self._model = _model_for(microphones, settings.low_hz, settings.high_hz)
        self._gate = OnsetGate(settings, len(self._model.worth), SLICES_PER_FRAME, self._model.ease)

    def process(self, audio: Array, centres: Array) -> tuple[Array, Array, Array, Array]:
        """Audibility, weight, evidence (n, azimuths) and elevation of the frames at `centres`."""
        model, count = self._model, len(centres)
        spectra = short_time_spectra(audio, self._gate.slice_centres(centres), SIZE)
        spectra = np.ascontiguousarray(spectra[..., model.bins].transpose(2, 0, 1))
        whitened = model.whitening @ spectra  # (bins, M, slices)
        power = np.sum(whitened.real**2 + whitened.imag**2, axis=1).T
        # The gate asks only whether a bin comes from where the background does: a pair tells that.
        pair_power, vectors = stokes(
            (model.pair_whitening @ spectra[:, model.pair]).transpose(1, 2, 0)
        )
        vectors *= (power / (pair_power + 1e-30))[..., None]
        audible, weights = self._gate.process(power, vectors)

        weight = (weights @ model.worth).reshape(count, -1).sum(axis=1)
        evidence, elevation = np.zeros((count, len(AZIMUTHS)), np.float32), np.zeros(count)
        if not len(heard := np.flatnonzero(weight)):
            return audible, weight, evidence, elevation
        bins, slices = np.nonzero(weights.T)
        unit = whitened[bins, :, slices] / np.sqrt(power[slices, bins])[:, None]
        shares = (slices // SLICES_PER_FRAME == heard[:, None]) * (
            weights[slices, bins] * model.scale[bins]
        )
        edges = np.flatnonzero(np.diff(bins, prepend=-1, append=-1)).tolist()
        summed = np.zeros((len(heard), model.directions.vectors[..., 0].size), np.float32)
        for first, end in pairwise(edges):
            summed += shares[:, first:end] @ model.scores(bins[first], unit[first:end])
        evidence[heard], elevation[heard] = model.directions.evidence(summed)
        weight *= np.interp(np.abs(elevation), _RAISED, model.raised_worth)
        most = _MOST_PER_WEIGHT * weight[:, None]
        return audible, weight, np.clip(evidence, -most, most), elevation


def _participation(powers: Array) -> Array:
    """How many equal ones the `powers` (..., M) of independent noises count as."""
    return powers.sum(axis=-1) ** 2 / np.sum(powers**2, axis=-1)


def _whitening(covariances: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(covariances)).astype(np.complex64)
