"""Heads made from nothing but the microphones' spacing, for a first try on a new robot."""

import numpy as np
from scipy import fft, special

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.geometry import unit_vectors
from audition_core.heads.head import CENTRE_TAP, TAPS, Head
from audition_core.typing import Array

SPACING_M = (0.04, 0.3)
_SIZE = 512
_RING = unit_vectors(np.radians(np.arange(0.0, 360.0, 3.0)))
_WAVE_NUMBERS = 2 * np.pi * fft.rfftfreq(_SIZE, 1 / RATE_HZ) / SPEED_OF_SOUND_M_S
_FACING = _RING[:, 1:2] * np.array([1, -1])  # The cosine between each direction and each ear.


def bare_pair(spacing_m: float) -> Head:
    """Two microphones with nothing between them."""
    return _head(np.exp(0.5j * spacing_m * _FACING[..., None] * _WAVE_NUMBERS), 0.45 * spacing_m)


def rigid_sphere(diameter_m: float) -> Head:
    """Microphones on opposite sides of a ball, by Rayleigh's series for a plane wave."""
    ka = np.maximum(_WAVE_NUMBERS * diameter_m / 2, 1e-2)
    order = np.arange(int(ka[-1]) + 15)[:, None]
    slope = special.spherical_jn(order, ka, True) - 1j * special.spherical_yn(order, ka, True)
    modes = (2 * order + 1) * 1j ** (order - 1) / (ka**2 * slope)
    return _head(special.eval_legendre(order[:, 0], _FACING[..., None]) @ modes, diameter_m / 2)


def _head(spectra: Array, radius_m: float) -> Head:
    # Fading out the top of the band keeps the responses short.
    fade = np.sin(np.pi / 2 * np.clip((1 - _WAVE_NUMBERS / _WAVE_NUMBERS[-1]) * 8, 0, 1)) ** 2
    responses = np.roll(fft.irfft(spectra * fade), CENTRE_TAP, axis=-1)[..., :TAPS]
    responses /= np.sqrt(np.mean(np.sum(responses**2, axis=-1)))
    return Head(_RING, responses.astype(np.float32), radius_m)
