"""`sim`, with all nodes in one process."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from map_files import write_map
from PIL import Image

from audition_core.geometry import to_world
from audition_core.geometry.occupancy import OccupancyGrid
from sim_bridge.settings import SceneSettings
from sim_bridge.world.layout import Layout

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
    return folder, finish(start("--fast", "--seed", 1, "--duration", 45, "--out", folder))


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


def test_on_a_map_the_result_is_in_its_frame_and_the_plan_is_shown_but_not_given(ros, tmp_path):
    from nav_msgs.msg import OccupancyGrid as GridMessage

    cells = np.pad(np.zeros((80, 120), np.int8), 3, constant_values=100)
    write_map(OccupancyGrid(cells, 0.05, np.array([20, -30, 0.5])), path := tmp_path / "map.yaml")
    shown, given = (ros.record(GridMessage, f"/mapped/{name}") for name in ("truth/map", "map"))
    process = start("--map", path, "--duration", 3, "--namespace", "mapped")
    ros.wait_for(lambda: shown or process.poll() is not None, timeout_s=300)
    result = finish(process)
    start_pose = Layout(SceneSettings(true_map=str(path))).placement.start
    expected_m = to_world(start_pose, np.array([result["x_m"], result["y_m"]]))
    assert [result["plan_x_m"], result["plan_y_m"]] == pytest.approx(expected_m, abs=1e-6)
    assert shown[0].data.count(0) == pytest.approx(80 * 120, rel=0.05) and not given
