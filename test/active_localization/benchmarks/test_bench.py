"""That the answers agree, that a wrong one is noticed, and the command's shape. Never the time."""

import json
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

from active_localization.benchmarks import closed_loop, locate, planning, survey
from active_localization.benchmarks.drive import LIDAR_REACH_M, recorded_drive
from active_localization.benchmarks.live.isolation import isolated
from active_localization.benchmarks.live.meters import Usage, belief_delays_s
from active_localization.benchmarks.peers import music, room
from active_localization.benchmarks.table import Check, Line, as_json, as_text
from audition_core.geometry.scans import Scan
from mce_planner.guard.free_space import FreeSpace
from sim_bridge.acoustics.renderer import Renderer
from sim_bridge.world import lidar


def failed(lines):
    return {check.what for line in lines for check in line.checks if not check.passed}


def test_the_command_gives_lines_and_skips_what_it_lacks(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    status, out, _ = cli("bench", "help", "live", "help", "--json")
    result = json.loads(out)
    assert status == 0 and list(result["lines"]) == ["help"]
    assert result["lines"]["help"]["agrees"] and result["lines"]["help"]["at_most"] == 0.5
    assert "needs ROS 2" in result["skipped"]["live"]
    assert "| `live` | skipped |" in cli("bench", "live")[1]


def test_an_unknown_name_is_refused_before_anything_runs(cli):
    status, out, err = cli("bench", "help", "musik")
    assert (status, out) == (2, "") and "'musik'" in err and "music" in err


def test_music_agrees():
    assert [line.agrees for line in music.measure(rounds=1)] == [True, True]


def test_a_wrong_answer_fails_the_command(cli, monkeypatch):
    right = music.iterated_subspace
    monkeypatch.setattr(music, "iterated_subspace", lambda matrix, n: right(matrix.conj(), n))
    monkeypatch.setattr(music.measure, "__defaults__", (1,))
    status, out, err = cli("bench", "music", "--json")
    lines = json.loads(out)["lines"]
    assert status == 1 and "do not agree in music_iterated" in err
    assert lines["music_exact"]["agrees"] and lines["music_iterated"]["met"] is False


def test_the_room_agrees_unless_the_ears_are_swapped(monkeypatch):
    assert not failed(room.measure(t60_s=0.3, poses=2))
    right = Renderer.response
    monkeypatch.setattr(Renderer, "response", lambda *arguments: right(*arguments)[::-1])
    assert "early correlation" in failed(room.measure(t60_s=0.3, poses=2))


def test_the_gammatones_agree_unless_the_ears_are_swapped(monkeypatch):
    pytest.importorskip("gammatone")
    from active_localization.benchmarks.peers import gammatone

    assert not failed(gammatone.measure(rounds=1))
    right = gammatone.filter_bank
    monkeypatch.setattr(gammatone, "filter_bank", lambda ears: right(ears[::-1]))
    assert {"worst band", "ITD", "ILD"} <= failed(gammatone.measure(rounds=1))


def test_locate_finds_the_source_but_not_from_a_second_of_sound():
    assert locate.line("", "", recorded_drive(25), 1, 80).agrees
    assert failed(locate.measure(duration_s=1, rounds=1))


def test_the_survey_finds_the_songs(monkeypatch):
    monkeypatch.setattr(survey, "_STEPS_M", [-30.0, 30.0])
    monkeypatch.setattr(survey, "_JOBS", 1)
    assert [line.agrees for line in survey.measure(small_s=6, large_s=6)] == [True, True]


def test_the_planner_arrives():
    assert not failed(planning.measure(runs=1))


def test_the_closed_loop_has_a_line_for_each_preset_and_for_a_home():
    result = as_json(closed_loop.measure(duration_s=1, runs=1), {})
    assert set(result["lines"]) == {f"closed_loop_{key}" for key in ("default", "paper", "home")}
    assert not result["lines"]["closed_loop_default"]["agrees"]  # It has hardly moved.


@pytest.mark.parametrize(
    ("value", "error", "met"),
    [(20, 0, True), (40, 0, False), (20, 2, False), (np.nan, np.nan, False)],
)
def test_a_target_is_met_only_by_a_right_answer(value, error, met):
    line = Line("key", "Work", value, "%", "", [Check("error", error, 1)], at_most=35)
    assert (
        json.loads(json.dumps(as_json([line], {}), allow_nan=False))["lines"]["key"]["met"] is met
    )
    assert ("missed" not in as_text([line], {})) is met


def test_a_belief_answers_a_block_only_once_it_has_heard_it():
    ends_s = np.array([0.1, 0.2, 0.3])
    assert belief_delays_s(ends_s, ends_s - 0.025, ends_s + 0.01) == pytest.approx([0.01] * 3)
    assert belief_delays_s(ends_s, ends_s - 0.05, ends_s + 0.01) == pytest.approx([0.11] * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has PSS")
def test_memory_counts_children():
    child = "import sys; held = b'x' * 10**8; print(flush=True); sys.stdin.read()"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", parent], **pipes) as process:
        process.stdout.readline()
        usage = Usage([process.pid])
        assert len(usage) == 2 and 100 < usage.memory_mb() < 160


@pytest.mark.parametrize("domain", ["", "0", "62", "062", "101"])
def test_the_live_benchmark_leaves_the_users_domain_and_network(monkeypatch, domain):
    monkeypatch.setenv("ROS_DOMAIN_ID", domain)
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    before = dict(os.environ)
    with isolated() as namespace, isolated() as other:
        assert namespace != other
    with isolated():
        assert int(os.environ["ROS_DOMAIN_ID"]) not in (0, int(domain or 0))
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in os.environ
    assert os.environ == before


def test_the_replayed_lidar_gives_a_guard_that_starts_late_no_cause_to_look_round():
    drive = recorded_drive(25)
    for pose, ranges_m in zip(drive.track.poses[1::10], drive.ranges_m[::10], strict=True):
        scan = Scan(np.zeros(2), lidar.BEAMS, ranges_m, np.zeros(360), LIDAR_REACH_M)
        space, poses = FreeSpace(), np.tile(pose, (360, 1))
        space.see(0.0, scan, poses, scan.points_m(poses))
        assert space.sees_ahead


def test_live_nodes_are_measured_and_ended():
    pytest.importorskip("rclpy")
    from active_localization.benchmarks.live import benchmark as live

    def patient(given, namespace):  # A busy machine must not keep the guard from starting.
        return live.as_the_command(given | {"stale_after_s": 5}, namespace)

    cpu, memory, latency = live.run("crowd", patient, recorded_drive(8, crowd=True))
    assert cpu.detail.startswith("2 processes; ") and "nan" not in cpu.detail
    assert cpu.value > 0 and memory.value > 50
    assert latency.value > 0 and np.isfinite(cpu.checks[0].error)
    assert not [
        child for child in psutil.Process().children() if "wav" in " ".join(child.cmdline())
    ]


def test_the_command_reaches_the_live_benchmark(cli, monkeypatch):
    pytest.importorskip("rclpy")
    from active_localization.benchmarks.live import benchmark as live

    monkeypatch.setattr(live, "measure", lambda: [Line("live_cpu", "Live", 1, "%", "", [])])
    assert list(json.loads(cli("bench", "live", "--json")[1])["lines"]) == ["live_cpu"]


def test_live_nodes_that_die_give_no_figures_and_their_log(capsys):
    pytest.importorskip("rclpy")
    from active_localization.benchmarks.live import benchmark as live

    lines = live.run(
        "robot", lambda *_: [[sys.executable, "-c", "exit('no ears')"]], recorded_drive(1)
    )
    assert not any(line.agrees or line.met for line in lines)
    assert "no ears" in capsys.readouterr().err
