import threading
import time

import numpy as np
import pytest
import soundfile

from audition_core.audio.capture import Capture
from audition_core.audio.faults import MUTED, EarMonitor
from audition_core.audio.sources import from_file

HISS = np.random.default_rng(0).standard_normal((44_100, 2))


def judged(*seconds, **options):
    """Whether each block of 100 ms is usable, and the fault after it, from a 44.1 kHz input."""
    capture, monitor = Capture(44_100), EarMonitor(**options)
    blocks = capture.push(np.vstack(seconds).astype(np.float32), 0.0)
    return [(monitor.usable(block.samples), monitor.fault) for block in blocks]


@pytest.mark.parametrize("level", [0, -1 / 32_768, 0.5, [0.9, -0.2]])
def test_muted_ears_are_named_and_unusable_until_they_hear_again(level):
    muted = 0 * HISS + level
    verdicts = judged(0.01 * HISS, muted, muted, muted, muted + 0.01 * HISS)
    assert set(verdicts[:9]) == {(True, None)}
    assert set(verdicts[21:39]) == {(False, MUTED)}
    assert set(verdicts[40:]) == {(True, None)}


def test_ears_that_are_muted_from_the_start_are_never_usable():
    assert not any(usable for usable, _ in judged(0 * HISS, 0 * HISS))


@pytest.mark.parametrize("offset", [0, 0.03])
def test_a_very_quiet_input_is_not_muted(offset):
    assert judged(*[offset + 1e-5 * HISS] * 3)[-1] == (True, None)


def test_a_recording_may_have_silent_stretches():
    assert set(judged(0 * HISS, 0 * HISS, 0.01 * HISS, recording=True)) == {(True, None)}


def test_a_file_with_no_sound_at_all_stands_for_a_muted_input(tmp_path):
    soundfile.write(path := tmp_path / "ears.wav", 0 * HISS, 16_000)
    assert next(from_file(path, [0, 1], time.time, threading.Event())) == MUTED
    soundfile.write(path, np.vstack([0 * HISS, 0.01 * HISS]), 16_000)
    assert not next(from_file(path, [0, 1], time.time, threading.Event())).samples.any()
