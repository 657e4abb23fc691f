"""Single nodes, fed by the test."""

import numpy as np
import pytest

from audition_core.audio_table import AudioBlock, audio_table
from audition_core.codec import decode, stamp_s
from localizer.localizer import State
from localizer.particle_table import PARTICLE_ROW

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan, PointCloud2

from audition_core.ros.messages import header, table_message
from binaural_frontend.node import FrontendNode
from localizer.node import LocalizerNode
from mce_planner.node import PlannerNode


def publishers(ros, **kinds):
    made = [
        ros.create_publisher(kind, "/t/" + topic.replace("__", "/"), 1000)
        for topic, kind in kinds.items()
    ]
    ros.wait_for(lambda: all(publisher.get_subscription_count() for publisher in made))
    return made


def test_broken_messages_and_a_looping_bag_do_no_harm(ros, anechoic, speech):
    ros.spin_too(FrontendNode(namespace="t"))
    ros.spin_too(LocalizerNode(namespace="t"))
    estimates = ros.record(PoseWithCovarianceStamped, "/t/source/estimate")
    clouds = ros.record(PointCloud2, "/t/source/particles")
    heard = ros.record(PointCloud2, "/t/ears/cues")
    audio, odometry, cues = publishers(
        ros, ears__audio=PointCloud2, odom=Odometry, ears__cues=PointCloud2
    )
    lost = Odometry(header=header(100, "odom"))
    lost.pose.pose.position.x = float("nan")

    for azimuth_deg in 50, -50:
        for index, block in enumerate(anechoic(speech, azimuth_deg)[:40_000].reshape(-1, 1600, 2)):
            count, start_s = len(heard), 100 + index / 10
            odometry.publish(lost)
            for time_s in start_s, start_s + 0.1:
                odometry.publish(Odometry(header=header(time_s, "odom")))
            cues.publish(PointCloud2(width=5, height=1))
            for samples in block * np.nan, block, block:
                audio.publish(
                    table_message(
                        audio_table(AudioBlock(0, 1600 * index, samples)), start_s, "head"
                    )
                )
            ros.wait_for(lambda count=count: len(heard) > count + 1)
        ros.wait_for(lambda: estimates and stamp_s(estimates[-1]) > 102.2)
        assert np.sign(estimates[-1].pose.pose.position.y) == np.sign(azimuth_deg)
        assert np.isfinite(decode(clouds[-1])["x"]).all()


def test_the_localizer_says_why_it_has_nothing(ros):
    ros.spin_too(LocalizerNode(namespace="t"))
    statuses = ros.record(DiagnosticStatus, "/t/source/status")
    ros.wait_for(lambda: statuses)
    assert (statuses[0].message, statuses[0].values[0].value) == ("silent", "no cues on ears/cues")


@pytest.fixture
def planner(ros):
    """The planner node, and `tick(state)`, which feeds it once and gives its command."""
    node = PlannerNode(namespace="t", parameter_overrides=[Parameter("strategy", value="one_step")])
    ros.spin_too(node)
    commands = ros.record(TwistStamped, "/t/cmd_vel")
    particles, odometry, scan = publishers(
        ros, source__particles=PointCloud2, odom=Odometry, scan=LaserScan
    )
    rows = np.zeros(300, PARTICLE_ROW)
    rows["x"], rows["y"] = np.random.default_rng(0).normal([-2, 1], 0.5, (300, 2)).T
    rows["z"], rows["intensity"] = 1, 1
    times_s = iter(np.arange(1, 1e4, 0.1))

    def tick(state):
        time_s, rows["state"] = next(times_s), state
        odometry.publish(Odometry(header=header(time_s, "odom")))
        scan.publish(LaserScan(header=header(time_s, "base")))
        count = len(commands)
        particles.publish(table_message(rows, time_s, "odom"))
        ros.wait_for(lambda: len(commands) > count)
        return commands[-1].twist

    return node, tick, commands


def test_a_goal_in_another_frame_is_refused(ros, planner):
    _, tick, _ = planner
    (goals,) = publishers(ros, goal_pose=PoseStamped)
    tick(State.SILENT)
    for frame, moves in ("map", False), ("odom", True):
        goal = PoseStamped(header=header(0, frame))
        goal.pose.position.x = 3.0
        goals.publish(goal)
        assert any(tick(State.SILENT).linear.x for _ in range(30)) == moves


def test_lambda_takes_effect_at_once(ros, planner):
    node, tick, _ = planner
    (goals,) = publishers(ros, goal_pose=PoseStamped)
    tick(State.SILENT)
    goal = PoseStamped(header=header(0, "odom"))
    goal.pose.position.x = 3.0
    goals.publish(goal)
    turning = {}
    for weight in 0, 1:
        assert node.set_parameters([Parameter("goal_weight", value=weight)])[0].successful
        turning[weight] = np.mean([abs(tick(State.SEARCHING).angular.z) for _ in range(40)][20:])
    assert turning[1] == 0 < turning[0]


def test_the_last_command_is_zero(ros, planner):
    node, tick, commands = planner
    ros.wait_for(lambda: tick(State.SEARCHING) != TwistStamped().twist)
    node.close()
    count = len(commands)
    ros.wait_for(lambda: len(commands) > count)
    assert commands[-1].twist == TwistStamped().twist
