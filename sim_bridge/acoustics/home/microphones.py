"""What listens: a head, or any number of microphones with nothing between them."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial.distance import pdist, squareform

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.errors import InputError
from audition_core.heads.head import CENTRE_TAP, Head, delay_filter, sphere_delays_s
from audition_core.typing import Array

_COUNT = (2, 16)
_FARTHEST_M = 0.3


@dataclass(frozen=True, eq=False)
class OpenArray:
    """Omnidirectional microphones at `positions_m` (n, 3), in the head's frame."""

    positions_m: Array

    def __post_init__(self) -> None:
        shape = np.shape(self.positions_m)
        fits = shape[1:] == (3,) and _COUNT[0] <= shape[0] <= _COUNT[1]
        if not (fits and (np.linalg.norm(self.positions_m, axis=1) <= _FARTHEST_M).all()):
            raise InputError(
                f"the simulator takes x, y and z of {_COUNT[0]} to {_COUNT[1]} microphones, "
                f"within {_FARTHEST_M} m of their middle"
            )

    def spectra(self, directions: Array, size: int) -> Array:
        """Transfer functions (m, n, size // 2 + 1) for unit `directions` (m, 3), as a head's."""
        return delay_filter(arrivals_s(self, directions) + CENTRE_TAP / RATE_HZ, size) * _fade(size)

    def diffuse_covariance(self, size: int) -> Array:
        """Their covariance (size // 2 + 1, n, n) in a diffuse field of unit power."""
        apart_s = squareform(pdist(self.positions_m)) / SPEED_OF_SOUND_M_S
        cycles = fft.rfftfreq(size, 1 / RATE_HZ)[:, None, None] * apart_s
        return np.sinc(2 * cycles) * _fade(size)[:, None, None] ** 2


def _fade(size: int) -> Array:
    """A converter's filter fades out the top of the band, which keeps the responses short."""
    return np.sin(np.pi / 2 * np.minimum(8 - 16 * fft.rfftfreq(size), 1)) ** 2


Microphones = Head | OpenArray


def arrivals_s(microphones: Microphones, directions: Array) -> Array:
    """When a wave from `directions` (..., 3) reaches each one (..., n), after their middle."""
    if isinstance(microphones, Head):
        return sphere_delays_s(directions, microphones.radius_m)
    return directions @ microphones.positions_m.T / -SPEED_OF_SOUND_M_S


def channels(microphones: Microphones) -> int:
    """How many there are."""
    return 2 if isinstance(microphones, Head) else len(microphones.positions_m)
