"""Each frame's level by band, which tells how loud a source is and what it sounds like."""

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import short_time_spectra
from audition_core.typing import Array

SIZE = 512
# The lowest bands are single bins, so that they show a voice's pitch.
_FIRST_BINS = np.unique(np.rint(np.geomspace(2, 250, 70)).astype(int))
EDGES_HZ = (_FIRST_BINS - 0.5) * RATE_HZ / SIZE
BANDS = len(EDGES_HZ) - 1
_SCALE = 16 / 3 / SIZE**2  # For the window, and the negative frequencies.


def spectra_db(audio: Array, centres: Array) -> Array:
    """The levels (frames, BANDS) of `audio` (channels, samples) round `centres`, in dBFS."""
    return band_levels_db(short_time_spectra(audio, centres, SIZE))


def band_levels_db(spectra: Array) -> Array:
    """The same from the `spectra` (channels, frames, bins) of `SIZE` samples."""
    power = np.mean(np.abs(spectra) ** 2, axis=0) * _SCALE
    return 10 * np.log10(np.add.reduceat(power, _FIRST_BINS, axis=1)[:, :-1] + 1e-20)
