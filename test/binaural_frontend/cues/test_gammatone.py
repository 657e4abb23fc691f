import numpy as np
from numpy.testing import assert_allclose
from scipy import signal

from binaural_frontend.cues.gammatone import (
    LOOKAHEAD,
    MEMORY,
    centre_frequencies_hz,
    filter_bank,
    impulse_responses,
)


def test_each_channel_has_the_magnitude_of_scipys_gammatone():
    centres_hz = centre_frequencies_hz()
    assert len(centres_hz) == 32
    for centre_hz, ours in zip(centres_hz, impulse_responses(), strict=True):
        theirs, _ = signal.gammatone(centre_hz, "fir", numtaps=2000, fs=16_000)
        assert_allclose(abs(np.fft.rfft(ours, 4096)), abs(np.fft.rfft(theirs, 4096)), atol=0.04)


def test_all_channels_peak_with_the_impulse():
    ears = np.zeros((2, MEMORY + 800 + LOOKAHEAD), np.float32)
    ears[:, MEMORY + 400] = 1
    assert (filter_bank(ears).argmax(axis=-1) == 400).all()
