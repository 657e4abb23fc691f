import json
from collections import Counter

import numpy as np
import pytest

from active_localization.benchmarks.soak.faults import Fault, LossyLink, schedule
from active_localization.benchmarks.soak.record import SoakRecord
from active_localization.benchmarks.soak.user import User
from audition_core.drive import DriveSettings
from mce_planner.task import TaskState
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import Simulator

EASY = (
    "floor_plan=room",
    "rooms=0",
    "more_talkers=0",
    "t60_s=0",
    "room_length_m=5",
    "room_width_m=4",
)


def test_a_short_soak_loses_each_part_and_recovers(cli):
    pytest.importorskip("rclpy")
    status, out, _ = cli("soak", "--duration", 100, "--json", *(f"--set={s}" for s in EASY))
    result = json.loads(out)
    assert (status, result["broken"], result["duration_s"]) == (0, [], 100)
    assert min(result["messages"][fate] for fate in ("dropped", "repeated", "late")) > 10
    recovery_s = {fault["target"]: fault["recovery_s"] for fault in result["faults"]}
    assert len(recovery_s) == 6 and recovery_s["localizer"] > 0.5, "it had to start afresh"
    assert result["kept_poses"] < 750, "of 1000, since it was restarted"
    assert result["driven_m"] > 2 and result["trajectory_poses"] > 10
    assert result["stop_s"] > 0 and len({each.split()[0] for each in result["outcomes"]}) > 1


def test_a_broken_bound_exits_1(cli, monkeypatch):
    runner = pytest.importorskip("active_localization.benchmarks.soak.runner")
    monkeypatch.setattr(runner.Soak, "run", lambda *_: True)
    status, out, _ = cli("soak")
    assert status == 1 and "Broken: memory_growth_mb, waiting_cues" in out


def soak(
    leak_mb_s=0.0,
    poses=900,
    error_m=lambda _: 0.1,
    spread_m=0.2,
    until_s=300,
    sources=3,
    stop_s=0,
    contacts=0,
    rounds=300,
):
    record = SoakRecord([Fault("localizer", 10, 12)])
    for record.time_s in range(rounds):
        record.memory_mb.append((record.time_s, 200 + leak_mb_s * record.time_s))
        for name, length in ("waiting_cues", 4), ("kept_poses", 9), ("trajectory_poses", poses):
            record.note_length(name, length)
        record.note_sources(sources, np.zeros(3))
        record.note_motion(0.1 * (record.time_s < 10 + stop_s or record.time_s >= 12), 0, contacts)
        if record.time_s == 5:
            record.note_outcome("goal", TaskState.ARRIVED)
        if record.time_s < until_s:
            record.note_estimate(record.time_s, error_m(record.time_s), spread_m)
    return record.result()


@pytest.mark.parametrize(
    ("fault", "broken"),
    [
        ({}, []),
        ({"leak_mb_s": 0.1}, ["memory_growth_mb"]),
        ({"poses": 1001}, ["trajectory_poses"]),
        ({"error_m": lambda time_s: 2.0 * (10 < time_s < 110)}, ["recovery_s"]),
        ({"error_m": lambda time_s: 2.0 * (time_s > 10)}, ["recovery_s", "median_error_m"]),
        ({"spread_m": 6.0}, ["recovery_s"]),
        ({"until_s": 290}, ["longest_silence_s"]),
        ({"sources": 7}, ["listed_sources"]),
        ({"stop_s": 2}, ["stop_s"]),
        ({"contacts": 1}, ["contacts"]),
        ({"rounds": 310, "until_s": 310}, ["without_arrival_s"]),
    ],
)
def test_each_bound_can_break(fault, broken):
    assert soak(**fault)["broken"] == broken


def test_the_user_repeats_a_refused_order_and_replaces_one_that_goes_on():
    user = User(Simulator(SceneSettings(t60_s=0), DriveSettings()), np.random.default_rng(0))
    given = [(t, user.order) for t in range(50) if user.wants_more(t, active=6 < t < 40)]
    assert given == [
        (3, "goal"),
        (6, "goal"),
        (36, "approach"),
        (40, "goal"),
        (43, "goal"),
        (46, "goal"),
        (49, "goal"),
    ]


def test_no_restart_can_hide_a_leak_in_the_second_half():
    faults = schedule(3600)
    assert set(Counter(fault.target for fault in faults).values()) == {3}
    assert faults[-1].end_s < 1800


def test_the_link_does_what_it_counts():
    link = LossyLink(np.random.default_rng(0), counts := Counter())
    arrived = [message for sent in range(3000) for message in link.carry(sent / 10, sent)]
    assert len(arrived) - len(set(arrived)) == counts["repeated"] > 0
    assert 3000 - len(set(arrived)) == pytest.approx(counts["dropped"], abs=1)
    assert 0 < np.sum(np.diff(arrived) < 0) <= counts["late"]
