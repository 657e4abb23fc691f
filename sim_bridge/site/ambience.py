"""All that a site's microphones hear besides the birds, as one loop."""

from functools import reduce

import numpy as np
from scipy import fft

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.files import user_path
from audition_core.geometry import unit_vectors
from audition_core.typing import Array
from sim_bridge.site.layout import RATE_HZ, RIVER_M
from sim_bridge.site.propagation import delays, transfer
from sim_bridge.site.settings import SiteSceneSettings
from sim_bridge.site.voices import recording, rushing

LOOP = 24 * RATE_HZ
_SNR_BAND = slice(1000 * LOOP // RATE_HZ, 12_000 * LOOP // RATE_HZ)
_DIFFUSE_DB = -8.0
_SENSOR_DB = -20.0
_WIND_DB = 10.0
_CHORUS_DISTANCE_M = 60.0
_CHORUS_PLACES = 6


def _power(spectra: Array, band: slice = _SNR_BAND) -> float:
    return float(2 * np.mean(np.sum(np.abs(spectra[:, band]) ** 2, axis=1)) / LOOP**2)


def _excerpt(path: str, rng: np.random.Generator) -> Array:
    """The spectrum of a loop's worth, from anywhere in a recording."""
    sound = recording(user_path(path)) if path else rushing(LOOP, rng)
    start = rng.integers(len(sound))
    return fft.rfft(sound.take(np.arange(start, start + LOOP), mode="wrap").astype(np.float32))


def _together(sources: list[tuple[Array, Array]], microphones_m: Array) -> Array:
    return reduce(np.add, (sound * transfer(at_m, microphones_m, LOOP) for at_m, sound in sources))


def _scaled(level: float, part: Array, over_db: float, band: slice = _SNR_BAND) -> Array:
    return part * np.float32(np.sqrt(level * 10 ** (over_db / 10) / _power(part, band)))


def ambience(
    settings: SiteSceneSettings, arrays_m: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The loop (LOOP, A, M) at microphones (A, M, 3), and each array's noise power for the SNR.

    That power is of the river, the diffuse noise and the sensors. Wind and chorus come on top.
    """
    river = [(place_m, _excerpt(settings.river, rng)) for place_m in RIVER_M]
    around = unit_vectors(rng.uniform(0, 2 * np.pi, _CHORUS_PLACES), 0.1) * _CHORUS_DISTANCE_M
    chorus = [(place_m, _excerpt(settings.chorus, rng)) for place_m in around if settings.chorus]
    loop, powers = np.empty((LOOP, *arrays_m.shape[:2]), np.float32), []
    level = 0.0
    for index, microphones_m in enumerate(arrays_m):
        spectra = _together(river, microphones_m)
        level = level or _power(spectra)
        # Each of the loop's very narrow bins comes from a direction of its own.
        directions = rng.standard_normal((3, spectra.shape[1]))
        leads_m = (microphones_m - microphones_m[0]) @ (directions / np.hypot.reduce(directions))
        spectra += _scaled(
            level, _excerpt("", rng) * delays(leads_m / SPEED_OF_SOUND_M_S, LOOP), _DIFFUSE_DB
        )
        hiss = rng.standard_normal((len(spectra), 2 * spectra.shape[1]), np.float32)
        spectra += _scaled(level, hiss.view(np.complex64), _SENSOR_DB)
        powers.append(_power(spectra))
        if settings.wind:  # Turbulence at each capsule, which the others do not share.
            gusts = np.array([_excerpt(settings.wind, rng) for _ in microphones_m])
            spectra += _scaled(level, gusts, _WIND_DB, slice(None))
        if chorus:
            far = _together(chorus, microphones_m)
            spectra += _scaled(level, far, 0.0)
        loop[:, index] = fft.irfft(spectra).T / np.sqrt(level)
    return loop, np.array(powers) / level
