"""`robot` and its graph, driving a test base over DDS.

These show that the base is stopped. The guard's own tests time it, on simulated time.
"""

import os
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audition_core.drive import DriveSettings
from audition_core.geometry import azimuth_and_distance
from audition_core.heads.files import head_settings
from sim_bridge.settings import SceneSettings

pytest.importorskip("rclpy")
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from robot_base import Robot
from std_msgs.msg import Bool

from audition_core.ros.messages import header, pose_message


@pytest.fixture
def robot(ros, tmp_path, anechoic, speech):
    soundfile.write(tmp_path / "ears.wav", anechoic(speech, 35), 16_000)
    with ExitStack() as stack:
        yield lambda *arguments: Robot(ros, stack, tmp_path / "ears.wav", *arguments)


@pytest.mark.parametrize(
    ("profile", "kind", "offset_s"),
    [
        ("turtlebot3_burger", Twist, 0),  # As on Humble: the graph must change its type.
        ("turtlebot3_waffle", TwistStamped, -2),
        ("turtlebot4", TwistStamped, -90 * 86_400),
        ("diff_drive_controller", TwistStamped, 90 * 86_400),
    ],
)
def test_each_base_waits_for_start_and_is_driven_within_its_limits(robot, profile, kind, offset_s):
    base = robot(profile, kind)
    base.clock_offset_s = offset_s
    process = base.command_line()
    base.wait_until_ready()
    base.pass_time()
    assert not base.commands
    base.drive()
    base.ros.wait_for(lambda: np.hypot(*base.pose[:2]) > 0.2)
    speed, turn, age_s = np.array(base.commands).T
    drive = DriveSettings.pick(base.values)
    assert speed.min() >= 0 and abs(turn).max() <= drive.max_turn_rad_s + 1e-6
    assert (speed + abs(turn) * drive.wheel_separation_m / 2).max() <= drive.max_speed_m_s + 1e-6
    assert abs(np.median(age_s)) < 0.5

    os.killpg(process.pid, signal.SIGINT)  # As Ctrl-C does.
    base.ros.wait_for(lambda: process.poll() is not None and not base.twist.any())
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("victim", "number"),
    [
        ("main", signal.SIGKILL),
        ("guard", signal.SIGKILL),
        ("main", signal.SIGTERM),
        ("main", signal.SIGHUP),
        ("main", signal.SIGTSTP),
    ],
)
def test_the_base_is_stopped_however_the_command_ends(robot, victim, number):
    base = robot()
    process = base.command_line()
    base.drive()
    (guard,) = map(
        int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    )
    os.kill(guard if victim == "guard" else process.pid, number)

    def guard_is_gone():
        with suppress(OSError):
            return Path(f"/proc/{guard}/stat").read_text().rpartition(") ")[2].startswith("Z")
        return True

    base.ros.wait_for(
        lambda: process.poll() is not None and guard_is_gone() and not base.twist.any()
    )
    assert (process.returncode == 0) == (number != signal.SIGKILL)


@pytest.mark.parametrize("victim", ["binaural_frontend", "localizer", "mce_planner", "guard"])
def test_the_base_is_stopped_when_any_one_process_is_killed(robot, victim):
    base = robot()
    processes = base.processes()
    base.drive()
    processes[victim].kill()
    if victim == "guard":
        base.ros.wait_for(lambda: not base.twist.any())
    else:
        base.wait_until_stopped("no usable")


def test_a_planner_in_its_own_process_does_not_take_itself_for_another_navigator(robot):
    base = robot()
    base.processes()
    base.wait_until_ready()
    base.repeat_goal()
    base.ros.wait_for(base.twist_is_on)


def test_orders_faults_and_other_drivers(robot):
    base = robot()
    ros = base.ros
    hazard = ros.create_publisher(Bool, base.topic("hazard"), 1)
    goals = ros.create_publisher(PoseStamped, base.topic("goal_pose"), 1)
    teleop = ros.create_publisher(TwistStamped, base.cmd_vel, 1)
    base.command_line()
    base.wait_until_ready()
    ros.wait_for(lambda: goals.get_subscription_count() and hazard.get_subscription_count())
    ros.wait_for(lambda: teleop.get_subscription_count() == 2)  # The base and the guard.

    goal = PoseStamped(header=header(0, "map"), pose=pose_message(np.array([2.0, 0, 0])))
    goals.publish(goal)
    base.pass_time()
    assert not base.commands
    goal.header.frame_id = "odom"
    ros.wait_for(lambda: goals.publish(goal) or base.pass_time(5) or base.twist.any())
    base.wait_until_the_task_is("approaching")

    base.call("stop")
    base.wait_until_stopped("stopped")
    base.wait_until_the_task_is("cancelled")
    goals.publish(goal)
    base.pass_time()
    assert not base.twist.any()

    for fault, sensor in ("scan", "scan"), ("covered", "scan"), ("odometry", "odometry"):
        base.drive()
        base.silent = {fault}
        base.wait_until_stopped(f"no usable {sensor}")
        base.silent = set()
    ros.wait_for(lambda: base.call("approach").success)
    ros.wait_for(base.twist_is_on)
    hazard.publish(Bool(data=True))
    base.wait_until_stopped("a hazard")
    base.wait_until_the_task_is("failed", "a hazard")
    assert not base.call("start").success
    hazard.publish(Bool(data=False))
    base.drive()
    teleop.publish(TwistStamped())
    base.wait_until_stopped("another node")
    base.drive()
    base.pose = base.pose + np.array([5, 0, 0])
    base.wait_until_stopped("odometry jumped")


def test_a_repeated_goal_undoes_neither_a_restart_of_the_base_nor_a_stall(robot):
    base = robot()
    base.command_line()
    base.repeat_goal()
    base.ros.wait_for(lambda: base.pose[0] > 0.2)
    base.silent = {"base"}
    base.wait_until_stopped("the order lapsed")
    base.pose, base.silent = np.zeros(3), set()
    base.ros.wait_for(lambda: "only repeated" in base.reason())
    assert base.stands_for()

    base.drive()
    base.stuck = True
    base.wait_until_stopped("no progress")
    base.stuck = False
    assert base.stands_for()


def test_a_teleops_stop_is_told_from_the_guards_own_and_an_idle_teleop_is_named(robot):
    base = robot("turtlebot3_burger", Twist)
    teleop = rclpy.create_node("teleop_keyboard")
    base.ros.spin_too(teleop)
    base.command_line()
    base.wait_until_ready()
    keys = teleop.create_publisher(Twist, base.cmd_vel, 1)
    base.drive()
    base.call("stop")  # So that the guard has just sent zeros.
    base.wait_until_stopped("stopped")
    base.drive()
    base.ros.wait_for(lambda: keys.get_subscription_count() == 2)  # The base and the guard.
    keys.publish(Twist())
    base.wait_until_stopped("took over")
    teleop.create_timer(0.1, lambda: keys.publish(Twist()))
    base.ros.wait_for(
        lambda: "(teleop_keyboard) commands the base; quit it" in base.call("start").message
    )


def test_goal_pose_is_left_to_another_navigator(robot):
    base = robot()
    base.ros.spin_too(navigator := rclpy.create_node("bt_navigator"))
    taken = []
    navigator.create_subscription(PoseStamped, base.topic("goal_pose"), taken.append, 1)
    base.command_line()
    base.wait_until_ready()
    base.repeat_goal()
    base.ros.wait_for(lambda: len(taken) > 4)
    assert not base.commands
    base.repeat_goal("planner/goal_pose")
    base.ros.wait_for(base.twist_is_on)


def test_it_says_what_it_assumes_and_stops_for_late_scans_and_a_backward_lidar(robot):
    base = robot("turtlebot4")
    base.mount = base.mount + np.array([0, 0, np.pi])
    base.scan_delay_s = 3.0
    base.command_line()
    base.wait_until_ready()
    base.ros.wait_for(lambda: "no usable scan: it arrives 3." in base.call("start").message)
    base.scan_delay_s = 0.0
    while not (reply := base.call("start")).success:
        base.pass_time(2)
    assert "cliffs and bumps go unheard" in reply.message
    assert "mount is assumed: lidar_x_m -0.04, lidar_yaw_deg 90" in reply.message
    base.wait_until_stopped("the scans move against the odometry")


def test_a_step_of_the_bases_clock_changes_nothing(robot):
    base = robot()
    base.command_line()
    for offset_s in 0, 3600, -3600:
        base.clock_offset_s, count = offset_s, len(base.sources)
        if not offset_s:
            base.drive()
            continue
        base.pass_time(20)
        base.ros.wait_for(lambda: base.twist.any() and abs(base.commands[-1][2]) < 0.5)
        assert not any("no sound" in status.values[0].value for status in base.sources[count:])


def test_a_conflict_of_types_is_named(robot):
    base = robot()
    code = (
        "import rclpy; from geometry_msgs.msg import Twist; rclpy.init();"
        "node = rclpy.create_node('old_base');"
        f"node.create_subscription(Twist, '{base.cmd_vel}', print, 1); rclpy.spin(node)"
    )
    base._run([sys.executable, "-c", code])
    base.command_line()
    base.wait_until_ready()
    base.ros.wait_for(
        lambda: (
            "two types: old_base for twist and observer for twist_stamped"
            in base.call("start").message
        )
    )


def test_listening_only(robot):
    base = robot()
    estimates = base.ros.record(PoseWithCovarianceStamped, base.topic("source/estimate"))
    base.command_line("--listen-only")
    base.ros.wait_for(lambda: len(estimates) > 20)
    place = estimates[-1].pose.pose.position
    assert np.degrees(np.arctan2(place.y, abs(place.x))) == pytest.approx(35, abs=8)
    assert base.ros.count_publishers(base.cmd_vel) == 0


def test_calibrate_turns_the_base_behind_the_guard_and_stop_holds(robot, tmp_path):
    base = robot()
    process = base.command_line("--out", str(tmp_path / "head.npz"), command="calibrate")
    base.ros.wait_for(lambda: base.pose[2] > 0.5)
    assert base.twist.tolist() == [0, 0.35]
    base.call("stop")
    base.wait_until_stopped("stopped")
    count = len(base.statuses)
    base.ros.wait_for(lambda: len(base.statuses) > count + 50)
    assert not base.twist.any()
    process.terminate()
    base.ros.wait_for(lambda: process.poll() is not None)
    assert process.returncode == 130 and not (tmp_path / "head.npz").exists()


def test_it_says_when_nobody_listens_and_how_far_off_the_bases_clock_is(robot):
    base = robot()
    base.clock_offset_s = 3600
    base.ros.destroy_subscription(base.listener)
    diagnostics = base.ros.record(DiagnosticArray, "/diagnostics")
    base.command_line()
    base.wait_until_ready()
    assert base.call("start").message.startswith(f"nothing listens on {base.cmd_vel}")

    def offsets_s():
        pairs = (pair for report in diagnostics for pair in report.status[0].values)
        return [float(pair.value) for pair in pairs if pair.key == "base_clock_offset_s"]

    base.ros.wait_for(lambda: offsets_s() and abs(offsets_s()[-1] - 3600) < 0.5)


def test_calibrate_drives_its_routine_and_learns_a_turned_pair(robot, tmp_path):
    base = robot()
    # The test renders what is heard along the base's path. The file's dead ear keeps it out.
    soundfile.write(base.wav, np.random.default_rng(0).normal(0, 0.1, (16_000, 2)) * [1, 0], 16_000)
    start, source = np.array([2.5, 2.5, 0]), np.array([3.55, 2.45, 1])
    scene = SceneSettings(
        t60_s=0.3, true_head="pair:0.15", head_yaw_deg=25, min_pause_s=0, max_pause_s=0.2
    )
    base.hear(scene, start, source)
    process = base.command_line("--out", str(tmp_path / "head.npz"), command="calibrate")
    base.ros.wait_for(lambda: process.poll() is not None and not base.twist.any(), timeout_s=300)
    assert process.returncode == 0 and base.pose[0] == pytest.approx(0.4, abs=0.2)
    assert head_settings(str(tmp_path / "head.npz"))["head_yaw_deg"] == pytest.approx(25, abs=4)


def test_an_approach_on_audio_from_a_topic_ends_before_the_talker(robot):
    base, source = robot(), np.array([1.0, 0.9])
    scene = SceneSettings(t60_s=0.2, min_pause_s=0, max_pause_s=0.2)
    start = np.array([3.0, 2.5, 0])
    base.hear(scene, start, np.append(start[:2] + source, scene.ear_height_m))
    base.command_line("--audio-topic", "ears/audio")
    base.wait_until_ready()
    base.ros.wait_for(lambda: base.call("approach").success)
    base.wait_until_the_task_is("arrived")
    azimuth, distance_m = azimuth_and_distance(base.pose, source)
    assert abs(azimuth) < np.radians(20) and 0.4 < distance_m < 0.9
