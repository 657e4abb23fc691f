"""Single nodes, fed by the test."""

from functools import partial

import numpy as np
import pytest
from planted import Listener

from audition_core.audio_table import AudioBlock, audio_table
from audition_core.codec import decode, stamp_s
from audition_core.drive import advance
from audition_core.geometry.occupancy import OccupancyGrid
from binaural_frontend.frontend import CUE_ROW
from localizer.localizer import State
from localizer.outputs.particle_table import PARTICLE_ROW, SOURCE_PARTICLE_ROW
from localizer.outputs.source_table import SOURCE_ROW

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import (
    PoseStamped,
    PoseWithCovariance,
    PoseWithCovarianceStamped,
    TwistStamped,
)
from nav_msgs.msg import OccupancyGrid as GridMessage
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from audition_core.ros.messages import grid_message, header, pose_message, table_message
from audition_core.ros.node import LATCHED
from binaural_frontend.node import FrontendNode
from localizer.node import LocalizerNode
from mce_planner.node import PlannerNode

SIMULATED = Parameter("simulated", value=True)


def publishers(ros, **kinds):
    made = [
        ros.create_publisher(kind, "/t/" + topic.replace("__", "/"), 1000)
        for topic, kind in kinds.items()
    ]
    ros.wait_for(lambda: all(publisher.get_subscription_count() for publisher in made))
    return made


def test_broken_messages_and_a_looping_bag_do_no_harm(ros, anechoic, speech):
    ros.spin_too(FrontendNode(namespace="t", parameter_overrides=[SIMULATED]))
    ros.spin_too(LocalizerNode(namespace="t", parameter_overrides=[SIMULATED]))
    estimates = ros.record(PoseWithCovarianceStamped, "/t/source/estimate")
    clouds = ros.record(PointCloud2, "/t/source/particles")
    heard = ros.record(PointCloud2, "/t/ears/cues")
    audio, odometry, cues = publishers(
        ros, ears__audio=PointCloud2, odom=Odometry, ears__cues=PointCloud2
    )
    lost = Odometry(header=header(100, "odom"))
    lost.pose.pose.position.x = float("nan")

    def is_heard(start_s):
        return any(abs(stamp_s(message) - start_s) < 0.05 for message in heard[-2:])

    for azimuth_deg in 50, -50:
        for index, block in enumerate(anechoic(speech, azimuth_deg)[:40_000].reshape(-1, 1600, 2)):
            start_s = 100 + index / 10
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
            if index >= 3:  # It takes that many to prove that the bag has looped.
                ros.wait_for(lambda start_s=start_s: is_heard(start_s))
        ros.wait_for(lambda: estimates and stamp_s(estimates[-1]) > 102.2)
        assert np.sign(estimates[-1].pose.pose.position.y) == np.sign(azimuth_deg)
        assert np.isfinite(decode(clouds[-1])["x"]).all()


@pytest.mark.parametrize("cause", ["reset", "jump", "restart"])
def test_reset_and_a_jump_of_the_odometry_clear_the_belief(ros, cause):
    ros.spin_too(LocalizerNode(namespace="t", parameter_overrides=[SIMULATED]))
    clouds = ros.record(PointCloud2, "/t/source/particles")
    odometry, cues = publishers(ros, odom=Odometry, ears__cues=PointCloud2)
    times_s = iter(np.arange(1, 1e4, 0.1))

    def particles_after(weight, x_m):
        for _ in range(10):
            rows, count = np.zeros(4, CUE_ROW), len(clouds)
            rows["time_s"] = next(times_s) + np.arange(4) / 40
            rows["onset_weight"], rows["onset_evidence"][:, 20] = weight, 1.3 * weight
            for time_s in rows["time_s"][0] - 0.01, rows["time_s"][-1] + 0.01:
                odometry.publish(
                    Odometry(
                        header=header(time_s, "odom"),
                        pose=PoseWithCovariance(pose=pose_message(np.array([x_m, 0, 0]))),
                    )
                )
            cues.publish(table_message(rows, rows["time_s"][0], "head"))
        ros.wait_for(lambda: len(clouds) > count and stamp_s(clouds[-1]) > rows["time_s"][0] - 0.1)
        return clouds[-1].width

    assert particles_after(20, x_m=0.5) == particles_after(0, x_m=0.5) == 1000
    if cause == "restart":
        times_s = iter(np.arange(next(times_s) + 4, 1e4, 0.1))
    if cause == "reset":
        client = ros.create_client(Trigger, "/t/reset")
        ros.wait_for(client.service_is_ready)
        ros.ask(client.call_async, Trigger.Request())
    assert particles_after(0, x_m={"reset": 0.5, "jump": 3.0, "restart": 0.0}[cause]) == 0


def test_the_localizer_lists_a_source_within_a_live_map_and_takes_a_choice_while_it_runs(ros):
    ros.spin_too(node := LocalizerNode(namespace="t", parameter_overrides=[SIMULATED]))
    lists = ros.record(PointCloud2, "/t/source/list")
    markers = ros.record(MarkerArray, "/t/source/markers")
    walls = ros.record(GridMessage, "/t/source/map", LATCHED)
    odometry, cues = publishers(ros, odom=Odometry, ears__cues=PointCloud2)
    cells = np.pad(np.zeros((78, 78), np.int8), 1, constant_values=100)
    room = OccupancyGrid(cells, 0.1, np.array([-4.0, -4, 0]))
    maps = ros.create_publisher(GridMessage, "/t/map", LATCHED)
    maps.publish(grid_message(room, header(0, "odom")))
    ros.wait_for(lambda: all(node.count_subscribers(f"/t/source/{t}") for t in ("list", "markers")))
    listener = Listener()

    def newest():
        rows = listener.cues((2, 1, 0), np.zeros((4, 3)))
        for time_s in listener.time_s, listener.time_s + 0.1:
            odometry.publish(Odometry(header=header(time_s, "odom")))
        cues.publish(table_message(rows, listener.time_s, "head"))
        listener.time_s += 0.1
        return decode(lists[-1]) if lists else np.zeros(0, SOURCE_ROW)

    ros.wait_for(lambda: len(newest()) and walls and walls[-1].info.width > 100)
    ros.wait_for(lambda: any(each.text == "1*" for shown in markers for each in shown.markers))
    assert newest()[["id", "main"]].tolist() == [(1, 1)]
    for name, value in ("ignore_places", "1,2"), ("target_clip", "nowhere.wav"):
        (refusal,) = node.set_parameters([Parameter(name, value=value)])
        assert not refusal.successful and value in refusal.reason
    assert node.set_parameters([Parameter("target_id", value=2)])[0].successful
    ros.wait_for(lambda: newest()["main"].tolist() == [0])


def test_the_localizer_says_why_it_has_nothing(ros):
    ros.spin_too(LocalizerNode(namespace="t", parameter_overrides=[SIMULATED]))
    statuses = ros.record(DiagnosticStatus, "/t/source/status")
    ros.wait_for(lambda: statuses)
    assert (statuses[0].message, statuses[0].values[0].value) == ("silent", "no cues on ears/cues")
    assert statuses[0].level == DiagnosticStatus.ERROR


def test_the_front_end_reports_its_levels_and_then_that_its_audio_has_ended(ros):
    ros.spin_too(node := FrontendNode(namespace="t", parameter_overrides=[SIMULATED]))
    reports = ros.record(DiagnosticArray, "/diagnostics")
    ros.wait_for(lambda: reports)
    for index, level in enumerate([0.001] * 10 + [0.1] * 10):
        samples = np.random.default_rng(index).normal(0, level, (1600, 2))
        node.hear(AudioBlock(index / 10, 1600 * index, samples), "head")
    ros.wait_for(lambda: reports[-1].status[0].level == DiagnosticStatus.OK)
    values = {pair.key: float(pair.value) for pair in reports[-1].status[0].values}
    assert values["level_db"] - values["noise_floor_db"] == pytest.approx(38, abs=3)
    assert values["real_time_factor"] > 0
    ros.wait_for(lambda: reports[-1].status[0].level == DiagnosticStatus.ERROR)


@pytest.fixture
def planner(ros):
    """The planner node, and `tick(state)`, which feeds it once and gives its command."""
    node = PlannerNode(
        namespace="t", parameter_overrides=[SIMULATED, Parameter("strategy", value="one_step")]
    )
    ros.spin_too(node)
    commands = ros.record(TwistStamped, "/t/planner/cmd_vel")
    particles, odometry, scan = publishers(
        ros, source__particles=PointCloud2, odom=Odometry, scan=LaserScan
    )
    rows = np.zeros(300, PARTICLE_ROW)
    rows["x"], rows["y"] = np.random.default_rng(0).normal([1, 2], 0.5, (300, 2)).T
    rows["z"], rows["intensity"] = 1, 1
    times_s = iter(np.arange(1, 1e4, 0.1))

    pose = np.zeros(3)

    def tick(state):
        time_s, rows["state"] = next(times_s), state or 0
        if commands:
            twist = commands[-1].twist
            pose[:] = advance(pose, np.array([twist.linear.x, twist.angular.z]), 0.1)
        place = PoseWithCovariance(pose=pose_message(pose))
        odometry.publish(Odometry(header=header(time_s, "odom"), pose=place))
        scan.publish(LaserScan(header=header(time_s, "base"), ranges=[float("inf")]))
        count = len(commands)
        particles.publish(table_message(rows[:0] if state is None else rows, time_s, "odom"))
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
    goal.pose.position.x = 9.0
    node.set_parameters([Parameter("goal_weight", value=1)])
    goals.publish(goal)
    ros.wait_for(lambda: tick(State.SILENT).linear.x > 0.25)
    turning = {}
    for weight in 1, 0:
        assert node.set_parameters([Parameter("goal_weight", value=weight)])[0].successful
        turning[weight] = np.mean([abs(tick(State.SEARCHING).angular.z) for _ in range(20)])
    assert turning[1] == 0 < turning[0]


def test_a_simulation_has_the_robots_services_and_tells_a_late_listener_its_task(ros, planner):
    _, tick, _ = planner
    ros.wait_for(lambda: tick(State.SEARCHING) != TwistStamped().twist)
    tasks = ros.record(DiagnosticStatus, "/t/task/status", LATCHED)
    ros.wait_for(lambda: tasks)
    assert tasks[-1].message == "searching"
    for service, state in ("stop", "cancelled"), ("approach", "searching"), ("start", "searching"):
        client = ros.create_client(Trigger, f"/t/{service}")
        ros.wait_for(client.service_is_ready)
        reply = ros.ask(client.call_async, Trigger.Request())
        ros.wait_for(lambda state=state: tasks[-1].message == state)
        moves = any(tick(State.SEARCHING) != TwistStamped().twist for _ in range(10))
        assert reply.success and moves == (service != "stop")


def test_the_planners_diagnostics_name_the_input_that_is_missing(ros, planner):
    _, tick, _ = planner
    reports = ros.record(DiagnosticArray, "/diagnostics")

    def says(level, reason):
        status = reports[-1].status[0] if reports else DiagnosticStatus()
        return status.level == level and reason in [pair.value for pair in status.values]

    ros.wait_for(lambda: tick(State.SEARCHING) and says(DiagnosticStatus.OK, "listening"))
    ros.wait_for(lambda: says(DiagnosticStatus.ERROR, "no belief on source/particles"))


def test_the_planner_explores_when_the_localizer_tells_of_a_faint_sound(ros, planner):
    node, tick, _ = planner
    (faint,) = publishers(ros, source__faint=Header)
    node._pilot.add_map(OccupancyGrid(np.zeros((80, 80), np.int8), 0.05, np.array([-2.0, -2, 0])))
    assert all(tick(None) == TwistStamped().twist for _ in range(20))
    ros.wait_for(lambda: faint.publish(Header()) or tick(None).linear.x)
    assert node._pilot.task.reason == "exploring for a faint sound"


def test_a_task_goes_for_a_source_that_is_not_the_main_one(ros, planner):
    node, tick, _ = planner
    listed, particles = np.zeros(2, SOURCE_ROW), np.zeros(2, SOURCE_PARTICLE_ROW)
    listed["id"], listed["main"] = [1, 4], [1, 0]
    particles[:] = [(1, 2, 1, 1, State.FOUND, 1), (0, -2, 1, 1, State.FOUND, 4)]
    for topic, rows in ("source__list", listed), ("source__all_particles", particles):
        (publisher,) = publishers(ros, **{topic: PointCloud2})
        ros.create_timer(0.05, partial(publisher.publish, table_message(rows, 1, "odom")))
    tick(State.FOUND)
    tasks = ros.record(DiagnosticStatus, "/t/task/status", LATCHED)
    node.set_parameters([Parameter("source_id", value=4)])
    face = ros.create_client(Trigger, "/t/face")
    ros.wait_for(lambda: face.service_is_ready() and len(node._all_particles))
    ros.ask(face.call_async, Trigger.Request())
    turns = [tick(State.FOUND).angular.z for _ in range(40)]
    ros.wait_for(lambda: tasks and tasks[-1].message == "arrived")
    assert 0.1 * sum(turns) == pytest.approx(-np.pi / 2, abs=0.2)
    assert {pair.key: pair.value for pair in tasks[-1].values}["source_id"] == "4"


def test_the_last_command_is_zero(ros, planner):
    node, tick, commands = planner
    ros.wait_for(lambda: tick(State.SEARCHING) != TwistStamped().twist)
    for timer in node.timers:  # Or the watchdog would send the zero.
        timer.cancel()
    node.close()
    count = len(commands)
    ros.wait_for(lambda: len(commands) > count)
    assert commands[-1].twist == TwistStamped().twist
