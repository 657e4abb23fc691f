"""Each frame's level by band, which tells how loud a source is and what it sounds like."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import hann
from audition_core.typing import Array

_SIZE = 512
# The lowest bands are single bins, so that they show a voice's pitch.
_FIRST_BINS = np.unique(np.rint(np.geomspace(2, 250, 70)).astype(int))
EDGES_HZ = (_FIRST_BINS - 0.5) * RATE_HZ / _SIZE
BANDS = len(EDGES_HZ) - 1
_WINDOW = hann(_SIZE) * np.float32(np.sqrt(16 / 3) / _SIZE)


def spectra_db(audio: Array, centres: Array) -> Array:
    """The levels (frames, BANDS) of `audio` (channels, samples) round `centres`, in dBFS."""
    frames = sliding_window_view(audio, _SIZE, axis=1)[:, centres - _SIZE // 2]
    power = np.mean(np.abs(fft.rfft(frames * _WINDOW)) ** 2, axis=0)
    return 10 * np.log10(np.add.reduceat(power, _FIRST_BINS, axis=1)[:, :-1] + 1e-20)
