"""One of several sounds whose places are known, out of what some mono recorders heard."""

import numpy as np
from scipy import signal

from audition_core.typing import Array

FRAME_S = 0.016
_ITERATIONS = 6
_QUIET_PERCENTILE = 20


def unmix(samples: Array, rate_hz: int, distances_m: Array, speed_m_s: float) -> Array:
    """The first sound (n,) at the first recorder, from `samples` (R, n) and `distances_m` (S, R).

    Each recorder's power spectrogram is modelled as its noise plus those of the sounds, delayed and
    weakened by their distances. Those are fitted by multiplicative updates of the Itakura-Saito
    divergence, and make a Wiener filter.
    """
    hop = round(FRAME_S * rate_hz / 2)
    spectra = signal.stft(samples.astype(np.float32), nperseg=2 * hop)[2]
    powers = np.abs(spectra) ** 2
    powers = powers / (powers.mean() + np.float32(1e-30)) + np.float32(1e-9)
    noise = 2 * np.percentile(powers, _QUIET_PERCENTILE, axis=2, keepdims=True).astype(np.float32)
    nearest_m = distances_m.min(axis=1, keepdims=True)
    gains = ((nearest_m / distances_m) ** 2).astype(np.float32)
    lags = np.rint((distances_m - nearest_m) / speed_m_s * rate_hz / hop).astype(int)
    _, bins, frames = powers.shape
    sounds = np.ones((len(distances_m), bins, frames + lags.max()), np.float32)

    def at(values: Array, sound: int, recorder: int) -> Array:
        """A view of the frames of a sound that reach a recorder."""
        return values[sound, :, lags.max() - lags[sound, recorder] :][:, :frames]

    def expected(recorder: int) -> Array:
        parts = (gains[n, recorder] * at(sounds, n, recorder) for n in range(len(sounds)))
        return noise[recorder] + sum(parts)

    for _ in range(_ITERATIONS):
        up, down = np.full((2, *sounds.shape), 1e-20, np.float32)
        for recorder, power in enumerate(powers):
            weights = 1 / expected(recorder)
            for sound, gain in enumerate(gains[:, recorder]):
                at(up, sound, recorder)[:] += gain * weights**2 * power
                at(down, sound, recorder)[:] += gain * weights
        sounds *= up / down
    share = gains[0, 0] * at(sounds, 0, 0) / expected(0)
    return signal.istft(share * spectra[0], nperseg=2 * hop)[1][: samples.shape[1]]
