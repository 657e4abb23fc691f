"""With the real tf2_ros, wherever that is installed."""

import numpy as np
import pytest

pytest.importorskip("tf2_ros", reason="tf2_ros comes with a ROS install, and is not on PyPI")
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2

from active_localization.graph.one_process import make_node
from active_localization.graph.site import site_graph
from audition_core.codec import decode, stamp_s
from audition_core.geometry import to_world
from audition_core.ros.frames import FrameListener, Frames
from audition_core.ros.messages import header, stamp, table_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.ros.scan_input import ScanInput
from binaural_frontend.frontend import CUE_ROW
from localizer.node import LocalizerNode
from mce_planner.node import PlannerNode
from sim_bridge.site.files import write_layout
from sim_bridge.site.layout import ARRAYS_M


def test_scans_come_through_the_lidars_mount(ros):
    node = SettingsNode("reader")
    ros.spin_too(node)
    listener, scans = FrameListener(node), []
    base = PoseInput(node, lambda *_: None, lambda: None)
    reader = ScanInput(node, base, listener, lambda _, scan: scans.append(scan))
    frames = Frames(ros)
    odometry, lidar = (
        ros.create_publisher(Odometry, "odom", 1),
        ros.create_publisher(LaserScan, "scan", 1),
    )

    def publish():
        odometry.publish(Odometry(header=header(node.now_s(), "odom"), child_frame_id="base"))
        lidar.publish(LaserScan(header=header(node.now_s(), "lidar"), ranges=[2.0]))

    ros.create_timer(0.05, publish)
    ros.wait_for(lambda: scans)
    assert "mount is assumed" in reader.assumption
    mount = np.array([0.1, 0, np.pi / 2])
    ros.create_timer(0.05, lambda: frames.send(header(node.now_s(), "base"), "lidar", mount))
    ros.wait_for(lambda: reader.assumption is None)
    np.testing.assert_allclose(scans[-1].points_m(np.zeros((1, 3))), [[0.1, 2]], atol=1e-6)
    assert listener.pose_of("elsewhere", "base") is None


@pytest.mark.parametrize("step", [(0.2, 0, 0), (0.4, 0, 0), (0, -1.5, 0.6)])
def test_a_step_of_the_map_moves_the_results_and_leaves_the_belief_alone(ros, step):
    simulated, in_map = Parameter("simulated", value=True), Parameter("map_frame", value="map")
    remap = ["--ros-args", "-r", "odom:=/odom", "-r", "ears/cues:=/cues"]
    seen = {}
    for name, parameters in {"plain": [simulated], "mapped": [simulated, in_map]}.items():
        ros.spin_too(LocalizerNode(namespace=name, cli_args=remap, parameter_overrides=parameters))
        seen[name] = (
            ros.record(PoseWithCovarianceStamped, f"/{name}/source/estimate"),
            ros.record(PointCloud2, f"/{name}/source/particles"),
        )
    odometry = ros.create_publisher(Odometry, "/odom", 1000)
    cues = ros.create_publisher(PointCloud2, "/cues", 1000)
    ros.wait_for(lambda: odometry.get_subscription_count() == cues.get_subscription_count() == 2)
    frames, times_s = Frames(ros), iter(np.arange(1, 1e4, 0.1))

    def hear(origin, weight):
        rows = np.zeros(4, CUE_ROW)
        rows["time_s"] = next(times_s) + np.arange(4) / 40
        rows["onset_weight"], rows["onset_evidence"][:, 20] = weight, 1.3 * weight
        frames.send(header(rows["time_s"][0], "map"), "odom", origin)
        for time_s in rows["time_s"][0] - 0.01, rows["time_s"][-1] + 0.01:
            odometry.publish(Odometry(header=header(time_s, "odom")))
        cues.publish(table_message(rows, rows["time_s"][0], "head"))
        return rows["time_s"][0]

    def have_reached(time_s):
        return all(got and stamp_s(got[-1]) > time_s for both in seen.values() for got in both)

    origin = np.array([10, 0, np.pi / 2])
    ros.wait_for(lambda: hear(origin, 20) and seen["mapped"][0])
    origin = origin + step
    for _ in range(10):  # In silence, so that a belief that was lost would stay lost.
        last_s = hear(origin, 0)
        ros.wait_for(lambda last_s=last_s: have_reached(last_s - 0.1))
    ros.wait_for(lambda: have_reached(last_s))

    (plain, plain_cloud), (mapped, cloud) = ((e[-1], decode(c[-1])) for e, c in seen.values())
    assert (plain.header.frame_id, mapped.header.frame_id) == ("odom", "map")
    here, there = (
        np.array([m.pose.pose.position.x, m.pose.pose.position.y]) for m in (plain, mapped)
    )
    np.testing.assert_allclose(there, to_world(origin, here), atol=1e-4)
    moved = to_world(origin, np.c_[plain_cloud["x"], plain_cloud["y"]])
    np.testing.assert_allclose(np.c_[cloud["x"], cloud["y"]], moved, atol=1e-3)
    turn = to_world(origin * [0, 0, 1], np.eye(2)).T
    own, turned = (m.pose.covariance.reshape(6, 6)[:2, :2] for m in (plain, mapped))
    np.testing.assert_allclose(turned, turn @ own @ turn.T, atol=1e-4)


def test_a_repeated_goal_keeps_its_place_for_the_guard_when_the_map_steps(ros):
    simulated = Parameter("simulated", value=True)
    ros.spin_too(planner := PlannerNode(namespace="g", parameter_overrides=[simulated]))
    announced = ros.record(PoseStamped, "/g/planner/goal")
    odometry = ros.create_publisher(Odometry, "/g/odom", 1)
    goals = ros.create_publisher(PoseStamped, "/g/goal_pose", 1)
    frames, listener, origin = Frames(ros), FrameListener(planner), np.zeros(3)
    goal = PoseStamped(header=header(0, "map"))
    goal.pose.position.x = 2.0

    def publish():
        frames.send(header(planner.now_s(), "map"), "odom", origin)
        odometry.publish(Odometry(header=header(planner.now_s(), "odom")))
        goals.publish(goal)

    ros.create_timer(0.05, publish)
    ros.wait_for(lambda: announced)
    origin[0] = 0.4
    ros.wait_for(lambda: np.any(listener.pose_of("odom", "map")))
    count = len(announced)
    ros.wait_for(lambda: len(announced) > count + 5)
    assert announced[-1].pose.position.x == 2.0
    goal.pose.position.x = 3.0
    ros.wait_for(lambda: announced[-1].pose.position.x == 3.0)
    assert announced[-1].header.frame_id == "map"


def listener_in(ros, name, **options):
    ros.spin_too(node := SettingsNode(name, **options))
    return FrameListener(node)


@pytest.mark.parametrize("urdf", ["never", "before", "after"])
def test_the_robot_places_its_head_unless_someone_else_does(ros, urdf):
    def describe():
        Frames(ros, static=True).send(header(0, "mast"), "head", np.zeros(3), 0.2)

    if urdf == "before":
        describe()
    mount = {"head_x_m": 0.1, "head_yaw_deg": 90.0, "ear_height_m": 0.4}
    ros.spin_too(
        LocalizerNode(parameter_overrides=[Parameter(k, value=v) for k, v in mount.items()])
    )
    odometry, seen = ros.create_publisher(Odometry, "odom", 1), listener_in(ros, "seer")
    pose = Odometry(header=header(0, "odom"), child_frame_id="base")
    ros.create_timer(0.2, lambda: odometry.publish(pose))
    if urdf == "before":
        reports = ros.record(DiagnosticArray, "/diagnostics")
        ros.wait_for(lambda: len(reports) > 5)
    else:
        ros.wait_for(lambda: seen.placement("head"))
        assert seen.placement("head") == ("base", pytest.approx([0.1, 0, 0.4, np.pi / 2]))
    if urdf == "after":
        describe()
        ros.wait_for(lambda: seen.placement("head")[0] == "mast")
        ros.wait_for(lambda: ros.count_publishers("/tf_static") == 1)
    assert ros.count_publishers("/tf_static") == 1
    assert seen.placement("head")[0] == ("base" if urdf == "never" else "mast")


def test_the_site_places_its_arrays(ros, tmp_path):
    write_layout(site := tmp_path / "site.yaml", tmp_path / "mics.csv")
    ros.spin_too(make_node(site_graph({"site": str(site), "run_here": "multi_array"}, "")[0]))
    seen = listener_in(ros, "seer")
    ros.wait_for(lambda: all(map(seen.placement, "abc")))
    places_m = [seen.pose_of(name, "site")[:2] for name in "abc"]
    np.testing.assert_allclose(places_m, ARRAYS_M[:, :2], atol=0.01)


def test_tf_starts_over_with_a_bag(ros):
    ros.spin_too(node := SettingsNode("seer", cli_args=["--ros-args", "-p", "use_sim_time:=true"]))
    seen, clock, frames = FrameListener(node), ros.create_publisher(Clock, "/clock", 1), Frames(ros)

    def play():
        clock.publish(Clock(clock=stamp(time_s)))
        if node.now_s() == pytest.approx(time_s):
            frames.send(header(time_s, "map"), "odom", np.array([time_s, 0, 0]))

    ros.create_timer(0.2, play)
    for time_s in 100, 50:
        ros.wait_for(lambda x=time_s: np.array_equal(seen.pose_of("odom", "map"), [x, 0, 0]))
