"""The command line where there is no ROS, no PortAudio and no POSIX, as on a field laptop."""

import json
import os
import subprocess
import sys

import pytest
import soundfile

BARE = """
import os, signal, sys

for name in (
    "fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty", "sounddevice",
    "builtin_interfaces", "rcl_interfaces", "rclpy", "std_srvs", "diagnostic_msgs", "geometry_msgs",
    "nav_msgs", "rosgraph_msgs", "sensor_msgs", "std_msgs", "visualization_msgs",
):
    sys.modules[name] = None
for name in "fchmod", "getloadavg", "killpg", "sched_getaffinity", "setsid", "O_NOFOLLOW":
    vars(os).pop(name, None)
for name in "SIGALRM", "SIGHUP", "SIGQUIT", "SIGTSTP":
    vars(signal).pop(name, None)

from active_localization.cli import main
sys.exit(main())
"""


@pytest.fixture
def bare(tmp_path):
    def run(*arguments, status=0):
        # What Windows gives a redirected stdout.
        environment = os.environ | {"PYTHONIOENCODING": "cp1252", "MPLCONFIGDIR": str(tmp_path)}
        command = [sys.executable, "-c", BARE, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="cp1252", env=environment)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def test_recordings_are_read_whatever_their_names(bare, tmp_path, anechoic, speech):
    ears, poses = tmp_path / "ウグイス.wav", tmp_path / "poses.csv"
    soundfile.write(ears, anechoic(speech, 40), 16_000)
    poses.write_text("time,x,y,yaw\n" + "".join(f"{n / 10},0,0,0\n" for n in range(40)))
    assert "\\u30a6" in bare("bearing", ears)
    assert json.loads(bare("locate", ears, "--poses", poses, "--json"))["y_m"] > 0


def test_the_example_survey_and_its_directions(bare, tmp_path):
    bare("survey", "--example", "--out", tmp_path / "out", "--jobs", 1)
    assert ",source" in (tmp_path / "out" / "positions.csv").read_text(encoding="utf-8")
    site = tmp_path / "out" / "example"
    assert "azimuth" in bare("doa", site / "a.wav", "--mics", site / "mics.csv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("train", "--head", "none.sofa"), "none.sofa"),
        (("calibrate", "none.wav", "--poses", "none.csv"), "none."),
        (("evaluate", "--data", "nowhere"), "nowhere: has no"),
    ],
)
def test_the_slow_offline_commands_get_as_far_as_their_input(bare, tmp_path, arguments, cause):
    assert cause in bare(*arguments, "--out", tmp_path / "out.npz", status=2)


@pytest.mark.parametrize(
    ("arguments", "need"),
    [
        (("sim",), 'pip install ".[ros]"'),
        (("robot", "--profile", "turtlebot4"), 'pip install ".[ros]"'),
        (("arrays",), 'pip install ".[ros]"'),
        (("soak",), 'pip install ".[ros]"'),
        (("devices",), "pip install sounddevice"),
    ],
)
def test_the_others_say_what_to_install(bare, arguments, need):
    assert need in bare(*arguments, status=2)


@pytest.mark.parametrize("words", [["--help"], ["sim", "--help"], ["evaluate", "--help"]])
def test_help_imports_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "active_localization", *words]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "active_localization.commands.console" in imports
    assert not [heavy for heavy in ("numpy", "rclpy", "yaml", "tqdm") if heavy in imports]


def test_a_pipe_that_closes_early_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "active_localization", "bench", "help", "--json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert done.returncode == 141 and "BrokenPipeError" not in done.stderr
