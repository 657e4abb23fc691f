"""The real `ros2 launch`, wherever it and the colcon-built package are installed."""

import json
import os
import re
import runpy
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

# Not `launch`: the project's own folder of that name imports as an empty package.
pytest.importorskip("launch_ros", reason="launch_ros comes with a ROS install, and is not on PyPI")
from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from launch import LaunchContext
from sensor_msgs.msg import PointCloud2

from audition_core.codec import decode, stamp_s
from sim_bridge.site.files import write_layout

pytestmark = pytest.mark.skipif(
    "active_localization" not in get_packages_with_prefixes(),
    reason="needs the colcon workspace to be sourced",
)


def launch(*arguments, file="sim"):
    command = ["ros2", "launch", "active_localization", f"{file}.launch.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@contextmanager
def arrays_launched(log, *arguments):
    command = ["ros2", "launch", "active_localization", "arrays.launch.py", *arguments]
    env = os.environ | {"PYTHONUNBUFFERED": "1"}
    with log.open("w") as file, subprocess.Popen(command, stdout=file, env=env) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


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


def test_the_simulated_site_finds_its_bird_and_outlives_an_array(ros, tmp_path):
    positions = ros.record(PointCloud2, "/marsh/sources/positions")
    truth = ros.record(PointCloud2, "/marsh/truth/birds")
    reports = ros.record(DiagnosticArray, "/marsh/diagnostics")
    log = tmp_path / "log"

    def found():
        birds = [bird for message in truth for bird in decode(message)]
        rows = [row for message in positions for row in decode(message) if row["label"] == 0]
        return any(abs(r["x"] - b["x"]) + abs(r["y"] - b["y"]) < 1 for r in rows for b in birds)

    with arrays_launched(log, "rviz:=false", "namespace:=marsh", "birds:=1") as process:
        ros.wait_for(found)
        started = re.findall(r"listener-(\d)\]: process started with pid \[(\d+)", log.read_text())
        os.kill(int(max(started)[1]), signal.SIGKILL)  # The last, which is c.
        reports.clear()
        ros.wait_for(lambda: any("no directions from c" in r.status[0].message for r in reports))
        missed_s = stamp_s(positions[-1])
        ros.wait_for(lambda: stamp_s(positions[-1]) > missed_s + 1)
        assert process.poll() is None
    assert process.returncode == 0 and log.read_text().count("process has died") == 1


def test_a_machine_runs_its_own_part_of_a_site(ros, tmp_path):
    write_layout(site := tmp_path / "site.yaml", tmp_path / "mics.csv")
    arguments = f"site:={site}", "run_here:=b,multi_array", "namespace:=wood"
    with arrays_launched(log := tmp_path / "log", *arguments) as process:
        wanted = {("array_b", "/wood"), ("multi_array", "/wood")}
        ros.wait_for(lambda: wanted <= set(ros.get_node_names_and_namespaces()))
    started = re.findall(r"\[(\w+)-\d+\]: process started", log.read_text())
    assert sorted(started) == ["array_listener", "multi_array"] and process.returncode == 0


def test_a_bad_site_file_is_explained(tmp_path):
    write_layout(site := tmp_path / "site.yaml", tmp_path / "mics.csv")
    site.write_text(site.read_text().replace("yaw_deg: 135.0, ", ""))
    run = launch(f"site:={site}", file="arrays")
    said = run.stdout + run.stderr
    assert run.returncode and f"{site}: array b: give either yaw_deg or heading_deg" in said
    assert "Traceback" not in said and "process started" not in said


def test_rviz_joins_the_simulated_site_in_its_namespace():
    file = Path(get_package_share_directory("active_localization"), "launch", "arrays.launch.py")
    given = {"rviz": "auto", "namespace": "fen", "preset": "default", "config": ""}
    (context := LaunchContext()).launch_configurations.update(given)
    rviz = runpy.run_path(str(file))["_actions"](context)[-1]
    rviz._perform_substitutions(context)
    assert rviz.node_package == "rviz2" and rviz.expanded_node_namespace == "/fen"
    assert ("/tf", "tf") in rviz.expanded_remapping_rules
