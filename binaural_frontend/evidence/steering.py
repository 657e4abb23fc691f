"""What each direction sounds like between the ears, band by band."""

from functools import lru_cache

import numpy as np
from scipy import fft

from audition_core.audio import RATE_HZ
from audition_core.audio.spectra import short_time_spectra
from audition_core.geometry import about_ear_axis
from audition_core.heads.head import Head
from audition_core.typing import Array

# Evidence is given for these azimuths. Each stands for the half of its cone of confusion that is
# on its side, front or back, so a raised source appears at its lateral angle.
AZIMUTHS = np.radians(np.arange(0.0, 360.0, 2.0))
TILTS = np.radians([-40.0, -20.0, 0.0, 20.0, 40.0])
RINGS = about_ear_axis(AZIMUTHS, TILTS[:, None])
_DIFFUSE_SIZE = 512
_LOADING = 0.05  # Keeps the whitening from magnifying a head's errors at low frequencies.


def stokes(vectors: Array) -> tuple[Array, Array]:
    """Power (...) and Stokes vectors (..., 3) of two-ear vectors (2, ...).

    For unit Stokes vectors a and x, the squared cosine between the two-ear vectors is
    (1 + a . x) / 2, so matching a bin against a direction takes three real products.
    """
    left, right = vectors.real**2 + vectors.imag**2
    cross = 2 * vectors[0] * vectors[1].conj()
    return left + right, np.moveaxis(np.array([left - right, cross.real, cross.imag]), 0, -1)


class Steering:
    """A short-time spectrum of `size` samples, and the head as it appears in its bins."""

    def __init__(self, head: Head, size: int, low_hz: float, high_hz: float) -> None:
        frequencies_hz = fft.rfftfreq(size, 1 / RATE_HZ)
        self._bins = slice(*np.searchsorted(frequencies_hz, [low_hz, high_hz + 1e-6]).tolist())
        self._size = size
        self.frequencies_hz = frequencies_hz[self._bins]

        diffuse = head.diffuse_covariance(_DIFFUSE_SIZE)[:: _DIFFUSE_SIZE // size][self._bins]
        diffuse *= 2 / np.trace(diffuse, axis1=1, axis2=2)[:, None, None]
        whitening = np.linalg.inv(np.linalg.cholesky(diffuse + _LOADING * np.eye(2)))
        self._whitening = whitening.transpose(1, 2, 0)[:, :, None].astype(np.complex64, order="C")

        rings = []
        for ring in RINGS:  # One at a time, which takes a fifth of the memory.
            spectra = head.spectra(ring, size)[..., self._bins]
            power, vectors = stokes(self.whiten(spectra.swapaxes(0, 1)))
            rings.append((vectors / power[..., None]).transpose(1, 2, 0))
        self.head_stokes = np.ascontiguousarray(np.dstack(rings), np.float32)
        """(bins, 3, tilts * azimuths)."""

    def spectra(self, ears: Array, centres: Array) -> Array:
        """The bins (2, frames, bins) of the frames of `ears` (2, samples) around `centres`."""
        return short_time_spectra(ears, centres, self._size)[..., self._bins]

    def whiten(self, spectra: Array) -> Array:
        """Transform (2, frames, bins) so that reverberation favours no direction."""
        return self._whitening[:, 0] * spectra[0] + self._whitening[:, 1] * spectra[1]


steering_for = lru_cache(maxsize=4)(Steering)


def over_tilts(scores: Array) -> Array:
    """From scores (tilts * azimuths,) to evidence (azimuths,) whose mean is 0."""
    evidence = scores.reshape(len(TILTS), -1).max(axis=0)
    return evidence - evidence.mean()
