"""Nodes that are started alone, as `ros2 run` or a user's own launch file starts them."""

import re
import runpy
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
import pytest
import soundfile

from active_localization.configuration.loading import configure
from active_localization.configuration.nodes import EXECUTABLES
from active_localization.graph.description import IGNORE_UNKNOWN, robot_graph
from audition_core.errors import InputError
from audition_core.heads.files import load_head, save_head

pytest.importorskip("rclpy")
from rclpy.parameter_client import AsyncParameterClient
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from active_localization.graph.standalone import run_executable
from audition_core.ros.process import run_nodes

ROOT = Path(__file__).parents[3]
CALIBRATION = {"swap_ears": True, "audio_delay_s": 0.12, "head_yaw_deg": 25.0, "head_x_m": 0.05}


@pytest.fixture
def head(tmp_path):
    save_head(load_head("pair:0.15"), tmp_path / "head.npz", CALIBRATION)
    return tmp_path / "head.npz"


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start_process(command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        yield start_process


def command(executable, *arguments):
    """What the installed script of that name does."""
    with patch.dict(sys.modules, setuptools=Mock(setup=(setup := Mock()))):
        runpy.run_path(str(ROOT / "setup.py"))
    entries = dict(
        line.split(" = ") for line in setup.call_args.kwargs["entry_points"]["console_scripts"]
    )
    module, function = entries[executable].split(":")
    code = f"import sys, {module}; sys.argv[0] = {executable!r}; {module}.{function}()"
    return [sys.executable, "-c", code, "--ros-args", *arguments]


def started(executable, *arguments):
    """The parameters and the subscriptions of its first node, which is made in this process."""
    found = {}

    def watch(nodes):
        found.update({k: v.value for k, v in nodes[0].get_parameters_by_prefix("").items()})
        found["topics"] = {each.topic_name for each in nodes[0].subscriptions}
        nodes[0].done = True

    with patch("active_localization.graph.standalone.run_nodes", lambda *a: run_nodes(*a, watch)):
        run_executable(executable, [executable, *map(str, arguments)])
    return found


def test_every_executable_is_installed_with_the_one_entry_point():
    assert {command(name)[2].split(";")[0] for name in EXECUTABLES} == {
        "import sys, active_localization.graph.executables"
    }


def test_a_front_end_alone_takes_the_calibrated_ears(ros, start, head):
    start(command("binaural_frontend", "-r", "__ns:=/alone", "-p", f"head:={head}"))
    client = AsyncParameterClient(ros, "/alone/binaural_frontend")
    ros.wait_for(lambda: ros.count_publishers("/alone/ears/cues") and client.services_are_ready())
    swapped, delay = ros.ask(client.get_parameters, ["swap_ears", "audio_delay_s"]).values
    assert swapped.bool_value and delay.double_value == 0.12


@pytest.mark.parametrize(("executable", "section"), [("localizer", "/**"), ("mce_planner", "mine")])
def test_a_params_file_brings_the_mount_and_overrules_it(tmp_path, head, executable, section):
    (file := tmp_path / "params.yaml").write_text(
        f"{section}:\n  ros__parameters:\n    head: {head}\n    head_x_m: 0\n"
        "    use_sim_time: true\n    qos_overrides./odom.subscription.depth: 5\n"
        "amcl:\n  ros__parameters:\n    max_beams: 60\n"
    )
    found = started(executable, "--ros-args", "--params-file", file, "-r", "__node:=mine")
    assert (found["head_yaw_deg"], found["head_x_m"], found["use_sim_time"]) == (25, 0, True)


def test_a_node_alone_takes_a_preset_and_a_profile_but_keeps_its_remappings():
    sets = "-p", "preset:=paper", "-p", "profile:=diff_drive_controller", "-p", "scan_topic:=lds"
    found = started("mce_planner", "--ros-args", *sets, "-r", "scan:=filtered")
    assert (found["strategy"], found["footprint_radius_m"]) == ("one_step", 0.35)
    assert {"/diff_drive_controller/odom", "/filtered"} <= found["topics"]


@pytest.mark.parametrize(
    ("executable", "parameter", "cause"),
    [
        *((name, "swap_ear:=true", "did you mean 'swap_ears'") for name in EXECUTABLES),
        ("localizer", "model:=model.json", "add the preset paper"),
        ("guard", "listen_only:=true", "would command the base"),
    ],
)
def test_a_bad_parameter_is_refused(executable, parameter, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        started(executable, "--ros-args", "-p", parameter)


def test_a_refusal_is_one_line_and_a_failure():
    run = subprocess.run(
        command("localizer", "-p", "particle:=300"), capture_output=True, text=True, timeout=60
    )
    assert run.returncode == 2
    assert run.stderr == "error: unknown setting 'particle'; did you mean 'particles'?\n"


def test_other_packages_parameters_pass_on_request():
    parameters = "-p", "robot_name:=tb", "-p", "particles:=300"
    assert started("localizer", IGNORE_UNKNOWN, "--ros-args", *parameters)["particles"] == 300


def test_an_interrupt_while_loading_is_quiet(start):
    python, *rest = command("localizer")
    process = start([python, "-X", "importtime", *rest], stderr=subprocess.PIPE, text=True)
    next(line for line in process.stderr if "numpy" in line)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.stderr.read() and process.wait() == 0


@pytest.mark.parametrize("publish", [False, True])
def test_the_robots_audio_is_published_only_on_request(
    ros, start, tmp_path, anechoic, speech, publish
):
    soundfile.write(wav := tmp_path / "ears.wav", anechoic(speech, 35), 16_000)
    place = f"private_{publish}"
    audio = ros.record(PointCloud2, f"/{place}/ears/audio")
    cues = ros.record(PointCloud2, f"/{place}/ears/cues")
    heard = ros.record(Header, f"/{place}/ears/heard")
    given = {"wav": str(wav), "listen_only": True, **({"publish_audio": True} if publish else {})}
    if publish:  # As robot.launch.py starts it.
        start(robot_graph(configure("default", None, given), place)[0].command())
    else:
        flags = "--profile", "turtlebot4", "--wav", wav, "--listen-only", "--namespace", place
        start([sys.executable, "-m", "active_localization", "robot", *flags])
    ros.wait_for(lambda: len(cues) > 20 and len(heard) > 20 and (audio or not publish))
    assert ros.count_publishers(f"/{place}/ears/audio") == publish == bool(audio)
    assert ("ear_capture", f"/{place}") in ros.get_node_names_and_namespaces()
    steps_s = np.diff([each.stamp.sec + 1e-9 * each.stamp.nanosec for each in heard])
    assert np.median(steps_s) == pytest.approx(0.1, abs=0.002)  # Each block, and once.
