import h5py
import numpy as np
import pytest

from audition_core.errors import InputError
from audition_core.geometry import unit_vectors
from audition_core.heads.files import BUNDLED_HEAD, load_head, save_head
from audition_core.heads.head import Head

FILES = [
    "cipic/subject_021.mat",
    "cipic/subject_165.mat",
    "cipic/kemar_horizontal/large_pinna_final.mat",
    "FHK_HRIR_L2354.sofa",
    "LISTEN_1002_IRC_1002_C_HRIR.sofa",
    "UniS_Anechoic_BRIR_16k.sofa",  # Mirrored against the standard.
]


def itd_and_ild(head, azimuth_deg, elevation_deg=0.0):
    direction = unit_vectors(np.radians([azimuth_deg]), np.radians(elevation_deg))
    left, right = head.spectra(direction, 512)[0]
    lag = np.fft.irfft((right * left.conj())[:48], 8192).argmax()
    itd_us = ((lag + 4096) % 8192 - 4096) / 16 / 16_000 * 1e6
    return itd_us, 10 * np.log10(np.sum(abs(left) ** 2) / np.sum(abs(right) ** 2))


@pytest.mark.parametrize("name", FILES)
def test_sound_from_the_left_is_first_and_louder_at_the_left_ear(data, name):
    head = load_head(data / "heads" / name)
    for azimuth_deg, sign in (60, 1), (120, 1), (-60, -1):
        itd_us, ild_db = itd_and_ild(head, azimuth_deg)
        assert 450 < sign * itd_us < 720
        assert sign * ild_db > 4
    assert abs(itd_and_ild(head, 90, 60)[0]) < 0.6 * itd_and_ild(head, 90)[0]


def test_cipics_grid_agrees_with_its_ring_about_front_and_back(data):
    grid, ring = (load_head(data / "heads" / FILES[index]) for index in (0, 2))
    directions = unit_vectors(np.radians([20.0, 160.0]))
    levels = [np.log(abs(head.spectra(directions, 128)[..., 8:56])) for head in (grid, ring)]
    assert np.std(levels[0] - levels[1]) < 0.7 * np.std(levels[0] - levels[1][::-1])


def test_interpolation_gives_a_measurement_that_was_left_out():
    head = load_head()
    index = np.argmax(head.directions @ unit_vectors(np.radians(35)))
    kept = np.arange(len(head.directions)) != index
    sparse = Head(head.directions[kept], head.responses[kept], head.radius_m)
    guess = sparse.spectra(head.directions[[index]], 160)[0, :, :64]
    truth = np.fft.rfft(head.responses[index], 160)[:, :64]
    assert np.linalg.norm(guess - truth) < 0.15 * np.linalg.norm(truth)


def write_sofa(path, turn_listener=False, with_delays=False):
    """A pair 17 cm apart, with each delay in the response or in Data.Delay."""
    azimuths = np.arange(0, 360, 10.0)
    delays = np.rint(20 - 12 * np.sin(np.radians(azimuths))[:, None] * [1, -1])
    responses = np.eye(128)[np.full((36, 2), 5) if with_delays else delays.astype(int)]
    with h5py.File(path, "w") as file:
        file["Data.IR"], file["Data.SamplingRate"] = responses, [48_000.0]
        file["Data.Delay"] = delays if with_delays else [[0, 0]]
        file["ListenerPosition"] = [[0.0, 0, 0]]
        if turn_listener:
            file["SourcePosition"] = [[2.0, 0, 0]]
            file["ListenerView"] = unit_vectors(np.radians(-azimuths))
        else:
            file["SourcePosition"] = np.column_stack([azimuths, np.zeros(36), np.ones(36)])
            file["SourcePosition"].attrs["Type"] = "spherical"
    return path


@pytest.mark.parametrize("form", [{}, {"turn_listener": True}, {"with_delays": True}])
def test_the_forms_of_sofa_agree(tmp_path, form):
    head = load_head(write_sofa(tmp_path / "pair.SOFA", **form))
    assert itd_and_ild(head, 30)[0] == pytest.approx(250, abs=10)


def test_a_saved_head_opens_unchanged(tmp_path):
    save_head(load_head(), tmp_path / "head.npz")
    assert np.array_equal(load_head(tmp_path / "head.npz").responses, load_head().responses)


def test_a_head_from_a_later_version_says_so(tmp_path):
    np.savez(tmp_path / "head.npz", format_version=2)
    with pytest.raises(InputError, match="newer"):
        load_head(tmp_path / "head.npz")


@pytest.mark.parametrize("name", ["a.sofa", "a.mat", "a.npz", "a.txt"])
@pytest.mark.parametrize(
    "content", [b"", b"404: Not Found. That is all we know.", b"not a head" * 40]
)
def test_an_unusable_head_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        load_head(tmp_path / name)


def test_the_bundled_data_is_under_a_megabyte():
    assert sum(path.stat().st_size for path in BUNDLED_HEAD.parent.rglob("*.*")) < 1e6


def test_a_bare_pair_has_the_delay_of_its_spacing():
    itd_us, ild_db = itd_and_ild(load_head("pair:0.15"), 40)
    assert itd_us == pytest.approx(0.15 * np.sin(np.radians(40)) / 343 * 1e6, abs=6)
    assert abs(ild_db) < 0.1


def test_a_sphere_is_much_like_kemar():
    for azimuth_deg in 25, -60:
        sphere, kemar = (itd_and_ild(load_head(name), azimuth_deg) for name in ("Sphere:0.175", ""))
        assert sphere[0] == pytest.approx(kemar[0], rel=0.15)
        assert 0.3 < sphere[1] / kemar[1] < 1.2


@pytest.mark.parametrize("name", ["pair:15", "sphere:", "pair:nan"])
def test_a_spacing_must_be_in_metres(name):
    with pytest.raises(InputError, match="spacing"):
        load_head(name)
