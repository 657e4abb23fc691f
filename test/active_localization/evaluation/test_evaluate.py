import csv
import json
from functools import partial

import numpy as np
import pytest

from active_localization.evaluation.case import Case, Data
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.report.plots import draw_all
from active_localization.evaluation.report.tables import all_tables
from active_localization.evaluation.runs.runner import run_cases
from active_localization.evaluation.runs.store import Store
from active_localization.evaluation.suites import measured, paper, standard, sweeps
from active_localization.evaluation.suites.gcc_phat import gcc_phat_lateral
from active_localization.evaluation.trial import deaf, simulated
from audition_core.heads.files import load_head


def case(seed):
    return Case("table", "row", "", seed, simulated, {"values": {"seed": seed}, "duration_s": 3})


def test_results_do_not_depend_on_the_number_of_processes():
    cases = [case(seed) for seed in range(3)]
    assert list(run_cases(cases, 1)) == list(run_cases(cases, 2))


def test_a_store_resumes_after_being_cut_off_mid_line(tmp_path):
    Store(tmp_path, False).add(case(0), {"error_m": np.float32(0.5)})
    with (tmp_path / "runs.jsonl").open("a") as file:
        file.write('{"table": "ta')
    Store(tmp_path, False).add(case(1), {"error_m": 0.25})
    assert [run["error_m"] for run in Store(tmp_path, False).runs.values()] == [0.5, 0.25]


def test_the_bootstrap_interval_of_a_mean():
    values = np.random.default_rng(0).standard_normal(400)
    values = 10 + (values - values.mean()) / values.std()
    assert Runs([{"x": value} for value in values]).mean("x") == "10.0 (9.9–10.1)"


def test_the_papers_protocol_lets_a_deaf_robot_score_zero():
    scene = {"source_place": "centre"}
    assert deaf(scene, "room")["error_m"] == 0 and deaf(scene, "start")["error_m"] >= 2


def test_gcc_phat_finds_a_planted_angle(anechoic, speech):
    assert np.degrees(gcc_phat_lateral(anechoic(speech, -37), load_head())) == pytest.approx(
        -37, abs=1.5
    )


def test_each_fold_leaves_its_own_room_out(data, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "active_localization.calibration.training.DISTANCES_M", np.array([1.0, 2.0])
    )
    paper.train_folds(Data(data), tmp_path)
    for run in paper.cases(Data(data), tmp_path, 0, 1):
        values = run.arguments["values"]
        with open(values["model"]) as file:  # noqa: PTH123
            assert set(json.load(file)["trained_on"]["t60_s"]) == {0, 0.25, 0.5, 0.75} - {
                values["t60_s"]
            }


def test_tables_and_plots_of_short_runs(data, tmp_path):
    cases = [*standard.cases(Data(data), 0, 1), *paper.cases(Data(data), tmp_path, 0, 1)]
    runs = []
    for each in cases:
        values = each.arguments["values"] | {"model": "", "move_at_s": 0.5 * ("moved" in each.row)}
        short = {"duration_s": 1.2} if each.trial is simulated else {}
        metrics = each.trial(**each.arguments | short | {"values": values})
        runs.append(dict(zip(("table", "row", "column", "seed"), each.key, strict=True)) | metrics)
    tables = all_tables(Runs(runs))
    deaf_m = np.median([run["error_m"] for run in runs if run["row"] == standard.DEAF])
    assert f"| Deaf control | 4 | {deaf_m:.3f} (" in tables
    assert "[0.65]" in tables and "38.31" in tables and "t-test" in tables
    draw_all(Runs(runs), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"standard.png", "paper.png"}


def test_the_command_writes_its_files_and_resumes(data, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(sweeps, "simulated", partial(simulated, duration_s=3))
    arguments = ("evaluate", "--suite", "sweeps", "--runs", 1, "--data", data, "--out", tmp_path)
    status, out, _ = cli(*arguments, "--jobs", 2)
    assert status == 0 and "| Two talkers | 1 |" in out
    assert out.strip() == (tmp_path / "sweeps.md").read_text(encoding="utf-8").strip()
    with (tmp_path / "sweeps.csv").open(encoding="utf-8-sig") as file:
        assert all(float(row["rmse_m"]) > 0 for row in csv.DictReader(file))
    monkeypatch.delattr("active_localization.evaluation.trial.ClosedLoop")
    assert cli(*arguments, "--jobs", 1)[:2] == (0, out)


def test_missing_data_is_named(cli, tmp_path):
    status, _, err = cli("evaluate", "--data", tmp_path, "--out", tmp_path / "out")
    assert status == 2 and "has no heads/FHK_HRIR_L2354.sofa" in err


def test_a_key_means_the_same_run_whatever_the_first_seed(data):
    for suite in standard, measured:
        first, second = (
            {case.key: case for case in suite.cases(Data(data), seed, 5)} for seed in (0, 3)
        )
        shared = first.keys() & second.keys()
        assert shared and all(first[key] == second[key] for key in shared)
