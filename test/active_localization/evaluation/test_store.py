"""Folders of runs that other code made. The file beside this one is from version 0.1.0."""

import csv
import json
from importlib.resources import files
from pathlib import Path

import pytest

from active_localization.evaluation.case import Case
from active_localization.evaluation.runs import fingerprint
from active_localization.evaluation.runs.store import Store
from audition_core.errors import InputError

# `evaluate --suite standard sweeps --runs 1`: a header, 36 runs and 16 runs.
EARLIER = Path(__file__).with_name("runs_0.1.0.jsonl").read_bytes()


@pytest.fixture
def evaluate(cli, data, tmp_path):
    def run(stored, *arguments):
        (tmp_path / "runs.jsonl").write_bytes(stored)
        result = cli("evaluate", "--data", data, "--out", tmp_path, "--json", *arguments)
        assert (tmp_path / "runs.jsonl").read_bytes() == stored
        return result

    return run


def test_the_tables_are_remade_from_every_run(evaluate, tmp_path):
    status, out, err = evaluate(EARLIER)
    result = json.loads(out)
    assert (status, result["runs"], result["other_code"]) == (0, 52, True)
    assert "52 of its 52 stored runs; other code made" in err
    runs = [json.loads(line) for line in EARLIER.splitlines()[1:]]
    rows = []
    for suite in "standard", "sweeps":
        with (tmp_path / f"{suite}.csv").open(encoding="utf-8-sig") as file:
            rows += csv.DictReader(file)
    assert [float(row["error_m"]) for row in rows] == [run["error_m"] for run in runs]
    (talkers,) = (run["error_m"] for run in runs if run["row"] == "Two talkers")
    assert f"| Two talkers | 1 | {talkers:.3f} |" in (tmp_path / "sweeps.md").read_text("utf-8")
    assert {path.stem for path in tmp_path.glob("[!.]*")} == {"runs", "standard", "sweeps"}


def test_an_interrupted_evaluation_gives_the_tables_that_are_complete(evaluate):
    status, out, err = evaluate(EARLIER[:-20], "--runs", 3)
    assert status == 0 and "36 of its 51 stored runs" in err
    assert "Standard suite" in out and "Sweeps" not in out


def test_rows_that_the_other_code_did_not_have_are_left_out(evaluate):
    lines = [line for line in EARLIER.splitlines(keepends=True) if b"Two talkers" not in line]
    status, out, err = evaluate(b"".join(lines), "--suite", "sweeps")
    assert status == 0 and "15 of its 51 stored runs" in err and "Steady alarm" in out


def test_they_open_without_the_data_but_take_no_new_row(cli, evaluate, tmp_path, monkeypatch):
    assert "other code" in evaluate(EARLIER, "--row", "Mine", "particles=200")[2]
    monkeypatch.delenv("ACTIVE_LOCALIZATION_DATA")
    status, out, _ = cli("evaluate", "--out", tmp_path, "--suite", "sweeps")
    assert status == 0 and "| Two talkers | 1 |" in out


def test_runs_that_it_lacks_are_not_made(evaluate):
    status, out, err = evaluate(EARLIER, "--seed", 7)
    assert (status, out) == (2, "") and "--seed" in err and "another --out" in err


def test_a_run_cannot_be_added(tmp_path):
    (tmp_path / "runs.jsonl").write_bytes(EARLIER)
    with pytest.raises(InputError, match="other code"):
        Store(tmp_path, False).add(Case("table", "row", "", 0, dict), {})
    assert (tmp_path / "runs.jsonl").read_bytes() == EARLIER


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (b'{"format_version": 2}\n', "another version's format"),
        (b"[]\n", "not a record of runs"),
        (b"", "not a record of runs"),
    ],
)
def test_an_unreadable_file_is_named_and_kept(evaluate, stored, cause):
    status, _, err = evaluate(stored)
    assert status == 2 and "runs.jsonl" in err and cause in err


def test_the_fingerprint_follows_the_arrays_code_but_not_its_comments(tmp_path, monkeypatch):
    def of(source):
        (tmp_path / "music.py").write_text(source)
        return fingerprint.fingerprint()

    monkeypatch.setattr(
        fingerprint,
        "files",
        lambda name: tmp_path if name == "array_triangulation" else files(name),
    )
    assert of("x = 1") == of("x = 1  # One.") != of("x = 2")
