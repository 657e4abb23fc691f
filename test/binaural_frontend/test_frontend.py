import numpy as np
import pytest
from numpy.testing import assert_allclose

from audition_core.audio_table import AudioBlock
from audition_core.geometry import unit_vectors
from audition_core.heads.files import load_head
from binaural_frontend.bearing.direction import peak_azimuth
from binaural_frontend.frontend import Frontend
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream
from sim_bridge.acoustics.sounds import Fan, load_sounds


def cues_of(ears):
    return Frontend(FrontendSettings()).process(ears, 0.0)


def noise(samples, channels=2):
    return 0.01 * np.random.default_rng(1).standard_normal((samples, channels))


@pytest.mark.parametrize("lag", [-9, 0, 5])
def test_a_planted_delay_and_gain(lag):
    left = noise(8000, 1)[:, 0]
    rows = cues_of(np.stack([left, np.roll(left, lag) / 2], axis=1))[2:]
    assert np.median(rows["itd_s"]) == pytest.approx(lag / 16_000, abs=1e-5)
    assert np.median(rows["ild_db"]) == pytest.approx(6.02, abs=0.1)
    assert rows["ic"].min() > 0.9


def test_independent_ears_are_incoherent():
    assert np.median(cues_of(noise(8000))["ic"]) < 0.5


def test_a_frame_is_stamped_when_it_was_heard():
    ears = noise(16_000) / 100
    ears[8200] = 1
    rows = Frontend(FrontendSettings()).process(ears, 100.0)
    assert_allclose(np.diff(rows["time_s"]), 0.025)
    for column in "level_db", "onset_weight":
        assert rows["time_s"][rows[column].argmax()] == pytest.approx(100 + 8200 / 16_000)


@pytest.mark.parametrize("block", [1, 160, 401, 1600, 9999])
def test_the_cut_into_blocks_does_not_matter(anechoic, speech, block):
    ears = anechoic(speech[4000:24_000], 40)
    frontend = Frontend(FrontendSettings())
    starts = range(0, len(ears), block)
    cut = np.concatenate([frontend.process(ears[i : i + block], i / 16_000) for i in starts])
    whole = cues_of(ears)
    assert whole["onset_weight"].sum() > 100
    for name in whole.dtype.names:
        assert_allclose(cut[name], whole[name], atol=2e-3 * abs(whole[name]).max(), err_msg=name)


@pytest.mark.parametrize("gain", [0, 1e-2, 1, 30])
def test_noise_at_any_level_is_silence(gain):
    rows = cues_of(gain * noise(160_000))
    assert not rows["sound"].any()
    assert rows["onset_weight"].max() < 5
    assert all(np.isfinite(rows[name]).all() for name in rows.dtype.names)


@pytest.mark.parametrize("gain", [1e-2, 1, 10])
def test_speech_at_any_level_is_sound_from_its_side(anechoic, speech, gain):
    rows = cues_of(gain * anechoic(speech, 40))
    assert not rows["sound"][:18].any()
    assert rows["sound"][30:100].mean() > 0.9
    loud = rows[rows["level_db"] > rows["level_db"].max() - 15]
    assert np.median(loud["itd_s"]) > 2e-4 and np.median(loud["ild_db"]) > 2
    assert np.degrees(peak_azimuth(rows["onset_evidence"].sum(0))) == pytest.approx(40, abs=1)


def test_a_steady_tone_stays_a_sound(anechoic):
    rows = cues_of(anechoic(load_sounds("alarm")[0][:112_000], -30))[-80:-10]
    assert rows["sound"].all()
    assert np.degrees(
        np.arcsin(np.sin(peak_azimuth(rows["steady_evidence"].sum(0))))
    ) == pytest.approx(-30, abs=3)


def test_a_tone_under_louder_talk_points_to_its_own_source(anechoic, speech):
    tone = 0.1 * speech.std() * np.sin(2 * np.pi * 3100 * np.arange(len(speech)) / 16_000)
    rows = cues_of(anechoic(tone, -40) + anechoic(speech, 40))
    verdicts = rows["steady_evidence"][rows["steady_weight"] > 0]
    assert len(verdicts) > 5 and np.mean([peak_azimuth(each) < 0 for each in verdicts]) > 0.8


def test_a_fan_has_no_onsets(anechoic):
    rows = cues_of(anechoic(Fan(np.random.default_rng(0)).read(320_000), 50))[20:-20]
    assert np.convolve(rows["onset_weight"], np.ones(4)).max() < 8


def test_a_repeated_block_is_dropped_and_a_gap_is_counted():
    stream, ears = EarStream(FrontendSettings()), noise(1600)
    counts = [len(stream.process(AudioBlock(i / 10, 1600 * i, ears))) for i in (0, 1, 1, 2, 5)]
    assert (counts, stream.gaps) == ([3, 4, 0, 4, 3], 1)


@pytest.mark.parametrize("both", [True, False])
def test_a_tone_whose_phase_wanders_is_steady_sound_unless_it_is_in_one_channel(both):
    time_s = np.arange(48_000) / 16_000
    tones = np.sin(2 * np.pi * np.outer(time_s, [3100, 3102])) * [1, both]
    verdicts = np.count_nonzero(cues_of(noise(48_000) + 0.02 * tones)["steady_weight"])
    assert verdicts == 9 * both


def test_a_tone_among_stronger_echoes_points_to_its_source_and_echoes_alone_to_no_side():
    """At each pose, 30 waves from all round add up to 5 dB more than the direct one."""
    rng, head, poses = np.random.default_rng(0), load_head(""), 150
    bins, direct = np.array([30, 90, 150]), unit_vectors(np.radians([25]), np.zeros(1))
    phasors = np.exp(2j * np.pi * np.outer(bins / 512, np.arange(4800)))
    means = []
    for gain in 1, 0:
        ears = []
        for _ in range(poses):
            waves = rng.standard_normal((30, 3))
            waves = np.vstack([direct, waves / np.linalg.norm(waves, axis=1, keepdims=True)])
            gains = np.exp(2j * np.pi * rng.random((31, 1, 3))) * np.sqrt(3 / 30)
            gains[0] = gain
            ears.append((np.sum(head.spectra(waves, 512)[..., bins] * gains, 0) @ phasors).real.T)
        frontend = Frontend(FrontendSettings(), auditory_cues=False)
        rows = frontend.process(0.01 * np.vstack(ears) + noise(4800 * poses) / 100, 0.0)
        means.append(rows["steady_evidence"].sum(0) / rows["steady_weight"].sum())
    assert np.degrees(np.arcsin(np.sin(peak_azimuth(means[0])))) == pytest.approx(25, abs=4)
    assert means[0].max() > 2 * np.abs(means[1]).max()
