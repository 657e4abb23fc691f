import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from open_arrays import LAYOUTS, RESPEAKER_M, plane_wave, write_table
from scipy import fft

from audition_core.geometry import unit_vectors, wrap
from binaural_frontend.bearing.direction import peak_azimuth
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.onsets import diffuseness, has_direction
from binaural_frontend.evidence.steering import AZIMUTHS
from binaural_frontend.frontend import Frontend
from binaural_frontend.settings import FrontendSettings
from localizer.filter.likelihood.bearings import apparent_azimuth, confusion, entries
from localizer.filter.likelihood.keyframes import Keyframe
from sim_bridge.acoustics.sounds import Fan


def cues_of(audio, mics="respeaker_usb", **settings):
    return Frontend(FrontendSettings(mics=mics, **settings), auditory_cues=False).process(audio, 0)


def azimuth_deg(rows, kind="onset"):
    return np.degrees(peak_azimuth(rows[f"{kind}_evidence"].sum(axis=0)))


def diffuse(positions_m, samples):
    """Noise from all round."""
    apart_m = np.linalg.norm(positions_m[:, None] - positions_m, axis=2)
    coherence = np.sinc(2 * fft.rfftfreq(samples, 1 / 16_000)[:, None, None] * apart_m / 343)
    white = fft.rfft(np.random.default_rng(2).normal(0, 0.01, (samples, len(apart_m))), axis=0)
    root = np.linalg.cholesky(coherence + 1e-4 * np.eye(len(apart_m)))
    return fft.irfft(np.einsum("fij,fj->fi", root, white), axis=0)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("direction_deg", [(37, 0), (-141, 30)])
def test_each_layout_points_at_the_source_on_one_scale(tmp_path, speech, layout, direction_deg):
    positions_m = LAYOUTS[layout]
    audio = plane_wave(speech[:28_000], positions_m, *direction_deg)
    rows = cues_of(audio, write_table(tmp_path, positions_m))
    keyframe = Keyframe.of(rows, np.zeros((len(rows), 3)), np.zeros(8), False)
    aperture, table = keyframe.aperture, keyframe.likelihood()
    assert abs(keyframe.diffuseness) < 0.2 and table.mean() == pytest.approx(1, abs=1e-3)
    assert_allclose(keyframe.position_m, positions_m.mean(axis=0)[:2], atol=1e-6)

    azimuth, elevation = np.radians(direction_deg)
    around = unit_vectors(azimuth + np.radians([0, -12, 12, 180, -1, 1]), elevation)
    found = table.take(entries(aperture, *around.T))
    true, beside, opposite = found[[0, 4, 5]].max(), found[1:3], found[3]
    assert true > max(0.8 * table.max(), 4 * min(beside), 100 * opposite)
    shown = apparent_azimuth(aperture, *(2 * around[:1] + aperture.centre_m).T)
    assert np.interp(shown, AZIMUTHS, keyframe.evidence) > 0.97 * keyframe.evidence.max()
    row = confusion(aperture, 2.0)[round(shown[0] / AZIMUTHS[1])]
    assert abs(wrap(AZIMUTHS[row.argmax()] - shown)) < 0.06
    if Tells.AZIMUTH in aperture.tells:
        assert azimuth_deg(rows) == pytest.approx(direction_deg[0], abs=1)
    if Tells.ELEVATION in aperture.tells:
        assert keyframe.elevation == pytest.approx(aperture.resolved(elevation), abs=0.03)
    assert (keyframe.elevation is None) == ("line" in layout or layout == "pair")


def test_a_clean_sound_from_overhead_is_not_taken_for_a_diffuse_one(speech):
    rows = cues_of(plane_wave(speech[:28_000], RESPEAKER_M, 20, 68))
    assert diffuseness(rows["onset_evidence"].sum(axis=0), rows["onset_weight"].sum()) < 0.15


def test_a_line_keeps_its_mirror_image(tmp_path, speech):
    line_m = LAYOUTS["line ahead"]
    rows = cues_of(plane_wave(speech[:28_000], line_m, 40), write_table(tmp_path, line_m))
    evidence = rows["onset_evidence"].sum(axis=0)
    assert evidence[20] == pytest.approx(evidence[-20], rel=1e-3) and evidence.argmax() in (20, 160)


@pytest.mark.parametrize("layout", ["square", "tetrahedron", "pair", "line ahead"])
@pytest.mark.parametrize("field", ["diffuse", "own"])
def test_noise_is_silence_and_has_no_direction_when_it_is_switched_on(tmp_path, layout, field):
    positions_m = LAYOUTS[layout]
    noise = diffuse(positions_m, 96_000)
    noise = noise if field == "diffuse" else np.random.default_rng(0).normal(0, 0.01, noise.shape)
    noise[:80_000] /= 30
    rows = cues_of(noise, write_table(tmp_path, positions_m))
    before, onset = rows[:196], rows[196:206]
    assert not before["sound"].any() and before["onset_weight"].max() < 5
    assert not rows["steady_weight"].any()
    summed = onset["onset_evidence"].sum(axis=0), onset["onset_weight"].sum()
    assert summed[1] > 100 and not has_direction(*summed) and diffuseness(*summed) > 0.7


@pytest.mark.parametrize("hz", [0, 900, 3200])
def test_steady_noise_and_tones_have_their_direction(hz):
    tone = np.sin(2 * np.pi * hz / 16_000 * np.arange(32_000))
    sound = tone if hz else Fan(np.random.default_rng(0)).read(32_000)
    rows = cues_of(plane_wave(sound, RESPEAKER_M, 115, 15))[24:]
    assert rows["sound"].all() and azimuth_deg(rows, "steady") == pytest.approx(115, abs=2)


def test_the_cut_into_blocks_does_not_matter_even_as_a_channel_fails(speech):
    audio = plane_wave(speech[:40_000], RESPEAKER_M, 40)
    audio[21_000:, 2] = 0
    frontend = Frontend(FrontendSettings(mics="respeaker_usb"), auditory_cues=False)
    starts = range(0, len(audio), 1111)
    cut = np.concatenate([frontend.process(audio[i : i + 1111], i / 16_000) for i in starts])
    whole = cues_of(audio)
    for name in set(whole.dtype.names) - {"elevation"}:
        assert_allclose(cut[name], whole[name], atol=2e-3 * abs(whole[name]).max(), err_msg=name)


@pytest.mark.parametrize("fault", ["zero", "stuck", "hiss", "own noise only"])
@pytest.mark.parametrize("faulty", [[1], [0, 2]])
def test_faulty_channels_are_left_out_and_come_back(speech, fault, faulty):
    sound = np.tile(speech[:48_000], 4)
    audio, rng = plane_wave(sound, RESPEAKER_M, -70), np.random.default_rng(1)
    level = {"hiss": 0.05, "own noise only": 6e-5}.get(fault, 0)
    audio[:64_000, faulty] = 0.3 * (fault == "stuck") + rng.normal(0, level, (64_000, len(faulty)))
    frontend = Frontend(FrontendSettings(mics="respeaker_usb"), auditory_cues=False)
    rows = frontend.process(audio[:64_000], 0)[-100:]
    assert frontend.left_out.tolist() == faulty
    aperture, evidence = Aperture.in_row(rows[-1]), rows["onset_evidence"].sum(axis=0)
    assert (Tells.AZIMUTH in aperture.tells) == (len(faulty) == 1)
    assert evidence[-35] > 0.98 * evidence.max() > rows["onset_weight"].sum() > 50
    frontend.process(audio[64_000:], 4)
    assert not len(frontend.left_out)


@pytest.mark.parametrize(("fault", "faulty"), [("copied", [0, 1]), ("inverted", [1])])
def test_a_copied_or_inverted_channel_is_left_out(speech, fault, faulty):
    audio = plane_wave(speech[:64_000], RESPEAKER_M, -70)
    audio[:, 1] = audio[:, 0] if fault == "copied" else -audio[:, 1]
    frontend = Frontend(FrontendSettings(mics="respeaker_usb"), auditory_cues=False)
    evidence = frontend.process(audio, 0)["onset_evidence"][-100:].sum(axis=0)
    assert frontend.left_out.tolist() == faulty and evidence[-35] > 0.98 * evidence.max() > 50


@pytest.mark.parametrize("hz", [200, 520, 3100])
def test_a_tone_that_is_out_of_phase_across_a_wide_array_inverts_no_channel(tmp_path, hz):
    tone = np.sin(2 * np.pi * hz / 16_000 * np.arange(24_000))
    for radius_m in 0.1, 0.2, 0.45:
        positions_m = radius_m * unit_vectors(np.radians([0, 120, 240]))
        settings = FrontendSettings(mics=write_table(tmp_path, positions_m))
        frontend = Frontend(settings, auditory_cues=False)
        frontend.process(plane_wave(tone, positions_m, 0, noise=1e-6), 0)
        assert not len(frontend.left_out)


def test_one_working_microphone_gives_no_evidence(speech):
    rows = cues_of(plane_wave(speech[:28_000], RESPEAKER_M, 40) * [1, 0, 0, 0])
    assert not rows["onset_weight"].any() and not rows["steady_weight"].any()


def test_unequal_gains_are_evened_out(speech):
    audio = plane_wave(speech[:64_000], RESPEAKER_M, 40) * [1.5, 1, 0.7, 1]
    rows = cues_of(audio)[80:]
    assert diffuseness(rows["onset_evidence"].sum(axis=0), rows["onset_weight"].sum()) < 0.15


def test_swap_ears_mirrors_the_array(speech):
    rows = cues_of(plane_wave(speech[:28_000], RESPEAKER_M, 40), swap_ears=True)
    assert azimuth_deg(rows) == pytest.approx(-40, abs=1)


def test_the_three_cues_are_the_widest_pairs_with_left_positive(tmp_path):
    positions_m = np.array([[0.05, 0, 0], [0, -0.1, 0], [0, 0.1, 0]])
    audio = plane_wave(np.random.default_rng(0).standard_normal(8000), positions_m, 30)
    rows = Frontend(FrontendSettings(mics=write_table(tmp_path, positions_m))).process(audio, 0)
    assert np.median(rows["itd_s"]) == pytest.approx(0.1 / 343, abs=1e-5)


@pytest.mark.parametrize("name", ["50cm_a180e19_3_1b6ede00", "150cm_a180e19_3_1b845200"])
@pytest.mark.parametrize("built_in", [True, False])
def test_real_recordings_give_their_labels(cli, data, name, built_in):
    folder = data / "arrays" / "respeaker4"
    mics = "respeaker_usb" if built_in else folder / "mics.csv"
    found = json.loads(cli("bearing", folder / f"{name}.wav", "--mics", mics, "--json")[1])
    assert found["azimuth_deg"] % 360 == pytest.approx(180, abs=3)
    assert not found["alternatives_deg"]
