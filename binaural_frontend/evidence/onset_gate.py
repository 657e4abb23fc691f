"""Picks the bins at the starts of sounds, which reach the ears before their echoes."""

import numpy as np
from scipy import ndimage

from audition_core.audio import RATE_HZ
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME
from binaural_frontend.evidence.noise_floor import NoiseFloor
from binaural_frontend.settings import FrontendSettings

_DECAY_DB_S = 100.0  # Of the recent level: about that of a living room's reverberation.
_MAX_RISE = 30.0
_AUDIBLE_BINS = 3
_BACKGROUND_FRAMES = 8
_BACKGROUND_MARGIN = 5.0


class OnsetGate:
    """A bin passes if it is well above both the noise floor and the recent level.

    Each 25 ms frame is cut into `per_frame` slices. `ease` (bins,) scales the floor's margin.
    """

    def __init__(
        self, settings: FrontendSettings, bins: int, per_frame: int, ease: Array | float = 1.0
    ) -> None:
        self._over_floor = ease * 10 ** (settings.over_floor_db / 10)
        self._over_recent = 10 ** (settings.over_recent_db / 10)
        self._per_frame = per_frame
        self._floor = NoiseFloor(bins)
        self._usual: Array = np.zeros((3, bins), np.float32)
        self._recent: Array = np.zeros((1, bins))

    def slice_centres(self, frame_centres: Array) -> Array:
        """The samples at which the frames' slices are centred."""
        offsets = ((np.arange(self._per_frame) + 0.5) / self._per_frame - 0.5) * FRAME
        return (frame_centres[:, None] + np.rint(offsets).astype(int)).ravel()

    def process(self, power: Array, vectors: Array) -> tuple[Array, Array]:
        """Which frames are audible, and each bin's weight or 0, from `stokes` of (slices, bins)."""
        similarity = self._like_background(np.moveaxis(vectors, -1, 0) / (power + 1e-30))
        power = power.astype(float) + 1e-20
        frame_power = power.reshape(-1, self._per_frame, power.shape[1]).mean(axis=1)
        floor = self._over_floor * self._floor.update(frame_power)
        audible = np.sum(frame_power > floor, axis=1) >= _AUDIBLE_BINS
        recent = self._over_recent * self._recent_level(power)
        background = floor.repeat(self._per_frame, axis=0) * (1 + _BACKGROUND_MARGIN * similarity)
        rise = power / np.maximum(recent, background)
        return audible, (np.sqrt(np.minimum(rise, _MAX_RISE)) * (rise > 1)).astype(np.float32)

    def _like_background(self, unit: Array) -> Array:
        """How far each of `unit` (3, slices, bins) is like its band of late, from 0 to 1.

        A fan's noise fluctuates more than diffuse noise, and its peaks would pass for onsets.
        """
        frames = unit.reshape(3, -1, self._per_frame, unit.shape[-1])
        shares = frames.sum(axis=2).swapaxes(0, 1) / (self._per_frame * _BACKGROUND_FRAMES)
        usual = np.empty(shares.shape, np.float32)
        for index, mean in enumerate(shares):
            usual[index] = self._usual
            self._usual = self._usual * (1 - 1 / _BACKGROUND_FRAMES) + mean
        alike = np.einsum("kfsb,fkb->fsb", frames, usual)
        return np.maximum(alike, 0).reshape(unit.shape[1:])

    def _recent_level(self, power: Array) -> Array:
        """The decaying peak (slices, bins) of what came before each slice, over three bins."""
        slice_s = FRAME / self._per_frame / RATE_HZ
        falls = 10 ** (_DECAY_DB_S / 10 * slice_s * np.arange(len(power) + 1))[:, None]
        peaks = np.maximum.accumulate(np.vstack([self._recent, power]) * falls) / falls
        self._recent = peaks[-1:]
        return ndimage.correlate1d(peaks[:-1], np.full(3, 1 / 3), axis=1)
