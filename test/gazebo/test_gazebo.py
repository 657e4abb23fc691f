"""The graph on real, headless Gazebo. `make test-gazebo` installs it and runs this."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from active_localization.graph.description import sim_graph
from audition_core.drive import DriveSettings
from audition_core.geometry.quaternions import planar_pose
from sim_bridge.gazebo.world import gazebo_command, gazebo_environment, write_world
from sim_bridge.settings import SceneSettings
from sim_bridge.world import lidar
from sim_bridge.world.layout import Layout

pytest.importorskip("gz.transport14", reason="needs Gazebo; run `make test-gazebo`")
CONFIG = Path(__file__).parents[2] / "config" / "gazebo"


def test_the_robot_locates_the_source_in_gazebo(ros, tmp_path):
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import LaserScan

    values = {
        "seed": 1,
        "obstacles": 4,
        "duration_s": 60.0,
        "out": str(tmp_path),
        "simulator": "gazebo",
    }
    world = Layout(SceneSettings.pick(values))
    write_world(CONFIG / "room.sdf", world, DriveSettings(), tmp_path / "world.sdf")
    graph = sim_graph(values, "gz")
    scans, poses = ros.record(LaserScan, "/gz/scan"), ros.record(Odometry, "/gz/truth/odom")
    # The ROS wheels would otherwise re-execute the Python that Gazebo embeds.
    environment = os.environ | gazebo_environment() | {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
    relay = [
        sys.executable,
        Path(__file__).with_name("relay.py"),
        CONFIG / "bridge.yaml",
        *graph[0].remap_arguments(),
    ]

    with ExitStack() as stack:

        def start(command):
            process = subprocess.Popen(command, env=environment, start_new_session=True)
            stack.callback(process.wait)
            stack.callback(
                lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL)
            )
            return process

        reporter, *_ = [start(command) for command in (*(spec.command() for spec in graph), relay)]
        ros.wait_for(
            lambda: ros.count_subscribers("/gz/odom") == 4 and ros.count_publishers("/gz/odom")
        )
        start(gazebo_command(tmp_path / "world.sdf", window=False))
        ros.wait_for(lambda: reporter.poll() is not None, timeout_s=900)

    assert json.loads((tmp_path / "result.json").read_text())["error_m"] < 0.3
    first, last = (planar_pose(poses[index].pose.pose) for index in (0, -1))
    assert (
        np.linalg.norm(first[:2] - world.placement.start[:2]) < 0.02
        and np.linalg.norm(last[:2] - first[:2]) > 1
    )
    # Gazebo's lidar and the built-in one see the same room. Its beams begin behind the robot.
    expected = np.roll(lidar.scan(last, world.plan), 180)
    seen = np.isfinite(expected) & np.isfinite(scans[-1].ranges)
    assert (
        seen.sum() > 90 and np.median(abs(np.array(scans[-1].ranges)[seen] - expected[seen])) < 0.1
    )
