import json

import numpy as np
import pytest
import soundfile
from scipy import signal

from array_triangulation.directions import main_directions
from array_triangulation.fusion.live import LiveFusion
from array_triangulation.listener import Listener
from array_triangulation.listener.stream import ArrayStream
from array_triangulation.settings import FusionSettings, ListenerSettings, SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.survey import Survey
from audition_core.audio_table import AudioBlock
from audition_core.geometry import to_world, unit_vectors
from audition_core.geometry.ellipses import CHI2_95
from audition_core.microphones import Microphones
from audition_core.position_table import LABELS, SOURCE
from sim_bridge.site.files import write_layout
from sim_bridge.site.layout import ARRAYS_M, MICROPHONES_M, RATE_HZ, YAWS_DEG
from sim_bridge.site.propagation import delays, heard

SIZE = 2 * RATE_HZ
HZ = np.fft.rfftfreq(SIZE, 1 / RATE_HZ)


def ring(count, radius_m):
    return radius_m * unit_vectors(np.arange(count) * 2 * np.pi / count)


ARRAYS = {"seven": MICROPHONES_M, "respeaker": ring(4, 0.032), "large": ring(7, 0.4)}


def hoot(pitch_hz, harmonics=(1,)):
    """It swells and fades over 0.6 s, with no onset."""
    phases = 2 * np.pi * pitch_hz * np.arange(round(0.6 * RATE_HZ)) / RATE_HZ
    tone = sum(level * np.sin(k * phases) for k, level in enumerate(harmonics, 1))
    return tone * np.hanning(len(phases))


def wave(microphones, sound, azimuth_deg):
    lags_s = -microphones @ unit_vectors(*np.radians([azimuth_deg, 10])) / 343
    spectrum = np.fft.rfft(np.r_[np.zeros(RATE_HZ), sound], SIZE)
    return np.fft.irfft(spectrum * delays(lags_s, SIZE)).T


def passing(microphones, audio, noise=0.1):
    """The directions, through microphones whose gains differ by about a decibel."""
    rng = np.random.default_rng(0)
    audio = audio * 10 ** (rng.normal(0, 1, len(microphones)) / 20)
    audio = (audio + noise * rng.standard_normal(audio.shape)).astype(np.float32)
    steps = Listener(Microphones(microphones), RATE_HZ, ListenerSettings()).push(audio)
    found = main_directions((step.rows for step in steps), len(audio) / RATE_HZ)
    return [direction for direction in found if not direction.steady]


def test_the_recorded_hoot(cli, data):
    folder = data.parent / "cases/low_hoot"
    _, out, _ = cli("doa", folder / "hoot_450hz.flac", "--mics", folder / "mics.csv", "--json")
    (source,) = json.loads(out)["sources"]
    assert source["azimuth_deg"] == pytest.approx(45, abs=1) and source["sigma_deg"] > 2


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("call", [(350,), (475,), (600,), (400, (1, 0.5, 0.25)), (1100,)])
def test_a_hoot_is_found_once(name, call):
    (found,) = passing(ARRAYS[name], wave(ARRAYS[name], hoot(*call), -112))
    assert found.azimuth_deg == pytest.approx(-112, abs=2)


def test_a_sparse_array_keeps_the_true_direction_among_those_that_sound_the_same():
    found = passing(ring(4, 0.35), wave(ring(4, 0.35), hoot(570), 20), noise=0.02)
    assert len(found) > 1
    assert min(np.hypot(one.azimuth_deg - 20, one.elevation_deg - 10) for one in found) < 2


def test_sigma_grows_with_the_wave_against_the_array_and_with_the_noise():
    def sigma_deg(name, pitch_hz, noise=0.02):
        return passing(ARRAYS[name], wave(ARRAYS[name], hoot(pitch_hz), 30), noise)[0].sigma_deg

    assert sigma_deg("large", 400) < 2 and 3 < sigma_deg("seven", 400) < 4
    assert sigma_deg("seven", 1200) < 2 and 5 < sigma_deg("respeaker", 400) < 7
    assert sigma_deg("seven", 400, noise=0.8) > sigma_deg("seven", 400) + 0.3


@pytest.mark.parametrize("name", ["seven", "respeaker"])
def test_a_song_does_not_hide_a_hoot(field, name):
    song = wave(ARRAYS[name], field.calls[0][:RATE_HZ], 100)
    found = passing(ARRAYS[name], song + wave(ARRAYS[name], hoot(450), 45))
    assert sorted(one.azimuth_deg for one in found) == pytest.approx([45, 100], abs=2)


@pytest.mark.parametrize("name", ["seven", "respeaker"])
@pytest.mark.parametrize("where", ["at the capsules", "in the trees"])
def test_gusts_of_wind_are_no_calls(name, where):
    rng, microphones = np.random.default_rng(0), ARRAYS[name]
    rumble = rng.standard_normal((len(microphones), len(HZ), 2)) @ [1, 1j]
    if where == "in the trees":  # Each of the very narrow bins has a direction of its own.
        directions = rng.standard_normal((3, len(HZ)))
        rumble = rumble[0] * delays(
            microphones @ directions / np.hypot.reduce(directions) / 343, SIZE
        )
    wind = np.tile(np.fft.irfft(rumble / np.sqrt(1 + (HZ / 420) ** 12)).T, (4, 1))
    gusts = np.exp(0.7 * signal.resample(rng.standard_normal(16), len(wind)))
    assert not passing(microphones, wind / wind.std() * gusts[:, None], noise=0.4)


PERCHES_M = np.array([[2.0, 1.0, 3.0], [-6.0, 5.0, 4.0], [4.0, -8.0, 2.0]])


@pytest.fixture(scope="module")
def owls():
    """Three arrays (n, 3, 7) with phase errors of 2°, and a hoot from each perch in turn."""
    rng = np.random.default_rng(0)
    poses = np.c_[ARRAYS_M[:, :2], np.radians(YAWS_DEG)]
    places = np.insert(to_world(poses[:, None], MICROPHONES_M), 2, 1.2, axis=2).reshape(-1, 3)
    audio = 0.003 * rng.standard_normal((8 * RATE_HZ, 21))
    for index, (perch_m, pitch_hz) in enumerate(zip(PERCHES_M, (380, 450, 560), strict=True)):
        call = heard(hoot(pitch_hz), perch_m, places)
        audio[(1 + 2 * index) * RATE_HZ :][: len(call)] += call
    turns = np.exp(1j * np.radians(rng.normal(0, 2, 21)))
    audio = np.fft.irfft(np.fft.rfft(audio, axis=0) * turns, axis=0)
    return audio.reshape(-1, 3, 7).astype(np.float32)


def assert_holds(perch_m, point_m, covariance):
    miss_m = point_m - perch_m[:2]
    assert miss_m @ np.linalg.solve(covariance, miss_m) < CHI2_95
    assert np.linalg.norm(miss_m) < 1.5 and np.trace(covariance) < 1.5**2


def test_a_survey_places_each_hoot_within_its_ellipse(owls, tmp_path):
    write_layout(path := tmp_path / "site.yaml", tmp_path / "mics.csv")
    path.write_text(path.read_text() + "yaw_sigma_deg: 0.1\nsigma_m: 0.01\n")
    for index, name in enumerate("abc"):
        soundfile.write(tmp_path / f"{name}.wav", owls[:, index], RATE_HZ)
    events = Survey(Site.read(path), SurveySettings(), tmp_path / "heard").run().events
    sources = np.sort(events[events["label"] == LABELS.index(SOURCE)], order="start_s")
    for perch_m, row in zip(PERCHES_M, sources, strict=True):
        assert_holds(perch_m, np.r_[row["x"], row["y"]], row["covariance"].reshape(2, 2))


def test_live_arrays_do_so_too(owls, triangle):
    settings, fixes = FusionSettings(), []
    fusion = LiveFusion(triangle, settings, 1.5)
    streams = [ArrayStream(Microphones(MICROPHONES_M), settings) for _ in range(3)]
    for first in range(0, len(owls), RATE_HZ // 10):
        for array, stream in enumerate(streams):
            samples = owls[first : first + RATE_HZ // 10, array]
            for step in stream.push(AudioBlock(first / RATE_HZ, first, samples, RATE_HZ)):
                fusion.add(array, step.time_s, step.rows, step.time_s)
        fixes += fusion.fixes(first / RATE_HZ) or []
    sources = [fix for fix in fixes if fix.label(settings.threshold) == SOURCE]
    assert {int(fix.start_s - 0.5) // 2 for fix in sources} == {0, 1, 2}
    for fix in sources:
        place = fix.place
        assert_holds(PERCHES_M[int(fix.start_s - 0.5) // 2], place.position_m[:2], place.covariance)
