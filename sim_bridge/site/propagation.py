"""Sound over flat ground: the direct path, and one reflection."""

import numpy as np
from scipy import fft

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.audio.spectra import phasors
from audition_core.typing import Array
from sim_bridge.site.layout import RATE_HZ

GROUND_REFLECTION = 0.5


def delays(delays_s: Array, size: int) -> Array:
    """The spectra (M, size // 2 + 1) of delays (M,), or of one for each bin."""
    turns = np.reshape(delays_s, (len(delays_s), -1)) * fft.rfftfreq(size, 1 / RATE_HZ)
    return phasors(np.float32(-2 * np.pi) * (turns - np.rint(turns)).astype(np.float32))


def transfer(source_m: Array, microphones_m: Array, size: int) -> Array:
    """From 1 m off a source (3,) to microphones (M, 3), as spectra (M, size // 2 + 1)."""
    total = np.zeros((len(microphones_m), size // 2 + 1), np.complex64)
    for place_m, gain in (source_m, 1.0), (source_m * [1, 1, -1], GROUND_REFLECTION):
        distances_m = np.linalg.norm(microphones_m - place_m, axis=1)
        gains = (gain / distances_m).astype(np.float32)[:, None]
        total += gains * delays(distances_m / SPEED_OF_SOUND_M_S, size)
    return total


def heard(sound: Array, source_m: Array, microphones_m: Array) -> Array:
    """A sound (n,) at the microphones, as (more than n, M)."""
    longest_m = np.linalg.norm(microphones_m - source_m * [1, 1, -1], axis=1).max()
    size = fft.next_fast_len(
        len(sound) + round(longest_m / SPEED_OF_SOUND_M_S * RATE_HZ) + 64, True
    )
    return fft.irfft(fft.rfft(sound, size) * transfer(source_m, microphones_m, size), size).T
