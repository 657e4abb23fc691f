"""`evaluate --set`, `--row` and the quick suite, with runs of a second or two."""

import json
import shutil
import sys
from dataclasses import replace

import pytest

from active_localization.commands.measuring.evaluate import SUITES as CHOICES
from active_localization.evaluation.case import Case, Data
from active_localization.evaluation.runs.fingerprint import plugin_fingerprints
from active_localization.evaluation.suites import standard, sweeps
from active_localization.evaluation.suites.catalogue import SUITES, cases_of
from active_localization.evaluation.suites.variations import Variations
from active_localization.evaluation.trial import deaf, simulated
from audition_core.heads.files import BUNDLED_HEAD

MINE = """
import helper
from mce_planner.strategies.one_step import OneStep

class Mine(OneStep):
    period_s = helper.PERIOD_S
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "helper.py").write_text("import numpy\nPERIOD_S = 0.5")
    monkeypatch.syspath_prepend(tmp_path)
    yield "strategy=mine:Mine"
    for name in "mine", "helper":
        sys.modules.pop(name, None)


@pytest.fixture
def evaluate(cli, tmp_path, monkeypatch):
    """On the first scene of the quick suite, cut short, and with no public data."""
    whole = standard.quick_cases

    def short(seed, settings):
        for case in whole(seed, 1, settings):
            cut = {"duration_s": 1.2} if case.trial is simulated else {}
            if case.seed == seed:
                yield replace(case, arguments=case.arguments | cut)

    monkeypatch.setattr(standard, "quick_cases", short)
    monkeypatch.delenv("ACTIVE_LOCALIZATION_DATA", raising=False)
    return lambda *more: cli(
        "evaluate", "--suite", "quick", "--out", tmp_path / "out", "--jobs", 1, *more
    )


def test_rows_are_added_to_a_folder_and_never_mixed(evaluate, plugin, tmp_path):
    common, stored = ("--set", "snr_db=30"), tmp_path / "out" / "runs.jsonl"
    status, out, _ = evaluate(*common, "--row", "Mine", plugin)
    assert status == 0 and "`snr_db=30.0`" in out and "strategy=mine:Mine (" in out
    for row in "Mine", "Mine, to a goal", "Default", *standard.PAPER_ROWS:
        assert out.count(f"| {row} | ") == 2
    assert "| Default | 1.00 |" in out and (tmp_path / "out" / "quick.png").exists()
    before = stored.read_bytes()
    assert evaluate("--set", "SNR_dB=30.0")[0] == 0 and stored.read_bytes() == before

    (tmp_path / "helper.py").write_text("import numpy\nPERIOD_S = 1.0")
    for flags, cause in [
        ((), "another --set: snr_db=30.0, not none"),
        ((*common, "--row", "Mine", "strategy=one_step"), "another --row Mine"),
        ((*common, "--row", "Mine", plugin), "Give the row a new name"),
    ]:
        status, out, err = evaluate(*flags)
        assert (status, out) == (2, "") and cause in err and stored.read_bytes() == before

    result = json.loads(evaluate(*common, "--row", "Mine 2", plugin, "--json")[1])
    assert stored.read_bytes().count(b"\n") == before.count(b"\n") + 2 == result["runs"] + 1
    assert "| Mine | 1 |" in result["tables"] and "| Mine 2 | 1 |" in result["tables"]
    assert (tmp_path / "out" / "quick.md").read_text("utf-8") == result["tables"]


def test_data_is_known_by_its_content(cli, tmp_path, monkeypatch):
    def cases(data, seed, settings):
        values = {"sounds": data.path("events")}
        return [Case("sweeps", standard.DEAF, "", seed, deaf, {"values": values})]

    def evaluate(data):
        flags = ("--data", tmp_path / data, "--out", tmp_path / "out", "--jobs", 1)
        return cli("evaluate", "--suite", "sweeps", *flags)

    monkeypatch.setattr(sweeps, "cases", cases)
    for name in "first", "copy":
        shutil.copytree(BUNDLED_HEAD.parent / "speech", tmp_path / name / "events")
        assert evaluate(name)[0] == 0
    next((tmp_path / "copy" / "events").iterdir()).write_bytes(b"another sound")
    status, _, err = evaluate("copy")
    assert status == 2 and "another --data events" in err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--row", "strategy=one_step"), "needs a name"),
        (("--row", "Mine"), "'Mine' alone"),
        (("--row", "=1+1", "particles=200"), "needs a name"),
        (("--row", "a|b", "particles=200"), "needs a name"),
        (("--row", "Mine", "one_step"), "--row Mine needs NAME=VALUE"),
        (("--row", "Default", "particles=200"), "already has a row"),
        (("--row", "A", "preset=papr"), "did you mean 'paper'"),
        (("--row", "A", "particles=200", "--row", "A", "particles=300"), "its own name"),
        (("--row", "A", "strategy=absent:Mine"), "--row A: strategy absent:Mine"),
        (("--set", "sounds=absent.wav"), "absent.wav"),
        (("--set", "t60_s=0.3"), "cannot change t60_s"),
        (("--set", "seed=3"), "cannot change seed"),
        (("--set", "device=hw"), "cannot change device"),
        (("--suite", "robot"), "--data DIR"),
    ],
)
def test_a_bad_request_is_explained_before_anything_is_written(evaluate, tmp_path, flags, cause):
    status, _, err = evaluate(*flags)
    assert status == 2 and cause in err and not (tmp_path / "out").exists()


def test_a_rows_own_settings_beat_those_for_every_row(tmp_path):
    variations = Variations.of({"particles": "200"}, [("A", {"preset": "paper", "snr_db": "5"})])
    cases = cases_of("quick", Data(None), tmp_path, 0, 1, variations)
    values = {case.row: case.arguments["values"] for case in cases if case.seed == 2}
    assert [values[row]["particles"] for row in ("Default", "Paper preset", "A")] == [200, 500, 500]
    assert values["A"]["snr_db"] == 5 and values["A"].items() >= {"t60_s": 0.5, "seed": 2}.items()


def test_settings_reach_every_case_and_every_case_reaches_its_tables(data, tmp_path):
    assert tuple(SUITES) == CHOICES
    for name, suite in SUITES.items():
        settings = {"typical_range_m": 2.0} if suite.settings else {}
        cases = cases_of(name, Data(data), tmp_path, 0, 1, Variations(settings, {}))
        assert all(case.arguments.get("values", {}).items() >= settings.items() for case in cases)
        runs = [dict(zip(("table", "row", "column", "seed"), c.key, strict=True)) for c in cases]
        assert suite.finished(runs) == runs
        if suite.last:
            assert suite.finished(runs[:-1]) == [r for r in runs if r["seed"] < runs[-1]["seed"]]


def test_a_plug_ins_fingerprint_ignores_its_comments(plugin, tmp_path):
    before = plugin_fingerprints({"strategy": "mine:Mine", "estimator": "evidence"})
    (tmp_path / "mine.py").write_text(MINE + "# A note.\n")
    assert list(before) == ["strategy"] and plugin_fingerprints({"strategy": "mine:Mine"}) == before
