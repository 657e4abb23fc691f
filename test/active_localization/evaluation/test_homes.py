import json
from dataclasses import replace

import numpy as np
import pytest

from active_localization.evaluation.case import Data
from active_localization.evaluation.homes import cases, tables, trial
from active_localization.evaluation.report.cells import Runs
from sim_bridge.settings import SceneSettings
from sim_bridge.world.layout import Layout


def test_the_home_suite_has_three_even_thirds_and_other_heads(data):
    own = [case for case in cases.cases(Data(data), 0) if case.row == "Default"]
    scenes = [SceneSettings.pick(case.arguments["values"]) for case in own]
    assert [sum(s.source_place == place for s in scenes) for place in cases.THIRDS.values()] == [
        67,
        67,
        66,
    ]
    assert all(cases.THIRDS[c.column] == s.source_place for c, s in zip(own, scenes, strict=True))
    assert all(0.3 <= s.ear_height_m <= 1 and s.true_head.endswith(".sofa") for s in scenes)
    assert len({(s.source_place, s.true_head, s.heading_from, s.directivity) for s in scenes}) == 24
    heights_m = [scene.source_height_m for scene in scenes]
    assert min(heights_m) < 0.2 and max(heights_m) > 2.4


def test_every_condition_can_be_laid_out(data):
    for case in cases.loop_cases(Data(data), 50_000, 1):
        world = Layout(SceneSettings.pick(case.arguments["values"]))
        assert world.plan.clearance_m(world.placement.start[:2]) > 0.4


def test_a_run_is_measured_at_each_moment_and_its_last_reading_stands():
    lost, wrong = trial._Reading(3, np.inf, np.inf, False), trial._Reading(0.6, 9, 0.2, True)
    readings = [lost] * 50 + [wrong] * 100 + [trial._Reading(0.1, 2, 0.15, True)] * 100
    metrics = trial._metrics(readings, 120)
    assert (metrics["covered_10"], metrics["covered_30"], metrics["covered"]) == (False, True, True)
    assert (metrics["right_s"], metrics["duration_s"]) == pytest.approx((15, 25))
    assert metrics["wrongly_found"] and not trial._metrics([lost, readings[-1]], 9)["wrongly_found"]
    assert trial._metrics(readings[:150], 120)["right_s"] == pytest.approx(120)


def test_an_honest_ellipse_lies_on_the_reliability_diagrams_diagonal():
    chi2 = np.sum(np.random.default_rng(0).standard_normal((20_000, 2)) ** 2, axis=1)
    assert tables._held(chi2, np.array([0.5, 0.95])) == pytest.approx([50, 95], abs=1)


def test_one_row_of_one_third_is_run_and_resumed(cli, data, tmp_path, monkeypatch):
    whole = cases.cases

    def short(*arguments, **named):
        for case in whole(*arguments, **named):
            yield replace(case, arguments=case.arguments | {"duration_s": 1.5})

    monkeypatch.setattr(cases, "cases", short)
    flags = ("--suite", "home", "--data", data, "--out", tmp_path, "--jobs", 1, "--seed", 50_001)
    for runs, stored in (3, 1), (4, 2):
        status, out, _ = cli("evaluate", *flags, "--runs", runs, "--only", "Default", "In sight")
        assert status == 0 and f"| Default: in sight | {stored} |" in out
    _, *runs = map(json.loads, (tmp_path / "runs.jsonl").read_text().splitlines())
    assert [run["seed"] for run in runs] == [50_001, 50_004] and runs[0]["drive_s"] > 3
    assert (tmp_path / "home.png").exists()
    status, _, err = cli("evaluate", *flags, "--only", "default")
    assert status == 2 and "did you mean 'Default'" in err
    assert "takes no --only" in cli("evaluate", "--suite", "quick", "--only", "Default")[2]


def test_a_fixed_loop_and_a_drive_to_a_goal_reach_their_tables(data):
    values = next(cases.loop_cases(Data(data), 50_000)).arguments["values"]
    looped = trial.looped(values, 1.5) | {"row": "Plain"}
    assert "| Pooled | 1 |" in tables.loops(Runs([looped])) and looped["bumps"] == 0
    driven = trial.searched(values, to_goal=True, duration_s=1.5) | {"row": "Plain"}
    assert "| 0 of 1 |" in tables.sweeps(Runs([driven]))
