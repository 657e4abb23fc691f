"""Matching a source to an example of its sound."""

import numpy as np
import pytest
from scipy import signal

from binaural_frontend.cues.interaural import FRAME
from binaural_frontend.cues.spectrum import spectra_db
from localizer.tracking.example import Example
from localizer.tracking.voice import Rises, Voice, powers_of
from sim_bridge.acoustics.sounds import load_sounds

SPOKEN, *OTHER_SENTENCES = load_sounds("speech")


def heard(audio, frames, rng):
    """Some of its stronger onsets, with reverberation and a tilt that the example has not."""
    response = np.append(1, 0.02 * rng.standard_normal(6000) * np.geomspace(1, 1e-3, 6000))
    audio = signal.lfilter([1, -0.4], 1, signal.fftconvolve(audio, response))
    powers = powers_of(spectra_db(audio[None], np.arange(FRAME, len(audio) - FRAME, FRAME)))
    rises = Rises().of(powers)
    chosen = rng.choice(np.argsort(-rises.sum(axis=1))[: len(rises) // 3], frames)
    voice = Voice()
    voice.add(rises[chosen], np.zeros((frames, 3)), np.ones(frames), powers[chosen])
    return voice


@pytest.mark.parametrize("speed", [34, 36, 45, 48])
def test_the_examples_voice_in_few_frames_beats_another_that_says_the_same_in_many(speed):
    example, own = Example(SPOKEN[:, None]), np.concatenate(OTHER_SENTENCES)
    other, rng = signal.resample_poly(own, 40, speed), np.random.default_rng(speed)
    wins = [
        example.score(heard(own, 25, rng)) > example.score(heard(other, 200, rng))
        for _ in range(20)
    ]
    assert sum(wins) >= 17


def test_another_kind_of_sound_and_a_source_with_no_frames_are_ruled_out():
    (alarm,), rng = load_sounds("smoke_alarm"), np.random.default_rng(0)
    example = Example(alarm[:, None])
    assert example.score(heard(SPOKEN, 100, rng)) == example.score(Voice()) == -np.inf
    assert np.isfinite(example.score(heard(alarm, 100, rng)))
    assert Example(SPOKEN[:, None]).score(heard(alarm, 100, rng)) == -np.inf


def test_a_sirens_example_fits_a_siren_and_no_voice():
    times_s, rng = np.arange(96_000) / 16_000, np.random.default_rng(0)
    siren = np.sin(2 * np.pi * np.cumsum(900 + 350 * np.sin(2 * times_s)) / 16_000)
    example = Example(siren[:, None])
    assert np.isfinite(example.score(heard(siren, 100, rng)))
    for sentence in SPOKEN, *OTHER_SENTENCES:
        assert example.score(heard(sentence, 100, rng)) == -np.inf


def test_the_background_of_a_long_recording_is_not_taken_for_the_example():
    (alarm,), rng = load_sounds("smoke_alarm"), np.random.default_rng(0)
    recording = np.pad(alarm, 20 * len(alarm))
    recording += 0.02 * signal.lfilter([0.1], [1, -0.9], rng.standard_normal(len(recording)))
    example = Example(recording[:, None])
    assert example.score(heard(SPOKEN, 100, rng)) == -np.inf
    assert np.isfinite(example.score(heard(alarm, 100, rng)))
