import numpy as np
import pytest

from audition_core.microphones.settings import MicrophoneSettings
from localizer.settings import MeasurementSettings
from mce_planner.strategies.listening import listening_for

START, POSES = np.array([-1.0, 0, 0]), np.zeros((1, 1, 3), np.float32)


def sigmas_apart(mics, *sources_m):
    listening = listening_for(MeasurementSettings(), MicrophoneSettings(mics).microphones())
    first, second = listening.expect(START, POSES, np.array(sources_m, np.float32))[0, 0]
    return np.linalg.norm(first - second)


@pytest.mark.parametrize("other_m", [(-1, 0, 0), (1, 0, 1.4)], ids=["behind", "higher"])
def test_an_array_tells_apart_what_lies_on_one_cone_for_two_ears(other_m):
    assert sigmas_apart("", (1, 0, 0), other_m) < 0.01
    assert sigmas_apart("respeaker_usb", (1, 0, 0), other_m) > 5


def test_a_level_array_cannot_tell_above_from_below():
    assert sigmas_apart("respeaker_usb", (1, 0.5, 1), (1, 0.5, -1)) < 0.01
