"""The usual baseline for a bearing from two microphones."""

import numpy as np
from scipy import signal

from audition_core.audio import RATE_HZ
from audition_core.geometry import unit_vectors
from audition_core.heads.head import Head
from audition_core.typing import Array

_SIZE = 512
_LATERALS = np.radians(np.arange(-90, 90.1, 0.5))
_DELAYS_S = np.arange(-1e-3, 1e-3, 1e-6)


def gcc_phat_lateral(ears: Array, head: Head) -> float:
    """The lateral angle at which `head` has the delay that GCC-PHAT finds in `ears` (n, 2)."""
    frequencies_hz, _, spectra = signal.stft(ears.T, RATE_HZ, nperseg=_SIZE)
    heard = np.sum(spectra[0] * spectra[1].conj(), axis=-1)
    left, right = head.spectra(unit_vectors(_LATERALS), _SIZE).swapaxes(0, 1)
    cross = np.vstack([heard, left * right.conj()])
    band = (frequencies_hz >= 200) & (frequencies_hz <= 7000)
    steering = np.exp(-2j * np.pi * np.outer(frequencies_hz[band], _DELAYS_S))
    delays_s = _DELAYS_S[(np.exp(1j * np.angle(cross[:, band])) @ steering).real.argmax(axis=1)]
    return float(_LATERALS[np.abs(delays_s[1:] - delays_s[0]).argmin()])
