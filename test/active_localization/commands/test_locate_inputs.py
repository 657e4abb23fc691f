"""`locate` and `calibrate` on an open array, and on what other programs made of one."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import soundfile
from foreign_messages import audio_info, odas_hop, odometry, pcm_bytes, pcm_numbers, write_bag
from open_arrays import LAYOUTS, write_table

from active_localization.evaluation.suites.robot import calibration_drive
from active_localization.offline import reports
from audition_core.audio_table import AudioBlock
from audition_core.drive import DriveSettings
from audition_core.errors import InputWarning
from audition_core.files.poses import write_poses
from audition_core.geometry import to_local
from audition_core.pose_track import PoseTrack
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator
from sim_bridge.world.placement import Placement

START_S = 1.7e9
SOURCE_M = np.array([1.0, 2.2])


def driven(mics, duration_s=12):
    """Round a circle in the default room, past a talker 0.8 m above the microphones."""
    start, source_m = np.array([3.0, 2.0, 0]), np.array([4.0, 4.2, 1.8])
    scene = SceneSettings(mics=mics, t60_s=0.2, max_pause_s=0.5, mic_gain_sigma_db=1)
    world = Simulator(scene, DriveSettings(), Placement(*[source_m] * 3, start, start[:2]))
    ticks = [world.step(np.array([0.2, 0.25])) for _ in range(10 * duration_s)]
    poses = np.array([[0, 0, 0, 0], *([tick.time_s, *tick.odometry] for tick in ticks)])
    return np.vstack([tick.ears for tick in ticks]), poses


@pytest.fixture(scope="module")
def drive():
    """As the six channels of a ReSpeaker, with its processed one first."""
    audio, poses = driven("respeaker_usb")
    return np.c_[audio.mean(axis=1), audio, 0 * audio[:, 0]], poses


def files(folder, audio, poses):
    soundfile.write(folder / "audio.wav", audio, 16_000, "FLOAT")
    write_poses(folder / "poses.csv", poses)
    return folder / "audio.wav", "--poses", folder / "poses.csv"


def located(cli, *arguments):
    status, out, err = cli("locate", *arguments, "--json")
    assert status == 0, err
    result = json.loads(out)
    assert np.hypot(*(SOURCE_M - [result["x_m"], result["y_m"]])) < 0.3
    return result


@pytest.mark.parametrize("dead", [False, True])
def test_a_respeaker_finds_the_talker_also_with_a_dead_microphone(cli, tmp_path, drive, dead):
    audio, poses = drive[0].copy(), drive[1]
    audio[64_000:, 3] *= not dead
    warnings = located(cli, *files(tmp_path, audio, poses), "--mics", "respeaker_usb")["warnings"]
    assert ["microphone 3 is" in text for text in warnings] == [True] * dead


def test_bearing_and_python_name_a_dead_microphone_too(cli, tmp_path, drive):
    audio, poses = drive[0][:32_000, 1:5] * [1, 0, 1, 1], drive[1]
    _, _, err = cli("bearing", files(tmp_path, audio, poses)[0], "--mics", "respeaker_usb")
    assert "microphone 2 is" in err
    blocks = [AudioBlock(i / 16_000, i, audio[i : i + 320]) for i in range(0, len(audio), 320)]
    with pytest.warns(InputWarning, match="microphone 2 is"):
        list(reports(blocks, PoseTrack.of(poses[:, 0], poses[:, 1:]), {"mics": "respeaker_usb"}))


def test_tracks_never_replace_the_microphones_table(cli, tmp_path, drive):
    mics = write_table(tmp_path, LAYOUTS["square"])
    flags = "--mics", mics, "--tracks", mics, "--overwrite"
    status, _, err = cli("locate", *files(tmp_path, drive[0][:16_000, 1:5], drive[1]), *flags)
    assert status == 2 and "is a part of the input" in err
    assert np.loadtxt(mics, delimiter=",", skiprows=1) == pytest.approx(LAYOUTS["square"])


@pytest.mark.parametrize("layout", ["triangle off the origin", "slanted line"])
def test_so_do_other_layouts(cli, tmp_path, layout):
    mics = write_table(tmp_path, LAYOUTS[layout])
    located(cli, *files(tmp_path, *driven(mics, 24)), "--mics", mics)


def test_copies_of_one_channel_are_refused(cli, tmp_path, drive):
    recording = files(tmp_path, drive[0][:16_000, [0] * 4], drive[1])
    status, _, err = cli("locate", *recording, "--mics", "respeaker_usb")
    assert status == 2 and "all channels hold the same signal" in err


def hops(poses, source_m=SOURCE_M, track=5):
    """Each 8 ms: its time, and a tracked source that scatters by 2 degrees."""
    times_s = np.arange(0, 12, 0.008)
    at = np.column_stack([np.interp(times_s, poses[:, 0], column) for column in poses.T[1:]])
    offsets_m = np.c_[to_local(at, source_m), np.full(len(at), 0.8)]
    directions = offsets_m / np.linalg.norm(offsets_m, axis=1, keepdims=True)
    directions += np.random.default_rng(track).normal(0, 0.035, directions.shape)
    return [(t, [(track, *u, 0.9)]) for t, u in zip(times_s, directions, strict=True)]


def bag_of(folder, drive, kind):
    audio, poses = drive
    topics = {"/odom": [(START_S + t, odometry(pose, START_S + t)) for t, *pose in poses]}
    parts = np.split((audio * 2**15).astype("<i2"), len(audio) // 512)
    timed = [(START_S + 0.032 * index, part) for index, part in enumerate(parts)]
    if kind == "sst":
        heard = [(START_S + t, odas_hop(kind, sources, START_S + t)) for t, sources in hops(poses)]
    elif kind == "numbers":
        heard = [(t + 0.032, pcm_numbers(part, t)) for t, part in timed]
    else:
        heard = [(t + 0.032, pcm_bytes(part.tobytes())) for t, part in timed]
        topics["/mic/audio_info"] = [(START_S + 5, audio_info(6))]
    return write_bag(folder / "bag", topics | {"/mic/heard": heard})


@pytest.mark.parametrize("kind", ["bytes", "numbers", "sst"])
def test_a_bag_of_another_packages_messages(cli, tmp_path, drive, kind):
    bag = bag_of(tmp_path, drive, kind)
    assert "choose from /mic/heard with --audio-topic" in cli("locate", bag)[2]
    with closing(sqlite3.connect(bag / "bag.db3")) as base, base:
        base.execute("DELETE FROM message_definitions")  # Humble stores none.
    mics = ["--mics", "respeaker_usb"] * (kind != "sst")
    located(cli, bag, "--audio-topic", "mic/heard", *mics)
    if mics:
        assert (
            "describe an array with --mics" in cli("locate", bag, "--audio-topic", "/mic/heard")[2]
        )
    else:
        refusal = cli("locate", bag, "--bearing-topic", "heard", "--preset", "paper")[2]
        assert "needs the audio itself" in refusal


def odas_files(folder, poses, *places_m):
    names = ("id", "x", "y", "z", "activity")
    tracks = zip(*(hops(poses, at_m, id_) for id_, at_m in enumerate(places_m, 1)), strict=True)
    objects = (
        {"timeStamp": stamp, "src": [dict(zip(names, one, strict=True)) for _, (one,) in heard]}
        for stamp, heard in enumerate(tracks, 1)
    )
    (folder / "sst.json").write_text("\n".join(map(json.dumps, objects)))
    write_poses(folder / "poses.csv", poses)
    return folder / "sst.json", "--poses", folder / "poses.csv"


def test_odass_own_file(cli, tmp_path, drive):
    recording = odas_files(tmp_path, drive[1], SOURCE_M)
    (warning,) = located(cli, *recording)["warnings"]
    assert "128 samples at 16 kHz, which makes 12.0 s" in warning
    assert not located(cli, *recording, "--set", "odas_hop_s=0.008")["warnings"]
    status, _, err = cli("locate", *recording, "--set", "target_band_hz=2900-3400")
    assert status == 2 and "bearings carry no sound" in err


@pytest.mark.parametrize("count", [2, 3])
def test_tracks_of_odas_at_once_are_as_many_sources(cli, tmp_path, drive, count):
    places_m = np.array([SOURCE_M, [-1.2, 0.5], [1.5, -1.0]])[:count]
    sources = json.loads(cli("locate", *odas_files(tmp_path, drive[1], *places_m), "--json")[1])
    listed_m = np.array([[each["x_m"], each["y_m"]] for each in sources["sources"]])
    assert listed_m[np.argsort(-listed_m[:, 1])] == pytest.approx(places_m, abs=0.3)


@pytest.mark.parametrize("name", ["respeaker4/{}.wav", "odas/{}.sst.json", "odas/{}.ssl.json"])
def test_a_still_robot_has_the_real_recordings_bearing_but_no_range(cli, tmp_path, data, name):
    write_poses(tmp_path / "poses.csv", np.c_[np.arange(61) / 10, np.zeros((61, 3))])
    recording = data / "arrays" / name.format("50cm_a180e19_3_1b6ede00")
    arguments = "--poses", tmp_path / "poses.csv", "--mics", "respeaker_usb", "--json"
    result = json.loads(cli("locate", recording, *arguments)[1])
    assert np.degrees(np.arctan2(result["y_m"], result["x_m"])) % 360 == pytest.approx(180, abs=3)
    assert result["status"] == "searching" and result["semi_major_m"] > 1
    assert "the range is unknown" in result["reason"]


@pytest.fixture(scope="module")
def routine():
    """A ReSpeaker that is turned by 130 degrees, behind the axle."""
    mount = {"head_x_m": -0.1, "head_y_m": 0.05, "head_yaw_deg": 130.0}
    blocks, track = calibration_drive({"seed": 50_001, "mics": "respeaker_usb", **mount})
    return np.vstack([block.samples for block in blocks]), np.c_[track.times_s, track.poses]


@pytest.mark.parametrize(
    ("channels", "mirrored"), [([0, 1, 2, 3], False), ([3, 2, 1, 0], True), ([0, 2], True)]
)
def test_calibrate_finds_an_arrays_mount_and_mirroring(cli, tmp_path, routine, channels, mirrored):
    audio, poses = routine
    recording = files(tmp_path, np.pad(audio[:, channels], ((1600, 0), (0, 0))), poses)
    mics = write_table(tmp_path, LAYOUTS["square"][sorted(channels)])
    out = cli("calibrate", *recording, "--mics", mics, "--out", tmp_path / "head.npz", "--json")[1]
    found = json.loads(out)
    assert found["swap_ears"] == mirrored and found["quality_deg"] < 3
    # A pair that is turned right round is the same as a swapped one.
    assert found["head_yaw_deg"] == pytest.approx(130 if len(channels) > 2 else -50, abs=3)
    assert [found["head_x_m"], found["head_y_m"]] == pytest.approx([-0.1, 0.05], abs=0.06)
    assert found["audio_delay_s"] == pytest.approx(0.1, abs=0.03)
    soundfile.write(recording[0], audio[:16_000, channels], 16_000, "FLOAT")
    bearing = json.loads(cli("bearing", recording[0], "--head", found["file"], "--json")[1])
    ahead_deg = np.add(
        [bearing["azimuth_deg"], *bearing["alternatives_deg"]], found["head_yaw_deg"]
    )
    assert np.abs((ahead_deg + 180) % 360 - 180).min() < 30  # It has begun to turn.


def test_calibrate_refuses_channels_out_of_order(cli, tmp_path, routine):
    recording = files(tmp_path, routine[0][:, [0, 2, 1, 3]], routine[1])
    status, _, err = cli(
        "calibrate", *recording, "--mics", "respeaker_usb", "--out", tmp_path / "a.npz"
    )
    assert status == 2 and "order of the channels" in err and not (tmp_path / "a.npz").exists()
