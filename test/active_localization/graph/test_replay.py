"""A bag is played into the real nodes as `ros2 bag play --clock` does it."""

import json

import numpy as np
import pytest
from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_typestore

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2

from active_localization.graph.description import robot_graph
from active_localization.graph.one_process import make_node
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.codec import stamp_s
from audition_core.drive import DriveSettings
from audition_core.ros.messages import stamp, table_message
from sim_bridge.outputs import odometry_message, scan_message
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator
from sim_bridge.world.placement import Placement

KINDS = {"/odom": Odometry, "/scan": LaserScan, "/ears/audio": PointCloud2}
START_S, DELAY_S, CLOCK_STEP_S = 1.7e9, 0.004, 0.025


@pytest.fixture(scope="module")
def drive():
    """The ticks of 12 s, and the truth."""
    scene = SceneSettings(seed=1, t60_s=0, max_pause_s=0.5, room_length_m=6, room_width_m=5)
    places = Placement(*[np.array([3.5, 2.5, 1])] * 3, np.array([2.0, 2, 0]), np.zeros(2))
    world = Simulator(scene, DriveSettings(), places)
    ticks = [world.step(np.array([0.23, 0.45])) for _ in range(120)]
    return ticks, world.in_odometry_frame(world.source_m[:2])


def record(path, ticks, base_clock_s):
    """The base stamps by its own clock, and the recorder by the robot's."""
    store = get_typestore(Stores.ROS2_JAZZY)
    with Writer(path, version=8) as bag:
        links = [
            bag.add_connection(
                topic, f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}", typestore=store
            )
            for topic, kind in KINDS.items()
        ]
        for tick in ticks:
            now_s = START_S + tick.time_s
            block = AudioBlock(now_s - 0.1, tick.first_sample, tick.ears)
            messages = [
                odometry_message(now_s + base_clock_s, "odom", tick.odometry, np.zeros(2)),
                scan_message(now_s + base_clock_s, tick.ranges_m),
                table_message(audio_table(block), block.start_s, "head"),
            ]
            for order, (link, message) in enumerate(zip(links, messages, strict=True)):
                bag.write(link, round((now_s + DELAY_S) * 1e9) + order, serialize_message(message))
    return path


def play(ros, path, behind_s):
    """The last estimate. After the first second, the nodes run `behind_s` behind /clock."""
    values = {"use_sim_time": True, "listen_only": True, "audio_topic": "ears/audio"}
    nodes = [make_node(spec) for spec in robot_graph(values, "")]
    heard = []
    for node in nodes:
        ros.spin_too(node)
        for each in node.subscriptions:
            each.callback = lambda message, take=each.callback: (
                take(message),
                heard.append(message),
            )
    estimates = ros.record(PoseWithCovarianceStamped, "source/estimate")
    out = {t: ros.create_publisher(kind, t, 10) for t, kind in KINDS.items()}
    clock = ros.create_publisher(Clock, "/clock", 1)
    ros.wait_for(lambda: all(each.get_subscription_count() for each in out.values()))
    with Reader(path) as bag:
        for link, at_ns, data in bag.messages():
            now_s = at_ns * 1e-9 - CLOCK_STEP_S / 2  # /clock has last come a little earlier.
            now_s += behind_s * (now_s > START_S + 1)

            def is_set(now_s=now_s):
                if not (done := all(abs(node.now_s() - now_s) < 1e-3 for node in nodes)):
                    clock.publish(Clock(clock=stamp(now_s)))
                return done

            ros.wait_for(is_set)
            heard.clear()
            out[link.topic].publish(data)
            ros.wait_for(lambda link=link: any(type(each) is KINDS[link.topic] for each in heard))
    ros.wait_for(lambda: estimates and stamp_s(estimates[-1]) > START_S + 11.85)
    place = next(each for each in estimates if stamp_s(each) > START_S + 11.85).pose.pose.position
    return np.array([place.x, place.y])


@pytest.mark.parametrize(("base_clock_s", "behind_s"), [(0, 0.5), (-2, 0)])
def test_a_played_bag_gives_the_answer_of_locate(ros, cli, drive, tmp_path, base_clock_s, behind_s):
    ticks, truth_m = drive
    bag = record(tmp_path / "bag", ticks, base_clock_s)
    located = json.loads(cli("locate", bag, "--json")[1])
    played_m = play(ros, bag, behind_s)
    assert np.linalg.norm(played_m - truth_m) < 0.3
    assert played_m == pytest.approx(
        [located["x_m"], located["y_m"]], abs=0.1 if base_clock_s else 1e-3
    )
