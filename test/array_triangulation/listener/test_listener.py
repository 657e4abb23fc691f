import numpy as np
import pytest

from array_triangulation.directions import main_directions
from array_triangulation.listener import Listener
from array_triangulation.listener.music import covariances, exact_subspace, iterated_subspace
from array_triangulation.settings import ListenerSettings
from audition_core.audio.resampling import resample
from audition_core.geometry import unit_vectors
from audition_core.microphones import Microphones
from sim_bridge.acoustics.sounds import Playlist, load_sounds
from sim_bridge.site.layout import MICROPHONES_M, RATE_HZ
from sim_bridge.site.propagation import delays
from sim_bridge.site.reference import heard_indoors

TETRAHEDRON = 0.03 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
LINE = np.outer([-0.06, -0.02, 0.02, 0.06], [1, 0, 0])


def planted(microphones, *sources, noise=0.02):
    audio = noise * np.random.default_rng(1).standard_normal((3 * RATE_HZ, len(microphones)))
    for sound, *angles_deg in sources:
        lags_s = -microphones @ unit_vectors(*np.radians(angles_deg)) / 343
        spectrum = np.fft.rfft(np.r_[np.zeros(RATE_HZ // 2), sound], len(audio))
        audio += np.fft.irfft(spectrum * delays(lags_s, len(audio))).T
    return audio.astype(np.float32)


def rows_of(audio, microphones=MICROPHONES_M, rate_hz=RATE_HZ, block=10**6):
    listener = Listener(Microphones(microphones), rate_hz, ListenerSettings())
    blocks = np.split(audio, range(block, len(audio), block))
    return np.concatenate([step.rows for part in blocks for step in listener.push(part)])


def found(audio, *arguments):
    directions = main_directions([rows_of(audio, *arguments)], 3)
    return np.array([[one.azimuth_deg, one.elevation_deg] for one in directions])


@pytest.mark.parametrize("call", [0, 5, 9])  # From 2 kHz to above 8 kHz.
@pytest.mark.parametrize(("microphones", "elevation"), [(MICROPHONES_M, 33), (TETRAHEDRON, -22)])
def test_a_planted_direction_is_found_finer_than_the_grid(field, call, microphones, elevation):
    audio = planted(microphones, (field.calls[call], 72.4, elevation))
    assert found(audio, microphones)[0] == pytest.approx([72.4, elevation], abs=0.4)


@pytest.mark.parametrize("rate_hz", [16_000, 22_050, 48_000])
def test_at_any_rate(field, rate_hz):
    audio = resample(planted(MICROPHONES_M, (field.calls[0], -130, 20)), RATE_HZ, to_hz=rate_hz)
    assert found(audio, MICROPHONES_M, rate_hz) == pytest.approx(np.array([[-130, 20]]), abs=0.5)


def test_two_at_once_with_the_louder_first(field):
    audio = planted(MICROPHONES_M, (0.4 * field.calls[0], 10, 20), (field.calls[1], -50, 40))
    assert found(audio) == pytest.approx(np.array([[-50, 40], [10, 20]]), abs=1.5)


def test_a_line_keeps_both_mirror_images(field):
    azimuths = found(planted(LINE, (field.calls[0], 50, 0)), LINE)[:, 0]
    assert sorted(azimuths) == pytest.approx([-50, 50], abs=1)


def test_the_gain_and_the_block_size_change_nothing(field):
    audio = planted(MICROPHONES_M, (field.calls[0], 10, 20))
    loud, quiet = rows_of(100 * audio), rows_of(audio / 1000, block=777)
    assert len(loud) == len(quiet) > 5
    assert quiet["azimuth"] == pytest.approx(loud["azimuth"], abs=0.01)
    assert quiet["power"] == pytest.approx(loud["power"] - 100, abs=0.1)


def test_a_track_keeps_its_id_over_a_short_pause_only(field):
    note, short, long = field.calls[0][: RATE_HZ // 4], np.zeros(RATE_HZ // 3), np.zeros(RATE_HZ)
    rows = rows_of(planted(MICROPHONES_M, (np.r_[note, short, note, long, note], 10, 20)))
    assert len(set(rows["id"][rows["time_s"] < 1.5])) == 1 and len(set(rows["id"])) == 2


def test_a_dead_channel_is_left_out(field):
    audio = planted(MICROPHONES_M, (field.calls[0], 10, 20)) * (np.arange(7) != 2)
    assert found(audio)[0] == pytest.approx([10, 20], abs=1)


def test_channels_that_carry_only_a_converters_noise_are_dead_too(field):
    audio = planted(MICROPHONES_M, (field.calls[0], 10, 20)) * [1, 1, 1e-3, 1, 1e-3, 1e-3, 1e-3]
    assert found(audio.astype(np.float32))[0] == pytest.approx([10, 20], abs=2)


@pytest.mark.parametrize("gain", [0, 1e-3])
def test_a_muted_stretch_does_not_make_a_river_sing(gain):
    river = planted(MICROPHONES_M, (np.random.default_rng(0).standard_normal(10**5), 40, 10))
    river = river[RATE_HZ:]
    rows = rows_of(np.vstack([river, river, np.float32(gain) * river, river, river]))
    assert rows["steady"].any() and rows["steady"].mean() > 0.95


def test_a_slight_tilt_makes_no_mirror_image(field):
    tilted = MICROPHONES_M + np.outer(MICROPHONES_M[:, 0], [0, 0, 0.05])
    rows = rows_of(planted(tilted, (field.calls[0], 70, 25)), tilted)
    assert rows["elevation"] == pytest.approx(25, abs=3)


def test_it_says_what_a_geometry_cannot_do():
    def caveats(microphones):
        listener = Listener(Microphones(microphones), RATE_HZ, ListenerSettings())
        return " ".join(listener.caveats(range(len(microphones))))

    assert not caveats(MICROPHONES_M) and "mirror image" in caveats(LINE)
    assert "only up to 46" in caveats(10 * MICROPHONES_M)


@pytest.mark.parametrize("noise", [0, 1])
def test_silence_and_hiss_have_no_direction(noise):
    assert not len(rows_of(planted(MICROPHONES_M, noise=noise)))


def test_a_sound_that_never_pauses_is_steady():
    audio = planted(MICROPHONES_M, (np.random.default_rng(0).standard_normal(10**5), 40, 10))
    (direction,) = main_directions([rows_of(audio[RATE_HZ:])], 2)
    assert direction.steady and direction.azimuth_deg == pytest.approx(40, abs=0.5)


def test_a_talker_in_a_dry_room_is_not_steady():
    sound = Playlist(load_sounds("speech"), (0.5, 1.5), np.random.default_rng(0)).read(200_000)
    source_m, size_m = np.array([3.0, 2.5, 1.3]), np.array([8.0, 6, 3])
    audio = heard_indoors(sound, source_m, MICROPHONES_M + 1, size_m, 0.15)
    audio += audio.std() / 30 * np.random.default_rng(1).standard_normal(audio.shape, np.float32)
    rows = rows_of(audio, rate_hz=16_000)
    assert len(rows) > 50 and not rows["steady"].any()


def test_iteration_finds_the_exact_subspace():
    parts = np.random.default_rng(0).standard_normal((2, 50, 7, 10)).astype(np.float32)
    covariance = covariances((parts[0] + 1j * parts[1]) * np.c_[[30, 5, 1, 1, 1, 1, 1]])
    exact, iterated = exact_subspace(covariance, 2), iterated_subspace(covariance.copy(), 2)
    assert iterated[0] == pytest.approx(exact[0], rel=0.01)
    assert np.abs(np.sum(exact[1].conj() * iterated[1], axis=1)).min() > 0.99
