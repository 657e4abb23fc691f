import numpy as np
import pytest

from active_localization.offline import reports
from audition_core.audio_table import AudioBlock
from audition_core.geometry import wrap
from audition_core.pose_track import PoseTrack
from binaural_frontend.bearing.direction import main_bearing
from binaural_frontend.settings import FrontendSettings
from sim_bridge.acoustics.sounds import load_sounds


def miss_deg(ears, azimuth_deg):
    return abs(
        np.degrees(wrap(main_bearing([ears], FrontendSettings())[0] - np.radians(azimuth_deg)))
    )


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
    assert main_bearing([ears], FrontendSettings()) == []


TIME_S = np.arange(64_000)[:, None] / 16_000


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "spoil",
    [
        lambda noise: noise + 0.01,
        lambda noise: noise + 0.01 * np.cos(2 * np.pi * 50 * TIME_S),
        lambda noise: noise * (TIME_S > 0.5),
        lambda noise: noise * np.minimum(TIME_S / 0.25, 1),
    ],
    ids=["offset", "hum", "digital silence first", "fade-in"],
)
def test_a_recorders_artefacts_are_no_source(spoil, seed):
    ears = spoil(np.random.default_rng(seed).normal(0, 1e-3, (len(TIME_S), 2)))
    assert main_bearing([ears], FrontendSettings()) == []
    still = PoseTrack.of(np.array([0, 4]), np.zeros((2, 3)))
    assert list(reports([AudioBlock(0, 0, ears)], still))[-1].belief is None


@pytest.mark.parametrize("azimuth_deg", [60, -45, 150])
def test_a_steady_tone_gives_all_the_directions_that_fit(anechoic, azimuth_deg):
    ears = anechoic(load_sounds("alarm")[0][:64_000], azimuth_deg)[1000:-1000]
    found_deg = np.degrees(main_bearing([ears], FrontendSettings()))
    assert abs(found_deg - azimuth_deg).min() < 5 and abs(found_deg[0]) < 90
