"""The real `ros2 launch`, wherever it and the colcon-built package are installed."""

import json
import signal
import subprocess

import pytest

# Not `launch`: the project's own folder of that name imports as an empty package.
pytest.importorskip("launch_ros", reason="launch_ros comes with a ROS install, and is not on PyPI")
from ament_index_python.packages import get_packages_with_prefixes

pytestmark = pytest.mark.skipif(
    "active_localization" not in get_packages_with_prefixes(),
    reason="needs the colcon workspace to be sourced",
)


def launch(*arguments):
    command = ["ros2", "launch", "active_localization", "sim.launch.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def test_it_runs_to_a_result(tmp_path):
    run = launch("rviz:=false", "lockstep:=true", "seed:=1", "duration_s:=30", f"out:={tmp_path}")
    assert run.returncode == 0 and "process has died" not in run.stdout
    assert json.loads((tmp_path / "result.json").read_text())["error_m"] < 0.3


def test_its_arguments_are_documented():
    assert "Reverberation time" in launch("--show-args").stdout


def test_a_bad_argument_is_explained():
    run = launch("rviz:=false", "t60_s:=7")
    assert run.returncode and "t60_s must be 0 to 1" in run.stdout + run.stderr


def test_the_robot_starts_and_waits(ros):
    from diagnostic_msgs.msg import DiagnosticStatus

    statuses = ros.record(DiagnosticStatus, "/tb/guard/status")
    command = ["ros2", "launch", "active_localization", "robot.launch.py", "profile:=turtlebot4"]
    with subprocess.Popen(
        [*command, "namespace:=tb", "device:=none such", "channels:=1,0"]
    ) as process:
        try:
            ros.wait_for(lambda: statuses and len(ros.get_node_names()) > 5)
        finally:
            process.send_signal(signal.SIGINT)
    assert "waiting for `start`" in statuses[-1].values[0].value and process.returncode == 0
