import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy import signal

from active_localization.calibration import training
from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.closed_loop import ClosedLoop
from audition_core.audio.files import read_audio
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.files.poses import read_poses, write_poses
from audition_core.geometry import lateral_angle, to_world, unit_vectors
from audition_core.geometry.ellipses import semi_major_m
from localizer.paper.model_files import load_model


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """A folder with ears.wav and poses.csv, the ticks that they hold, and the true position."""
    folder = tmp_path_factory.mktemp("drive")
    # A weave and then an arc past the source, with no scans, as `locate` gets none here.
    loop, times_s = ClosedLoop({"seed": 3}), np.arange(220) / 10
    turns = 0.12 + np.where(times_s < 15, 0.7 * np.cos(1.2 * times_s), 0.25)
    ticks = [loop.step(np.array([0.22, turn]), looking=False) for turn in turns]
    soundfile.write(folder / "ears.wav", np.vstack([tick.sensed.ears for tick in ticks]), 16_000)
    write_poses(
        folder / "poses.csv", np.array([[t.sensed.time_s, *t.sensed.odometry] for t in ticks])
    )
    return folder, ticks, ticks[-1].talkers_m[0]


def position(stdout):
    result = json.loads(stdout)
    assert np.shape(result["covariance"]) == (2, 2)
    return np.array([result["x_m"], result["y_m"]])


@pytest.mark.parametrize(
    ("name", "rate_hz", "subtype", "gain"),
    [
        ("a.wav", 48_000, "PCM_24", 0.01),
        ("a.FLAC", 44_100, "PCM_16", 1),
        ("a.ogg", 32_000, "VORBIS", 1),
        ("a.mp3", 44_100, None, 1),
        ("a.wav", 192_000, "FLOAT", 2**31),
        ("a.wav", 8000, "FLOAT", 1e-4),
    ],
)
def test_bearing_reads_common_formats(
    cli, tmp_path, anechoic, speech, name, rate_hz, subtype, gain
):
    ears = gain * signal.resample_poly(anechoic(speech, -35), rate_hz, 16_000)
    soundfile.write(tmp_path / name, ears, rate_hz, subtype)
    status, out, _ = cli("bearing", tmp_path / name, "--json")
    assert status == 0
    assert json.loads(out) == {
        "file": str(tmp_path / name),
        "azimuth_deg": pytest.approx(-35, abs=2),
        "alternatives_deg": [],
    }


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda ears: ears[:, 0], "is mono"),
        (lambda ears: ears[:, [0, 1, 0]], "3 channels"),
        (lambda ears: ears[:, [0, 0]], "same signal"),
        (lambda ears: ears * [1, 0] + 0.01, "right ear is dead"),
        (lambda ears: ears[:0], "no samples"),
        (lambda ears: ears * np.nan, "not finite"),
    ],
)
def test_bearing_names_an_unusable_file_and_goes_on(cli, tmp_path, anechoic, speech, spoil, cause):
    soundfile.write(tmp_path / "bad.wav", spoil(anechoic(speech, 20)), 16_000, "FLOAT")
    soundfile.write(tmp_path / "good.wav", anechoic(speech, 20), 16_000)
    status, out, err = cli("bearing", tmp_path / "bad.wav", tmp_path / "good.wav", "--json")
    assert status == 2 and "bad.wav" in err and cause in err
    assert json.loads(out)["file"].endswith("good.wav")


@pytest.mark.parametrize("level", [0, 0.01])
def test_silence_is_no_error(cli, tmp_path, drive, level):
    soundfile.write(
        tmp_path / "s.wav", np.random.default_rng(0).normal(0, level, (48_000, 2)), 16_000
    )
    for command, key in (
        (["bearing"], "azimuth_deg"),
        (["locate", "--poses", drive[0] / "poses.csv"], "x_m"),
    ):
        status, out, _ = cli(*command, tmp_path / "s.wav", "--json")
        assert (
            status == 0 and json.loads(out)[key] is None and "no sound" in json.loads(out)["reason"]
        )


def test_bearing_in_the_measured_rooms(cli, tmp_path, data, speech):
    with (data / "rooms" / "index.csv").open() as file:
        index = list(csv.DictReader(file))
    paths = [tmp_path / f"{number}.wav" for number in range(len(index))]
    for path, row in zip(paths, index, strict=True):
        ears = signal.fftconvolve(speech[:, None], read_audio(data / "rooms" / row["file"]), axes=0)
        soundfile.write(path, 0.5 * ears / abs(ears).max(), 16_000)
    found = np.radians(
        [
            json.loads(line)["azimuth_deg"]
            for line in cli("bearing", *paths, "--json")[1].splitlines()
        ]
    )
    miss_deg = abs(np.degrees(lateral_angle(found)) - [float(row["azimuth_deg"]) for row in index])
    rooms = np.array([row["room"] for row in index])
    for room, limit_deg in ("surrey_a", 2), ("surrey_c", 2), ("air_stairway", 4):
        assert miss_deg[rooms == room].mean() < limit_deg


def test_locate_with_any_origin(cli, tmp_path, drive):
    folder, _, truth = drive
    rows = np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1)
    origin = np.array([431_000.0, 5_650_000.0, 2.5])
    rows[:, 1:3], rows[:, 3] = to_world(origin, rows[:, 1:3]), rows[:, 3] + origin[2]
    write_poses(tmp_path / "moved.csv", rows)
    for poses, expected in (
        (folder / "poses.csv", truth),
        (tmp_path / "moved.csv", to_world(origin, truth)),
    ):
        status, out, _ = cli("locate", folder / "ears.wav", "--poses", poses, "--json")
        assert status == 0 and np.linalg.norm(position(out) - expected) < 0.15


def test_locate_ends_on_the_live_status_and_says_when_the_source_fell_silent(cli, tmp_path, drive):
    _, ticks, truth = drive
    # Only the report's history tells that this is found: it has stopped improving.
    within = f"found_within_m={semi_major_m(ticks[-1].report.belief.covariance) / 1.5}"
    ears = np.vstack([tick.sensed.ears for tick in ticks])
    rows = np.array([[t.sensed.time_s, *t.sensed.odometry] for t in ticks])
    rest = rows[-1] + np.outer(np.arange(1, 30), [1, 0, 0, 0])
    write_poses(tmp_path / "p.csv", np.vstack([rows, rest]))
    for silence_s, expected in (10, "found"), (17, "silent"):
        soundfile.write(tmp_path / "e.wav", np.pad(ears, ((0, silence_s * 16_000), (0, 0))), 16_000)
        command = "locate", tmp_path / "e.wav", "--poses", tmp_path / "p.csv", "--set", within
        out = cli(*command, "--json")[1]
        assert json.loads(out)["status"] == expected
        assert json.loads(out)["last_heard_s"] == pytest.approx(21.5, abs=1)
        assert np.linalg.norm(position(out) - truth) < 0.15
    assert "Status: silent; last heard at 2" in cli(*command)[1]


def test_locate_with_the_papers_preset_repeats_its_live_estimate(cli, tmp_path):
    ticks = list(ClosedLoop(PRESETS["paper"] | {"t60_s": 0}).run(3))
    soundfile.write(tmp_path / "e.wav", np.vstack([t.sensed.ears for t in ticks]), 16_000, "FLOAT")
    rows = [[0, 0, 0, 0], *([t.sensed.time_s, *t.sensed.odometry] for t in ticks)]
    write_poses(tmp_path / "p.csv", np.array(rows))
    _, out, _ = cli(
        "locate", tmp_path / "e.wav", "--poses", tmp_path / "p.csv", "--preset", "paper", "--json"
    )
    assert np.linalg.norm(position(out) - ticks[-1].report.belief.position_m) < 0.3


def test_locate_says_what_is_missing(cli, tmp_path, drive):
    (tmp_path / "late.csv").write_text("time,x,y,yaw\n1000,0,0,0\n1001,0,0,0\n")
    (tmp_path / "ms.csv").write_text("time,x,y,yaw\n0,0,0,0\n11000,1,0,0\n22000,2,0,0\n")
    usual = (drive[0] / "ears.wav", "--poses", drive[0] / "poses.csv")
    for arguments, cause in [
        ((drive[0] / "ears.wav", "--poses", tmp_path / "ms.csv"), "give seconds"),
        ((*usual, "--model", "m.json"), "add the preset paper"),
        ((*usual, "--preset", "paper", "--head", "sphere:0.18"), "make one with `train`"),
        ((drive[0] / "ears.wav", "--poses", tmp_path / "late.csv"), "do not overlap"),
        ((drive[0] / "ears.wav",), "needs --poses"),
        ((tmp_path,), "not a readable bag"),
        ((tmp_path / "none.wav", "--poses", drive[0] / "poses.csv"), "none.wav: no such file"),
    ]:
        status, out, err = cli("locate", *arguments)
        assert (status, out) == (2, "") and cause in err


@pytest.mark.parametrize(
    ("storage", "offset_s"),
    [(StoragePlugin.MCAP, 0), (StoragePlugin.SQLITE3, 2), (StoragePlugin.MCAP, -90 * 86_400)],
)
def test_locate_in_a_bag_whatever_the_bases_clock(cli, tmp_path, drive, storage, offset_s):
    pytest.importorskip("rclpy")
    from nav_msgs.msg import Odometry
    from rclpy.serialization import serialize_message

    from audition_core.ros.messages import header, pose_message, table_message

    _, ticks, truth = drive
    store, epoch_s = get_typestore(Stores.ROS2_JAZZY), 1.7e9
    with Writer(tmp_path / "bag", version=8, storage_plugin=storage) as bag:
        audio = bag.add_connection("/tb/ears/audio", "sensor_msgs/msg/PointCloud2", typestore=store)
        odometry = bag.add_connection("/tb/odom", "nav_msgs/msg/Odometry", typestore=store)
        bag.add_connection("/tb/truth/odom", "nav_msgs/msg/Odometry", typestore=store)
        for sensed in (tick.sensed for tick in ticks):
            now_s = epoch_s + sensed.time_s
            table = audio_table(AudioBlock(now_s - 0.1, sensed.first_sample, sensed.ears))
            pose = Odometry(header=header(now_s + offset_s, "odom"))
            pose.pose.pose = pose_message(sensed.odometry)
            bag.write(
                audio,
                int(now_s * 1e9),
                serialize_message(table_message(table, now_s - 0.1, "head")),
            )
            bag.write(odometry, int(now_s * 1e9), serialize_message(pose))
    status, out, _ = cli("locate", tmp_path / "bag", "--json")
    assert status == 0 and np.linalg.norm(position(out) - truth) < 0.15


def test_swapped_ears_give_the_right_position_and_say_so(cli, tmp_path, drive):
    folder, _, truth = drive
    soundfile.write(tmp_path / "e.wav", read_audio(folder / "ears.wav")[:, ::-1], 16_000)
    status, out, err = cli("locate", tmp_path / "e.wav", "--poses", folder / "poses.csv", "--json")
    assert status == 0 and np.linalg.norm(position(out) - truth) < 0.15
    assert json.loads(out)["ear_order"] == "swapped" and "--set swap_ears=true" in err


@pytest.fixture
def cases(data):
    return data.parent / "cases" / "poses"


def with_swapped_ears(folder, tmp_path):
    soundfile.write(tmp_path / "e.wav", read_audio(folder / "ears.flac")[:, ::-1], 16_000)
    return "locate", tmp_path / "e.wav", "--poses", folder / "poses.csv", "--head", "pair:0.18"


def test_swapped_ears_are_mended_beside_a_tv_too(cli, tmp_path, cases):
    _, out, _ = cli(*with_swapped_ears(cases.parent / "robot" / "tv", tmp_path), "--json")
    assert json.loads(out)["ear_order"] == "swapped"
    assert np.linalg.norm(position(out) - [6.2, 4.1]) < 0.3


def test_swapped_ears_that_a_moving_source_could_explain_are_refused_with_the_fix(
    cli, tmp_path, cases
):
    command = with_swapped_ears(cases.parent / "robot" / "round_corner", tmp_path)
    status, out, err = cli(*command)
    assert (status, out) == (2, "") and "add `--set swap_ears=true`" in err
    status, out, _ = cli(*command, "--set", "swap_ears=false", "--json")
    assert status == 0 and json.loads(out)["ear_order"] == "divergent"


def test_the_shared_pose_files_hold_one_track(cases):
    expected = read_poses(cases / "poses.csv")
    for name in "tum.txt", "quat.csv", "theta.csv", "timestamp.csv", "time_ns.csv":
        track = read_poses(cases / name)
        assert track.times_s == pytest.approx(expected.times_s)
        assert track.poses == pytest.approx(expected.poses, abs=1e-5)


def test_a_gap_is_left_out_and_the_ellipse_holds_the_truth(cli, cases):
    _, out, err = cli("locate", cases / "ears.flac", "--poses", cases / "gap.csv", "--json")
    miss_m = position(out) - [1.64, 2.38]
    assert miss_m @ np.linalg.solve(json.loads(out)["covariance"], miss_m) < 5.99
    assert "from 10.0 to 19.9 s; 9.9 s of audio is left out" in err


def test_unix_times_need_the_audios_start_and_other_units_are_refused(cli, tmp_path, cases):
    for command in ["locate"], ["calibrate", "--out", tmp_path / "head.npz"]:
        for name, cause in [
            ("epoch.csv", "--audio-start 1700000000"),
            ("millimetres.csv", "no base moves"),
            ("straight/degrees.csv", "heading disagrees with the path"),
        ]:
            poses = cases / name
            status, _, err = cli(*command, poses.parent / "ears.flac", "--poses", poses)
            assert status == 2 and cause in err
    epoch = cases / "ears.flac", "--poses", cases / "epoch.csv", "--json", "--audio-start"
    _, out, err = cli("locate", *epoch, "2023-11-14T23:13:20+01:00")
    clean = cli("locate", cases / "ears.flac", "--poses", cases / "poses.csv", "--json")[1]
    assert position(out) == pytest.approx(position(clean), abs=0.02) and "warning" not in err
    assert json.loads(out)["ear_order"] == "confirmed"
    assert json.loads(out)["last_heard_s"] == pytest.approx(20, abs=0.5)
    assert "must be seconds" in cli("locate", *epoch, "noon")[2]


def test_flags_and_settings_that_would_do_nothing_say_so(cli, tmp_path, drive, anechoic, speech):
    soundfile.write(tmp_path / "e.wav", anechoic(speech, 20), 16_000)
    err = cli("bearing", tmp_path / "e.wav", "--set", "particles=200", "--set", "low_hz=300")[2]
    assert "particles has no effect" in err and "low_hz" not in err
    recording = drive[0] / "ears.wav", "--poses", drive[0] / "poses.csv"
    status, _, err = cli("calibrate", *recording, "--device", "USB", "--out", tmp_path / "h.npz")
    assert status == 2 and "--device is only for a drive" in err


def test_train_remakes_the_bundled_model(cli, tmp_path):
    assert (len(training.AZIMUTHS), np.diff(training.DISTANCES_M).max()) == (72, 0.25)
    assert cli("train", "--out", tmp_path / "m.json")[0] == 0
    places = unit_vectors(np.arange(20.0))[:, :2] * np.linspace(0.4, 4, 20)[:, None]
    for variant in "regression", "bearing_only":
        remade, bundled = (
            load_model(p, variant).predict_whitened(np.zeros(3), places)
            for p in (tmp_path / "m.json", "")
        )
        assert abs(remade - bundled).max() < 0.05
    assert "exists" in cli("train", "--out", tmp_path / "m.json")[2]


def test_offline_commands_import_no_ros():
    code = (
        "import sys\n"
        "from active_localization import offline\n"
        "from active_localization.calibration import training\n"
        "from active_localization.commands.mobile import bearing, locate, train\n"
        "from active_localization.commands.measuring import evaluate\n"
        "from active_localization.evaluation.runs import folder\n"
        "from binaural_frontend.bearing import direction\n"
        "assert not {'rclpy', 'std_msgs', 'builtin_interfaces'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
