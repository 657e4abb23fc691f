import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

pytest.importorskip("rclpy")
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message

from active_localization.recordings.recording import open_recording
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.errors import InputError
from audition_core.ros.messages import header, pose_message, table_message

STORE = get_typestore(Stores.ROS2_JAZZY)
EARS = np.random.default_rng(0).normal(0, 0.01, (150, 1600, 2)).astype(np.float32)


def write_bag(path, topics, storage=StoragePlugin.MCAP, ticks=range(10), compressed=False):
    """Each odometry's y is its place among `topics`."""
    bag = Writer(path, version=8, storage_plugin=storage)
    if compressed:
        bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with bag:
        kinds = {True: "sensor_msgs/msg/PointCloud2", False: "nav_msgs/msg/Odometry"}
        links = [bag.add_connection(t, kinds["audio" in t], typestore=STORE) for t in topics]
        for tick in ticks:
            start_s = 1.7e9 + tick / 10
            for place, link in enumerate(links):
                if "audio" in link.topic:
                    table = audio_table(AudioBlock(start_s, 1600 * tick, EARS[tick]))
                    message = table_message(table, start_s, "head")
                else:
                    message = Odometry(header=header(start_s + 0.1, "odom"))
                    message.pose.pose = pose_message(np.array([tick / 100, place, 0]))
                bag.write(link, int((start_s + 0.1) * 1e9), serialize_message(message))
    return path


@pytest.mark.parametrize(
    ("odometry", "options", "expected"),
    [
        (["/odometry/filtered"], {}, 1),
        (["/tb/truth/odom", "/tb/wheels"], {}, 2),
        (["/ekf", "/diff_drive_controller/odom"], {}, 2),
        (["/tb/odom", "/tb/ekf"], {}, 1),
        (["/tb/odom", "/tb/ekf"], {"odom_topic": "ekf"}, 2),
        (["/tb/odom", "/odom"], {"odom_topic": "/odom"}, 2),
        (["/tb/odom", "/b/odom", "/b/ears/audio"], {"namespace": "b"}, 2),
        (
            ["/tb/odom", "/b/odom", "/b/ears/audio"],
            {},
            "/b/ears/audio, /tb/ears/audio; .*--namespace",
        ),
        (["/a", "/b"], {}, "choose from /a, /b with `--set odom_topic=NAME`"),
        (["/tb/odom"], {"odom_topic": "ekf"}, "no odometry on /tb/ekf; choose from /tb/odom"),
        ([], {}, "record /tb/odom too"),
    ],
)
def test_the_odometry_is_the_one_asked_for_or_the_only_one(tmp_path, odometry, options, expected):
    bag = open_recording(write_bag(tmp_path / "b", ["/tb/ears/audio", *odometry]), None, **options)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected), bag:
            pass
    else:
        with bag as recording:
            assert set(recording.track.poses[:, 1]) == {expected} and not recording.warnings


def test_the_commands_pass_the_topic_on_and_say_how_to_record_audio(cli, tmp_path):
    bag = write_bag(tmp_path / "two", ["/ears/audio", "/a", "/b"])
    assert json.loads(cli("locate", bag, "--set", "odom_topic=b", "--json")[1])["warnings"] == []
    err = cli("calibrate", bag, "--set", "odom_topic=b", "--out", tmp_path / "h.npz")[2]
    assert "too little sound" in err
    status, _, err = cli("locate", write_bag(tmp_path / "deaf", ["/odom"]))
    assert status == 2 and "publish_audio" in err


def recovered_ticks(path):
    """What is read must be the recording's own start, and the bag must be left as it was."""
    folder = path if path.is_dir() else path.parent
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with open_recording(path, None) as recording:
        ears = np.array([block.samples for block in recording.blocks])
    assert np.array_equal(ears[:-1], EARS[: len(ears) - 1])  # The last may end in zeros.
    assert recording.track.poses[:, 0] == pytest.approx(np.arange(len(recording.track.poses)) / 100)
    assert "was cut off" in recording.warnings[0]
    assert f"{len(ears) / 10:.1f} s of audio could be read" in recording.warnings[0]
    assert before == {file: file.read_bytes() for file in folder.iterdir()}
    return len(ears)


@pytest.mark.parametrize("zeros", [False, True], ids=["shortened", "ending in zeros"])
@pytest.mark.parametrize(
    ("storage", "compressed", "lost"),
    [
        (StoragePlugin.MCAP, False, 5),
        (StoragePlugin.MCAP, True, 90),
        (StoragePlugin.SQLITE3, False, 8),
    ],
)
def test_a_bag_that_was_cut_off_is_read_as_far_as_it_goes(
    tmp_path, storage, compressed, lost, zeros
):
    bag = write_bag(tmp_path / "bag", ["/ears/audio", "/odom"], storage, range(150), compressed)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    whole = file.read_bytes()
    assert recovered_ticks(bag) == 150
    for share, path in (0.95, bag), (0.71, file):
        file.write_bytes(whole[: int(share * len(whole))].ljust(zeros * len(whole), b"\0"))
        assert 150 * share - lost <= recovered_ticks(path) <= 150 * share + 2
    file.write_bytes(whole[:20])
    with pytest.raises(InputError, match="not a readable bag"), open_recording(bag, None):
        pass


def test_a_split_bag_is_read_in_order_up_to_its_empty_last_file(tmp_path):
    (bag := tmp_path / "bag").mkdir()
    for part in range(11):
        one = write_bag(tmp_path / f"bag_{part}", ["/ears/audio", "/odom"], ticks=[part])
        shutil.copy(next(one.glob("*.mcap")), bag / f"bag_{part}.mcap")
    (bag / "bag_11.mcap").touch()
    (bag / "metadata.yaml").touch()
    assert recovered_ticks(bag) == 11


def test_messages_that_are_still_in_sqlites_log_are_read(tmp_path):
    bag = write_bag(tmp_path / "bag", ["/ears/audio", "/odom"], StoragePlugin.SQLITE3)
    with closing(sqlite3.connect(next(bag.glob("*.db3")), isolation_level=None)) as database:
        late = database.execute("SELECT * FROM messages WHERE id > 8").fetchall()
        database.execute("DELETE FROM messages WHERE id > 8")
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
        shutil.copytree(bag, tmp_path / "dead")
    assert recovered_ticks(next((tmp_path / "dead").glob("*.db3"))) == 10
