"""`sim`, with all nodes in one process."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("rclpy")
COMMAND = [sys.executable, "-m", "active_localization", "sim", "--json"]


def start(*arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == status, err
    return json.loads(out) if out else err


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, finish(start("--fast", "--seed", 1, "--duration", 35, "--out", folder))


def test_it_finds_the_source_and_stops(run):
    folder, result = run
    assert result["status"] == "found" and result["error_m"] < 0.3
    assert result == json.loads((folder / "result.json").read_text())
    poses = np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1)
    assert np.hypot(*poses[-1, 1:3]) > 1 and not np.ptp(poses[-30:, 1:], axis=0).any()


def test_it_leaves_pictures_and_a_recording_that_locate_reads(run, cli):
    folder, result = run
    for name in "map.png", "error.png":
        assert np.asarray(Image.open(folder / name).convert("L")).std() > 10
    assert Image.open(folder / "run.gif").n_frames > 20
    again = json.loads(
        cli("locate", folder / "ears.wav", "--poses", folder / "poses.csv", "--json")[1]
    )
    assert np.hypot(again["x_m"] - result["x_m"], again["y_m"] - result["y_m"]) < 0.05


def test_it_keeps_an_earlier_runs_files(run):
    before = (run[0] / "result.json").read_text()
    assert "exists" in finish(start("--fast", "--out", run[0]), status=2)
    assert (run[0] / "result.json").read_text() == before


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_one_seed_gives_one_result_even_with_another_simulation_running(preset):
    runs = [
        start("--fast", "--duration", 8, "--preset", preset, "--seed", seed) for seed in (5, 6, 5)
    ]
    first, other, second = map(finish, runs)
    assert first == second != other
    assert first["x_m"] is not None


def test_in_real_time():
    result = finish(start("--duration", 4))
    assert result["x_m"] is not None and result["duration_s"] > 3.7


def test_no_sound_is_no_error():
    result = finish(start("--fast", "--duration", 0.3))
    assert result["x_m"] is None and "no sound" in result["reason"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--t60", 3), "0 to 1"),
        (("--sounds", "nowhere"), "nowhere"),
        (("--namespace", "a b"), "namespace"),
    ],
)
def test_unusable_input_exits_2(arguments, cause):
    assert cause in finish(start("--fast", *arguments), status=2)


def test_ctrl_c_still_gives_the_result(ros, tmp_path):
    from geometry_msgs.msg import PoseWithCovarianceStamped

    estimates = ros.record(PoseWithCovarianceStamped, "/cut/source/estimate")
    process = start("--fast", "--duration", 0, "--namespace", "cut", "--out", tmp_path)
    try:
        ros.wait_for(lambda: len(estimates) > 20)
    finally:
        process.send_signal(signal.SIGINT)
    assert finish(process)["x_m"] is not None
    assert (tmp_path / "map.png").exists()
