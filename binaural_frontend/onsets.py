"""Bearing evidence from the starts of sounds, which reach the ears before their echoes."""

import numpy as np
from scipy import ndimage

from audition_core.acoustics import RATE_HZ
from audition_core.arrays import Array
from audition_core.head import Head
from binaural_frontend.cues import FRAME
from binaural_frontend.noise_floor import NoiseFloor
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.steering import AZIMUTHS, over_tilts, steering_for, stokes

# 8 ms: a longer window takes in the floor's reflection along with the direct sound.
_SIZE = 128
_HOP = 50
_PER_FRAME = FRAME // _HOP
_DECAY_DB_S = 100.0  # Of the recent level: about that of a living room's reverberation.
_CONCENTRATION = 0.9  # Of the heavy-tailed likelihood; 1 would trust the head model fully.
_MAX_RISE = 30.0
_AUDIBLE_BINS = 3
_TINY = 1e-20


class OnsetEvidence:
    """Scores every bin that rises well above both the noise floor and the recent level."""

    def __init__(self, head: Head, settings: FrontendSettings) -> None:
        self._steering = steering_for(head, _SIZE, settings.low_hz, settings.high_hz)
        self._over_floor = 10 ** (settings.over_floor_db / 10)
        self._over_recent = 10 ** (settings.over_recent_db / 10)
        bins = len(self._steering.frequencies_hz)
        self._floor = NoiseFloor(bins)
        self._recent_db = np.full((1, bins), -np.inf)

    def process(self, ears: Array, centres: Array) -> tuple[Array, Array, Array]:
        """Audibility (n,), weight (n,) and evidence (n, azimuths) of the frames at `centres`."""
        offsets = (np.arange(_PER_FRAME) + 0.5) * _HOP - FRAME / 2
        spectra = self._steering.spectra(ears, (centres[:, None] + offsets).astype(int).ravel())
        power, vectors = stokes(self._steering.whiten(spectra))
        power = power.astype(float) + _TINY
        frame_power = power.reshape(len(centres), _PER_FRAME, -1).mean(axis=1)
        floor = self._over_floor * self._floor.update(frame_power)
        audible = np.sum(frame_power > floor, axis=1) >= _AUDIBLE_BINS

        recent = self._over_recent * self._recent_level(power)
        rise = power / np.maximum(recent, floor.repeat(_PER_FRAME, axis=0))
        weight = np.zeros(len(centres))
        evidence = np.zeros((len(centres), len(AZIMUTHS)), np.float32)
        slices, bins = np.nonzero(rise > 1)
        for frame in np.unique(slices // _PER_FRAME):
            mine = slices // _PER_FRAME == frame
            onsets = slices[mine], bins[mine]
            unit = (vectors[onsets] / power[onsets][:, None]).astype(np.float32)
            weights = np.sqrt(np.minimum(rise[onsets], _MAX_RISE)).astype(np.float32)
            weight[frame] = weights.sum()
            evidence[frame] = over_tilts(weights @ self._scores(unit, bins[mine]))
        return audible, weight, evidence

    def _scores(self, unit: Array, bins: Array) -> Array:
        """The complex angular Gaussian's log-likelihood (n, directions), up to scale."""
        cosine = np.einsum("nk,nkd->nd", unit, self._steering.head_stokes[bins])
        return -np.log(1 - _CONCENTRATION / 2 * (1 + cosine))

    def _recent_level(self, power: Array) -> Array:
        """The decaying peak (slices, bins) of what came before each slice, over three bins."""
        level_db = np.vstack([self._recent_db, 10 * np.log10(power)])
        fall_db = _DECAY_DB_S * _HOP / RATE_HZ * np.arange(len(level_db))[:, None]
        peak_db = np.maximum.accumulate(level_db + fall_db) - fall_db
        self._recent_db = peak_db[-1:]
        return ndimage.correlate1d(10 ** (peak_db[:-1] / 10), np.full(3, 1 / 3), axis=1)
