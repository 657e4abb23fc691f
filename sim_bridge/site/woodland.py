"""Sound through a wood: the ground, the trunks, moving air, and the bodies of the instruments.

Each trunk is an upright cylinder that scatters once, in all directions. Together they make the
echoes. Wind changes each path's time, and turbulence tilts the wave that reaches a station.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.geometry import azimuth_and_elevation, unit_vectors
from audition_core.typing import Array
from sim_bridge.site.layout import RATE_HZ
from sim_bridge.site.propagation import GROUND_REFLECTION
from sim_bridge.site.settings import SiteSceneSettings

_BEYOND_M = 60.0  # How far the wood reaches beyond the stations.
_TRUNK_RADII_M = (0.05, 0.3)
_CLEARING_M = 1.0
_LOSS_DB_M = 0.08  # In leaves and air.
_AIR_DB_M = 0.1  # More, at 10 kHz; it goes with the square of the frequency.
_ECHO_S = 0.4
_TILT_DEG, _TILT_AT_M = 0.4, 10.0  # For each m/s of wind; it grows with the root of the way.
_JITTER = 0.3  # Of the wind, by which it differs along each station's path.
_HARMONICS = np.arange(1, 5)
_SHADOW, _BUILD_M = 0.3, 5e-4
_OVERSAMPLING = 4


@dataclass(frozen=True)
class _Paths:
    """To one station: lengths (P,), gains (P,), and the directions (P, 3) that they come from."""

    lengths_m: Array
    gains: Array
    directions: Array


class Woodland:
    """For stations with microphones at `stations_m` (A, M, 3)."""

    def __init__(
        self,
        settings: SiteSceneSettings,
        stations_m: Array,
        rng: np.random.Generator,
        speed_m_s: float = SPEED_OF_SOUND_M_S,
    ) -> None:
        self._settings, self._speed_m_s = settings, speed_m_s
        self._centres_m = stations_m.mean(axis=1)
        housed = settings.housing_error_deg > 0 and stations_m.shape[1] > 1
        self._offsets_m = stations_m - self._centres_m[:, None]
        self._offsets_m += housed * _BUILD_M * rng.standard_normal(stations_m.shape)
        self._shadow = housed * _SHADOW
        # A housing bends each azimuth by a smooth function of it, whose RMS is the setting.
        bends = rng.standard_normal((len(stations_m), len(_HARMONICS), 2)) @ [1, 1j] / _HARMONICS
        sizes = np.linalg.norm(bends, axis=1, keepdims=True) / np.sqrt(2)
        self._bends = np.radians(settings.housing_error_deg) * bends / sizes
        half_m = np.abs(self._centres_m[:, :2]).max() + _BEYOND_M
        trunks_m = rng.uniform(-half_m, half_m, (round(settings.trees_ha * half_m**2 / 2500), 2))
        gaps_m = np.linalg.norm(trunks_m[:, None] - self._centres_m[:, :2], axis=2)
        self._trunks_m = trunks_m[gaps_m.min(axis=1) > _CLEARING_M]
        radii_m = rng.uniform(*_TRUNK_RADII_M, len(self._trunks_m))
        self._scattering = np.sqrt(radii_m / 2) * rng.choice([-1, 1], len(radii_m))
        self._seed = int(rng.integers(2**31))

    def heard(self, sound: Array, source_m: Array, time_s: float) -> Array:
        """A sound (n,) that is sung then, as (more than n, A, M)."""
        rng = np.random.default_rng([self._seed, round(1000 * time_s)])
        wind_m_s = self._settings.wind_m_s * rng.standard_normal(3) * [0.7, 0.7, 0]
        distances_m = np.linalg.norm(self._centres_m - source_m, axis=1)
        taps = round((distances_m.max() / self._speed_m_s + _ECHO_S) * RATE_HZ)
        size = fft.next_fast_len(len(sound) + taps, True)
        spectrum, hz = fft.rfft(sound, size), fft.rfftfreq(size, 1 / RATE_HZ)
        parts = []
        for station, distance_m in enumerate(distances_m):
            along_m_s = wind_m_s @ (self._centres_m[station] - source_m) / distance_m
            along_m_s += _JITTER * self._settings.wind_m_s * rng.standard_normal()
            tilt_deg = _TILT_DEG * self._settings.wind_m_s * np.sqrt(distance_m / _TILT_AT_M)
            paths = self._paths(source_m, self._centres_m[station])
            paths = self._bent(paths, station, np.radians(tilt_deg) * rng.standard_normal())
            responses = self._responses(paths, station, self._speed_m_s + along_m_s, taps)
            air = (10 ** (-_AIR_DB_M * distance_m * (hz / 1e4) ** 2 / 20)).astype(np.float32)
            parts.append(fft.irfft(fft.rfft(responses, size) * (spectrum * air), size))
        return np.transpose(parts, (2, 0, 1))

    def _paths(self, source_m: Array, centre_m: Array) -> _Paths:
        """The straight one and one by each trunk, each also by way of the ground."""
        corners_m = np.vstack([source_m[:2], self._trunks_m])
        first_m = np.linalg.norm(corners_m - source_m[:2], axis=1)
        towards_m = corners_m - centre_m[:2]
        second_m = np.linalg.norm(towards_m, axis=1).clip(1e-3)
        flat_m = first_m + second_m
        shares = self._scattering * np.sqrt(flat_m / (first_m.clip(_CLEARING_M) * second_m))[1:]
        rises_m = np.array([[source_m[2]], [-source_m[2]]]) - centre_m[2]
        lengths_m = np.hypot(flat_m, rises_m)
        gains = np.outer([1, GROUND_REFLECTION], np.r_[1, shares]) / lengths_m
        gains *= 10 ** (-_LOSS_DB_M * lengths_m / 20)
        azimuths = np.tile(np.arctan2(towards_m[:, 1], towards_m[:, 0]), 2)
        directions = unit_vectors(azimuths, np.arctan2(rises_m, flat_m).ravel())
        return _Paths(lengths_m.ravel(), gains.ravel(), directions)

    def _bent(self, paths: _Paths, station: int, tilt: float) -> _Paths:
        azimuths, elevations = azimuth_and_elevation(paths.directions)
        bends = (np.exp(1j * azimuths[:, None] * _HARMONICS) @ self._bends[station]).real
        return _Paths(
            paths.lengths_m, paths.gains, unit_vectors(azimuths + bends + tilt, elevations)
        )

    def _responses(self, paths: _Paths, station: int, speed_m_s: float, taps: int) -> Array:
        """(M, taps). The body shades the microphones that face away."""
        offsets_m = self._offsets_m[station]
        leads_m = offsets_m @ paths.directions.T
        gains = paths.gains * (1 + self._shadow * leads_m / (np.abs(offsets_m).max() + 1e-9))
        count = _OVERSAMPLING * fft.next_fast_len(taps, True)
        at = ((paths.lengths_m - leads_m) / speed_m_s * RATE_HZ * _OVERSAMPLING).clip(0)
        gains *= at < _OVERSAMPLING * (taps - 1)
        below, over = np.divmod(at % (count - 1), 1)
        below = (below + count * np.arange(len(at))[:, None]).astype(int).ravel()
        fine = np.bincount(below, (gains * (1 - over)).ravel(), count * len(at))
        fine += np.bincount(below + 1, (gains * over).ravel(), count * len(at))
        spectra = fft.rfft(fine.reshape(len(at), count).astype(np.float32))
        return fft.irfft(spectra, count // _OVERSAMPLING)[:, :taps]
