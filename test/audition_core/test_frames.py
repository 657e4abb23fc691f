"""With the real tf2_ros, wherever that is installed."""

import numpy as np
import pytest

pytest.importorskip("tf2_ros", reason="tf2_ros comes with a ROS install, and is not on PyPI")
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan

from audition_core.ros.frames import FrameListener, Frames
from audition_core.ros.messages import header, pose_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.scan_input import ScanInput


def test_poses_come_in_the_map_frame_and_scans_through_the_lidars_mount(ros):
    node = SettingsNode("reader", parameter_overrides=[Parameter("map_frame", value="map")])
    ros.spin_too(node)
    listener, poses, scans = FrameListener(node), [], []
    base = PoseInput(node, lambda _, pose: poses.append(pose), poses.clear, listener)
    ScanInput(node, base, listener, lambda _, points, __: scans.append(points))
    frames = Frames(ros)
    odometry, lidar = (
        ros.create_publisher(Odometry, "odom", 1),
        ros.create_publisher(LaserScan, "scan", 1),
    )

    def publish():
        now_s = node.now_s()
        frames.send(header(now_s, "map"), "odom", np.array([10, 0, np.pi / 2]))
        frames.send(header(now_s, "base"), "lidar", np.array([0.1, 0, np.pi / 2]))
        message = Odometry(header=header(now_s, "odom"), child_frame_id="base")
        message.pose.pose = pose_message(np.array([1.0, 0, 0]))
        odometry.publish(message)
        lidar.publish(LaserScan(header=header(now_s, "lidar"), ranges=[2.0]))

    ros.create_timer(0.05, publish)
    ros.wait_for(lambda: len(poses) > 10 and scans)
    assert base.frame == "map"
    np.testing.assert_allclose(poses[-1], [10, 1, np.pi / 2], atol=1e-6)
    np.testing.assert_allclose(scans[-1], [[0.1, 2]], atol=1e-6)
    assert listener.pose_of("elsewhere", "map") is None
