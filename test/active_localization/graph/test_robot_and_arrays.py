"""A robot and three arrays round it, as the real nodes in one graph, hear one talker."""

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2

from active_localization.configuration.nodes import FRONTEND, LOCALIZER
from active_localization.graph.description import NodeSpec
from active_localization.graph.one_process import make_node
from active_localization.graph.site import site_graph
from audition_core.audio_table import EARS, AudioBlock, audio_table, numbered
from audition_core.codec import decode, stamp_s
from audition_core.drive import DriveSettings
from audition_core.position_table import LABELS, NOISE, SOURCE
from audition_core.ros.messages import table_message
from sim_bridge.acoustics.sounds import Playlist, load_sounds
from sim_bridge.outputs import odometry_message
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator
from sim_bridge.site.layout import MICROPHONES_M
from sim_bridge.site.reference import heard_indoors
from sim_bridge.world.layout import random_stream
from sim_bridge.world.placement import Placement

ROOM_M, TALKER_M, ROBOT = np.array([6.0, 5, 3]), np.array([3.4, 2.4, 1.2]), np.array([1.5, 1.7, 0])
ARRAYS_M = {"a": (1.0, 1.0, 1.2), "b": (5.0, 1.0, 1.2), "c": (3.0, 4.2, 1.2)}
T60_S, TICKS = 0.15, 120


def site_file(folder):
    """In the odometry's frame, which starts at the robot."""
    np.savetxt(folder / "mics.csv", MICROPHONES_M, delimiter=",", header="x,y,z", comments="")
    arrays = [
        {"name": name, "x_m": float(x - ROBOT[0]), "y_m": float(y - ROBOT[1]), "z_m": z}
        for name, (x, y, z) in ARRAYS_M.items()
    ]
    site = {"arrays": arrays, "mics": "mics.csv", "yaw_deg": 0, "yaw_sigma_deg": 1, "sigma_m": 0.02}
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    return str(folder / "site.yaml")


def test_arrays_give_a_standing_robot_the_range(ros, tmp_path):
    scene = SceneSettings(t60_s=T60_S, room_length_m=6, room_width_m=5, max_pause_s=1.5)
    world = Simulator(scene, DriveSettings(), Placement(*[TALKER_M] * 3, ROBOT, np.zeros(2)))
    voice = Playlist(load_sounds("speech"), (0.5, 1.5), random_stream(scene, "sounds"))
    microphones_m = np.vstack([MICROPHONES_M + place_m for place_m in ARRAYS_M.values()])
    audio = heard_indoors(voice.read(1600 * TICKS), TALKER_M, microphones_m, ROOM_M, T60_S)
    audio += audio.std() / 30 * np.random.default_rng(0).standard_normal(audio.shape, np.float32)

    site = {"site": site_file(tmp_path), "site_frame": "odom", "max_lag_s": 10.0}
    robot = [
        NodeSpec.of(kind, "", {"simulated": True, "found_within_m": 0.5}, [])
        for kind in (FRONTEND, LOCALIZER)
    ]
    for spec in [*site_graph(site, ""), *robot]:
        ros.spin_too(make_node(spec))
    positions = ros.record(PointCloud2, "sources/positions")
    estimates = ros.record(PoseWithCovarianceStamped, "source/estimate")
    statuses = ros.record(DiagnosticStatus, "source/status")
    answers = [ros.record(PointCloud2, t) for t in ("ears/cues", "a/doa", "b/doa", "c/doa")]
    sounds = [ros.create_publisher(PointCloud2, f"{name}/audio", 9) for name in ("ears", *ARRAYS_M)]
    odometry = ros.create_publisher(Odometry, "odom", 9)
    ros.wait_for(lambda: all(each.get_subscription_count() for each in [*sounds, odometry]))
    for tick in range(TICKS):
        sensed = world.step(np.zeros(2))
        odometry.publish(odometry_message(sensed.time_s, "odom", sensed.odometry, np.zeros(2)))
        heard = [sensed.ears, *np.hsplit(audio[1600 * tick :][:1600], 3)]
        for publisher, samples in zip(sounds, heard, strict=True):
            names = EARS if samples is sensed.ears else numbered(range(7))
            table = audio_table(AudioBlock(tick / 10, 1600 * tick, samples), names)
            publisher.publish(table_message(table, tick / 10, ""))
        ros.wait_for(lambda tick=tick: min(map(len, answers)) >= tick)
    ros.wait_for(lambda: estimates and stamp_s(estimates[-1]) > TICKS / 10 - 0.5)

    labels = {LABELS[code] for message in positions for code in decode(message)["label"]}
    assert SOURCE in labels and NOISE not in labels
    estimate = estimates[-1].pose
    place_m = [estimate.pose.position.x, estimate.pose.position.y]
    assert np.linalg.norm(place_m + ROBOT[:2] - TALKER_M[:2]) < 0.3
    assert "found" in {status.message for status in statuses}, "the arrays are its second side"
