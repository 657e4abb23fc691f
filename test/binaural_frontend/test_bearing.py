import numpy as np
import pytest

from audition_core.geometry import wrap
from binaural_frontend.bearing import main_bearing
from binaural_frontend.settings import FrontendSettings


def miss_deg(ears, azimuth_deg):
    return abs(np.degrees(wrap(main_bearing([ears], FrontendSettings()) - np.radians(azimuth_deg))))


@pytest.mark.parametrize("azimuth_deg", [-163, -118, -47, -3, 22, 61, 134, 178])
def test_the_full_circle_between_the_grid(anechoic, speech, azimuth_deg):
    assert miss_deg(anechoic(speech, azimuth_deg), azimuth_deg) < 2.5


def test_a_sound_in_the_first_instant(anechoic):
    assert miss_deg(anechoic(np.eye(1, 8000)[0], 33, noise=0), 33) < 2


def test_a_noise_that_never_starts_or_stops(anechoic):
    hiss = np.random.default_rng(0).standard_normal(64_000)
    assert miss_deg(anechoic(hiss, -52)[1000:-1000], -52) < 2


def test_the_main_source_of_two(anechoic, speech):
    other = 0.2 * np.roll(speech[::-1], 5000)
    assert miss_deg(anechoic(speech, 30) + anechoic(other, -50), 30) < 3


@pytest.mark.parametrize("level", [0, 0.01])
@pytest.mark.parametrize("samples", [100, 2000, 48_000])
def test_silence_has_no_bearing(level, samples):
    ears = level * np.random.default_rng(0).standard_normal((samples, 2))
    assert main_bearing([ears], FrontendSettings()) is None
