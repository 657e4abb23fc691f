"""The early reflections at a pose, each through the head from its own direction."""

from functools import lru_cache

import numpy as np
from scipy import fft

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.geometry import unit_vectors
from audition_core.heads.head import TAPS, delay_filter
from audition_core.typing import Array
from sim_bridge.acoustics.home.microphones import Microphones, channels
from sim_bridge.acoustics.room import Room

_AZIMUTHS = 72
_ELEVATIONS = 37
_FRACTIONS = 8  # Of a sample, in a reflection's delay.
_BATCH = 200  # Reflections whose taps and places stay in the processor's cache.


@lru_cache(maxsize=2)
def _response_table(head: Microphones) -> Array:
    """Responses on a 5 degree grid, as rows (elevation, azimuth, fraction) of (TAPS, pairs, 2)."""
    azimuths = np.arange(_AZIMUTHS) * (2 * np.pi / _AZIMUTHS)
    elevations = np.linspace(-np.pi / 2, np.pi / 2, _ELEVATIONS)[:, None]
    spectra = head.spectra(unit_vectors(azimuths, elevations).reshape(-1, 3), 2 * TAPS)
    fractions = delay_filter(np.arange(_FRACTIONS) / (_FRACTIONS * RATE_HZ), 2 * TAPS)
    responses = fft.irfft(spectra[:, None] * fractions[:, None])[..., :TAPS]
    rows = np.pad(responses.swapaxes(-1, -2), [(0, 0)] * 3 + [(0, channels(head) % 2)])
    return np.ascontiguousarray(rows, np.float32).reshape(-1, rows[0, 0].size)


class EarlyReflections:
    """The image sources of one source, for a listener whose ears are at `ear_height_m`."""

    def __init__(self, room: Room, head: Microphones, source_m: Array, ear_height_m: float) -> None:
        positions, gains = room.images(source_m)
        self._offsets = (positions - [0, 0, ear_height_m]).T.astype(np.float32)
        self._gains = gains.astype(np.float32)
        self._room = room
        self._table, self._channels = _response_table(head), channels(head)
        self.length = int(room.early_s * RATE_HZ) + 1 + TAPS

    def response(self, pose: Array) -> Array:
        """The response (channels, length) at `pose`, without the direct sound."""
        x, y = self._offsets[:2] - pose[:2, None].astype(np.float32)
        z = self._offsets[2]
        distance = np.sqrt(x * x + y * y + z * z)
        share = self._room.early_share(distance / SPEED_OF_SOUND_M_S)
        early = share > 0
        x, y, z, distance = x[early], y[early], z[early], distance[early]
        gains = self._gains[early] * np.sqrt(share[early]) / distance

        azimuth = np.rint((np.arctan2(y, x) - pose[2]) * (_AZIMUTHS / (2 * np.pi))).astype(int)
        elevation = np.rint(np.arctan2(np.hypot(x, y), -z) * ((_ELEVATIONS - 1) / np.pi)).astype(
            int
        )
        fine_delay = np.rint(distance * (_FRACTIONS * RATE_HZ / SPEED_OF_SOUND_M_S)).astype(int)
        delay, fraction = np.divmod(fine_delay, _FRACTIONS)
        rows = (elevation * _AZIMUTHS + azimuth % _AZIMUTHS) * _FRACTIONS + fraction

        pairs = (self._channels + 1) // 2  # Two channels in one number: half the scattering.
        summed = np.zeros(self.length * pairs, complex)
        for first in range(0, len(rows), _BATCH):
            batch = slice(first, first + _BATCH)
            taps = self._table.take(rows[batch], axis=0) * gains[batch, None]
            places = delay[batch, None] * pairs + np.arange(TAPS * pairs)
            np.add.at(summed, places.ravel(), taps.astype(float).view(complex).ravel())
        return summed.view(float).reshape(self.length, -1).T[: self._channels].astype(np.float32)
