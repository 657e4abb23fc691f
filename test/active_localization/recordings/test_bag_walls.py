import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

pytest.importorskip("rclpy")
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from sensor_msgs.msg import LaserScan

from active_localization.recordings.recording import open_recording
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import LidarSettings, Scan
from audition_core.ros.messages import grid_message, header, pose_message, table_message

STORE = get_typestore(Stores.ROS2_JAZZY)
GRID = OccupancyGrid(np.array([[0, 100, -1], [0, 0, 0]], np.int8), 0.5, np.array([1.0, 2.0, 0.0]))
START_S = 1.7e9


def transform(parent, child, x, yaw):
    def make(name, *fields):
        return STORE.types[name.replace("/", "/msg/")](*fields)

    turn = make("geometry_msgs/Quaternion", 0.0, 0.0, np.sin(yaw / 2), np.cos(yaw / 2))
    placed = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", x, 0.0, 0.0), turn)
    head = make("std_msgs/Header", make("builtin_interfaces/Time", 0, 0), parent)
    each = make("geometry_msgs/TransformStamped", head, child, placed)
    return STORE.serialize_cdr(make("tf2_msgs/TFMessage", [each]), "tf2_msgs/msg/TFMessage")


def sights(path, tf=True, lidar_clock_s=0.0, given=None):
    rows = [(0.0, "/map", "nav_msgs/msg/OccupancyGrid", grid_message(GRID, header(0, "map")))]
    for at_s, topic, *edge in [
        (0.0, "/tf_static", "base", "plate", 0.1, 0.0),
        (0.0, "/tf_static", "plate", "laser", 0.0, np.pi / 2),
        (0.0, "/tf", "map", "odom", 0.5, 0.0),
        (1.5, "/tf", "map", "odom", 0.7, 0.0),
    ] * tf:
        rows.append((at_s, topic, "tf2_msgs/msg/TFMessage", transform(*edge)))
    noise = np.random.default_rng(0).normal(0, 0.01, (30, 1600, 2)).astype(np.float32)
    for tick, at_s in enumerate(np.arange(30) / 10):
        now_s = START_S + at_s
        audio = table_message(
            audio_table(AudioBlock(now_s - 0.1, 1600 * tick, noise[tick])), now_s - 0.1, "head"
        )
        odometry = Odometry(header=header(now_s, "odom"), child_frame_id="base")
        odometry.pose.pose = pose_message(np.array([at_s / 10, 0, 0]))
        scan = LaserScan(header=header(now_s + lidar_clock_s, "laser"), ranges=[1.0], range_max=3.5)
        rows += [
            (at_s, "/tb/ears/audio", "sensor_msgs/msg/PointCloud2", audio),
            (at_s, "/tb/odom", "nav_msgs/msg/Odometry", odometry),
            (at_s, "/tb/scan", "sensor_msgs/msg/LaserScan", scan),
            (at_s, "/other/scan", "sensor_msgs/msg/LaserScan", LaserScan(ranges=[2.0])),
        ]
    with Writer(path, version=8) as bag:
        kinds = {topic: kind for _, topic, kind, _ in rows}
        links = {
            topic: bag.add_connection(topic, kind, typestore=STORE) for topic, kind in kinds.items()
        }
        for at_s, topic, _, message in sorted(rows, key=lambda row: row[0]):
            raw = message if "tf" in topic else serialize_message(message)
            bag.write(links[topic], int((START_S + at_s) * 1e9), raw)
    with open_recording(path, None) as recording:
        seen = list(recording.sights(LidarSettings(lidar_yaw_deg=180), given))
    scans = [each for each in seen if isinstance(each[1], Scan)]
    return scans, [grid for _, grid in seen if isinstance(grid, OccupancyGrid)]


@pytest.mark.parametrize("lidar_clock_s", [0.0, -86_400.0])
def test_tf_places_the_lidar_and_the_map_and_scans_get_the_poses_clock(tmp_path, lidar_clock_s):
    scans, maps = sights(tmp_path / "bag", lidar_clock_s=lidar_clock_s)
    assert [time_s - START_S for time_s, _ in scans] == pytest.approx(np.arange(30) / 10, abs=1e-3)
    assert scans[0][1].points_m(np.zeros((1, 3)))[0] == pytest.approx([0.1, 1.0])
    assert [grid.origin[0] for grid in maps] == pytest.approx([0.5, 0.5, 0.3])
    assert np.array_equal(maps[0].cells, GRID.cells)


def test_without_tf_the_settings_place_the_lidar_and_only_a_given_map_is_used(tmp_path):
    scans, maps = sights(tmp_path / "bag", tf=False)
    assert scans[0][1].points_m(np.zeros((1, 3)))[0] == pytest.approx([-1.0, 0.0]) and not maps
    assert sights(tmp_path / "given", tf=False, given=GRID)[1][0] is GRID
