"""The real `ros2 launch`, wherever it and the colcon-built package are installed."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest
import soundfile

# Not `launch`: the project's own folder of that name imports as an empty package.
pytest.importorskip("launch_ros", reason="launch_ros comes with a ROS install, and is not on PyPI")
from ament_index_python.packages import get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.parameter import parameter_value_to_python
from rclpy.parameter_client import AsyncParameterClient
from sensor_msgs.msg import PointCloud2

from audition_core.codec import decode, stamp_s
from sim_bridge.site.files import write_layout

pytestmark = pytest.mark.skipif(
    "active_localization" not in get_packages_with_prefixes(),
    reason="needs the colcon workspace to be sourced",
)
ROBOT = "active_localization", "robot.launch.py"
BRINGUP = """
from launch import LaunchDescription
from launch.actions import *
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import SetParameter
from launch_ros.substitutions import FindPackageShare

def generate_launch_description():
    share = FindPackageShare("active_localization")
    path = PathJoinSubstitution([share, "launch", "{file}.launch.py"])
    ours = OpaqueFunction(
        function=lambda _: [IncludeLaunchDescription(path, launch_arguments={passed}.items())]
    )
    return LaunchDescription([
        *(DeclareLaunchArgument(name, default_value=value) for name, value in {own}.items()),
        SetParameter("robot_name", "theirs"),
        ExecuteProcess(cmd=["sleep", "600"]),
        TimerAction(period=0.1, actions=[ours]) if {late} else ours,
        DeclareLaunchArgument("config", default_value="theirs.yaml"),
        LogInfo(msg=["their config is ", LaunchConfiguration("config")]),
    ])
"""


def launch(*arguments, file="sim"):
    command = ["ros2", "launch", "active_localization", f"{file}.launch.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@contextmanager
def launched(log, *arguments):
    command = ["ros2", "launch", *map(str, arguments)]
    env = os.environ | {"PYTHONUNBUFFERED": "1"}
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=env) as process,
    ):
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def arrays_launched(log, *arguments):
    return launched(log, "active_localization", "arrays.launch.py", *arguments)


def bringup(folder, file, passed, own=(), *, late=False):
    """A user's launch file, with arguments and a process of its own, that includes ours."""
    (path := folder / "bringup.launch.py").write_text(
        BRINGUP.format(file=file, passed=passed, own=dict(own), late=late)
    )
    return path


def parameters(ros, node, *names):
    client = AsyncParameterClient(ros, node)
    ros.wait_for(client.services_are_ready)
    reply = ros.ask(client.get_parameters, list(names))
    return [parameter_value_to_python(value) for value in reply.values]


@pytest.fixture
def wav(tmp_path, anechoic, speech):
    soundfile.write(tmp_path / "ears.wav", anechoic(speech, 35), 16_000)
    return tmp_path / "ears.wav"


@pytest.fixture
def rviz(tmp_path, monkeypatch):
    """Puts a script in RViz's place, and gives the file to which it writes its arguments."""
    index = tmp_path / "share/ament_index/resource_index/packages/rviz2"
    script = tmp_path / "lib/rviz2/rviz2"
    for path in index, script:
        path.parent.mkdir(parents=True)
        path.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/rviz\n')
    script.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "rviz"


def test_it_runs_to_a_result(tmp_path):
    run = launch("rviz:=false", "lockstep:=true", "seed:=1", "duration_s:=30", f"out:={tmp_path}")
    assert run.returncode == 0 and "process has died" not in run.stdout
    assert json.loads((tmp_path / "result.json").read_text())["error_m"] < 0.3


@pytest.mark.skipif("rviz2" in get_packages_with_prefixes(), reason="RViz is installed")
@pytest.mark.parametrize("file", ["sim", "arrays"])
def test_without_rviz_the_view_is_served(ros, tmp_path, file):
    log = tmp_path / "log"
    with launched(log, "active_localization", f"{file}.launch.py", "open_browser:=false"):
        ros.wait_for(lambda: "The view is at" in log.read_text())
        with urlopen(re.search(r"The view is at (\S+)", log.read_text())[1]) as page:
            assert b"Top view" in page.read()
    assert "RViz is not installed" in log.read_text() and "Traceback" not in log.read_text()


def test_its_arguments_are_documented():
    assert "Reverberation time" in launch("--show-args").stdout


def test_a_bad_argument_is_explained():
    run = launch("rviz:=false", "t60_s:=7")
    assert run.returncode and "t60_s must be 0 to 1" in run.stdout + run.stderr


@pytest.mark.parametrize(
    ("file", "arguments", "cause"),
    [
        ("robot", ["profile:=turtlebot4", "listenonly:=true"], "did you mean 'listen_only'"),
        ("sim", ["rvis:=false"], "did you mean 'rviz'"),
        ("sim", ["use_sim_time:=false"], "keeps its own time"),
        ("arrays", ["runhere:=a"], "did you mean 'run_here'"),
        ("arrays", ["use_sim_time:=true"], "needs a site file"),
        ("viewer", ["name_space:=tb"], "did you mean 'namespace'"),
    ],
)
def test_an_argument_that_would_be_dropped_is_refused(rviz, file, arguments, cause):
    run = launch(*arguments, file=file)
    said = run.stdout + run.stderr
    assert run.returncode and cause in said
    assert "Traceback" not in said and "process started" not in said


def test_a_typo_in_an_include_is_refused(tmp_path):
    file = bringup(tmp_path, "robot", {"profile": "turtlebot4", "listenonly": "true"})
    with launched(log := tmp_path / "log", file) as process:
        assert process.wait(60)
    assert "did you mean 'listen_only'" in log.read_text() and "[ears" not in log.read_text()


def test_the_robot_starts_and_waits_and_keeps_its_audio(ros, wav, tmp_path):
    statuses = ros.record(DiagnosticStatus, "/tb/guard/status")
    cues = ros.record(PointCloud2, "/tb/ears/cues")
    arguments = "profile:=turtlebot4", "namespace:=tb", f"wav:={wav}", "channels:=1,0"
    with launched(tmp_path / "log", *ROBOT, *arguments, "sigkill_timeout:=9") as process:
        ros.wait_for(lambda: statuses and cues and len(ros.get_node_names()) > 5)
        assert not ros.count_publishers("/tb/ears/audio")
    assert "waiting for `start`" in statuses[-1].values[0].value and process.returncode == 0


def test_use_sim_time_reaches_every_node(ros, wav, tmp_path):
    arguments = "profile:=turtlebot4", "namespace:=timed", f"wav:={wav}", "use_sim_time:=true"
    with launched(tmp_path / "log", *ROBOT, *arguments):
        for node in "ear_capture", "binaural_frontend", "localizer", "mce_planner", "guard":
            assert parameters(ros, f"/timed/{node}", "use_sim_time") == [True]


def test_an_include_gets_what_it_is_passed_and_no_more(ros, wav, tmp_path):
    passed = {"profile": "turtlebot4", "wav": str(wav), "listen_only": "true", "particles": "300"}
    own = {"model": "standard", "preset": "fast", "namespace": "theirs", "use_sim_time": "true"}
    with launched(log := tmp_path / "log", bringup(tmp_path, "robot", passed, own), "head:=ptu"):
        names = "particles", "model", "use_sim_time"
        assert parameters(ros, "/localizer", *names) == [300, "", True]
        assert parameters(ros, "/binaural_frontend", "head") == [""]
    assert "so not: head, model, namespace, preset" in log.read_text()
    assert "their config is theirs.yaml" in log.read_text() and "guard" not in log.read_text()


def test_a_microphone_fault_fails_a_launch_of_ours_alone():
    run = launch("profile:=turtlebot4", "wav:=/none/such.wav", file="robot")
    said = run.stdout + run.stderr
    assert run.returncode and "error: /none/such.wav" in said and "because ears-1 failed" in said
    assert "Traceback" not in said and said.count("process has died") == 1


@pytest.mark.parametrize("late", [False, True])
def test_a_microphone_fault_spares_the_bringup(ros, tmp_path, late):
    file = bringup(tmp_path, "robot", {"profile": "turtlebot4", "wav": "/none/such.wav"}, late=late)
    with launched(log := tmp_path / "log", file) as process:
        ros.wait_for(lambda: "the rest of the launch goes on" in log.read_text())
        said = log.read_text()
    assert said.count("finished cleanly") == 3 and said.count("process has died") == 1
    assert "Traceback" not in said and said.count("[sleep-1]") == 1  # That it has started.
    assert "user interrupted" in log.read_text() and process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "moved"),
    [([], False), (["profile:=turtlebot3_burger"], False), (["profile:=turtlebot4"], True)],
)
def test_the_viewer_looks_for_tf_where_the_base_has_it(rviz, arguments, moved):
    assert launch("namespace:=tb", "use_sim_time:=true", *arguments, file="viewer").returncode == 0
    words = rviz.read_text().split()
    assert "__ns:=/tb" in words and ("/tf:=tf" in words) == moved
    assert "use_sim_time: true" in Path(words[words.index("--params-file") + 1]).read_text()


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


def test_rviz_joins_the_simulated_site_in_its_namespace(ros, rviz, tmp_path):
    with arrays_launched(tmp_path / "log", "namespace:=fen"):
        ros.wait_for(lambda: rviz.exists() and ros.count_publishers("/fen/sources/positions"))
    assert {"__ns:=/fen", "/tf:=tf"} <= set(rviz.read_text().split())
