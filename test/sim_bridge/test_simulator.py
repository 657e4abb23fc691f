import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose

from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.geometry import to_local
from sim_bridge.acoustics.sounds import load_sounds
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator
from sim_bridge.world.placement import Placement, place


@pytest.mark.parametrize("floor", [(4, 4), (10, 4), (8, 6)])
def test_places_keep_the_stated_distances(floor):
    settings = SceneSettings(room_length_m=floor[0], room_width_m=floor[1])
    for seed in range(30):
        places = place(settings, np.random.default_rng(seed))
        assert 1.6 < np.linalg.norm(places.start[:2] - places.source_m[:2]) <= 5
        assert np.linalg.norm(places.start[:2] - places.goal_m) > (2.8 if floor == (4, 4) else 3)
        assert np.linalg.norm(places.moved_source_m - places.source_m) == pytest.approx(2)
        assert abs(places.source_m[2] - 1) <= 0.5


def test_the_truth_is_relative_to_the_robot_despite_drift():
    world = Simulator(SceneSettings(t60_s=0, turn_drift=0.1), DriveSettings())
    for _ in range(30):
        sensed = world.step(np.array([0.05, 1.0]))
    seen = to_local(sensed.odometry, world.in_odometry_frame(world.source_m[:2]))
    assert_allclose(seen, to_local(world.base.pose, world.source_m[:2]))


def test_snr_is_that_of_the_direct_sound_at_two_metres(tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 64_000), 16_000)
    source = np.array([4.0, 3, 1])
    places = Placement(source, source, source, np.array([2.0, 3, 0]), np.zeros(2))
    world = Simulator(SceneSettings(t60_s=0, sounds=str(tmp_path)), DriveSettings(), places)
    quiet = np.vstack([world.step(np.zeros(2)).ears for _ in range(4)])
    loud = np.vstack([world.step(np.array([0, 1.8])).ears for _ in range(37)])[3200:]
    assert 10 * np.log10(loud.var() / quiet.var()) == pytest.approx(20, abs=1.5)


def test_a_folder_of_sounds_as_people_keep_it(tmp_path):
    tone = np.sin(np.arange(44_100) / 10)
    (tmp_path / "more").mkdir()
    soundfile.write(tmp_path / "A.WAV", np.stack([tone, -tone], axis=1) / 100, 44_100)
    soundfile.write(tmp_path / "more" / "b.flac", tone[:8000] / 2, 8000)
    soundfile.write(tmp_path / "silent.wav", 0 * tone, 44_100)
    for name in "notes.txt", "._A.WAV":
        (tmp_path / name).write_text("not audio")
    clips = load_sounds(str(tmp_path))
    assert [len(clip) for clip in clips] == [16_000, 16_000]
    assert_allclose([clip.std() for clip in clips], 1, atol=0.01)


def test_a_folder_without_sounds_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no audio"):
        load_sounds(str(tmp_path))


def test_ego_noise_rises_with_speed_to_the_sources_level_at_two_metres():
    world = Simulator(SceneSettings(own_noise=True, source_on=False, snr_db=60), DriveSettings())
    standing, turning = (
        np.std([world.step(np.array([0, turn])).ears for _ in range(20)]) for turn in (0, 1.81)
    )
    assert turning == pytest.approx(0.01 / 2, rel=0.1) and standing < 0.7 * turning


def quiet_room(**values):
    far_m, start = np.array([7.0, 5, 1]), np.array([1.0, 1, 0])
    places = Placement(far_m, far_m, far_m - [0, 1, 0], start, np.zeros(2))
    scene = SceneSettings(t60_s=0, snr_db=80, sounds="alarm", min_pause_s=0, **values)
    return Simulator(scene, DriveSettings(), places)


def loudness(world):
    return np.std([world.step(np.zeros(2)).ears for _ in range(5)][2:])


@pytest.mark.parametrize("index", [0, 1, 2, None])
def test_any_source_can_be_moved_and_a_talker_added(index):
    world = quiet_room(second_source="noise")
    world.put(None, np.array([6.0, 5]))
    before, places_m = loudness(world), world.sources_m[:, :2].tolist()
    world.put(index, np.array([1.6, 1]))
    places_m[slice(3, 3) if index is None else slice(index, index + 1)] = [[1.6, 1]]
    assert world.sources_m[:, :2].tolist() == places_m and loudness(world) > 3 * before
    assert world.talkers_m[:, :2].tolist() == [places_m[0], *places_m[2:]]


@pytest.mark.parametrize(
    ("index", "place_m", "cause"),
    [
        (0, (-1, 1), "no free floor"),
        (None, (np.nan, 1), "no free floor"),
        (0, (1.1, 1), "the robot stands"),
        (1, (3, 3), "no such source"),
    ],
)
def test_a_place_that_cannot_be_is_refused(index, place_m, cause):
    world = quiet_room()
    with pytest.raises(InputError, match=cause):
        world.put(index, np.array(place_m, float))
    assert world.sources_m.tolist() == [[7, 5, 1]]
