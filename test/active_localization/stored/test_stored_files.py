"""Files that released versions wrote, from simulations of the bundled data. Never remake them.

`0.1.0/model.json` is from `train --head sphere:0.18 --t60 0`, and 0.2.0 writes the same bytes.
`0.2.0/survey` is of the simulated site's first 6 s. `0.2.0/runs.jsonl` is the standard suite with
`--runs 1`, and the bundled head and speech. The head and the runs of 0.1.0 are beside their tests.
"""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from active_localization.configuration.loading import configure
from array_triangulation.site_file import Site
from audition_core.heads.files import load_head
from localizer.paper.model_files import load_model
from sim_bridge.site.files import write_site
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings

STORED = Path(__file__).parent


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_head_has_its_responses_and_brings_its_calibration():
    path = STORED / "0.2.0" / "head.npz"
    head, sphere = load_head(path), load_head("sphere:0.2")
    assert head.radius_m == 0.1
    assert np.allclose(head.directions, sphere.directions[::10])
    assert np.allclose(head.responses, sphere.responses[::10], atol=1e-6)
    stored = {"swap_ears": True, "audio_delay_s": 0.04, "head_yaw_deg": -7.5, "head_x_m": 0.05}
    assert configure("default", None, {"head": str(path)}).items() >= stored.items()


@pytest.mark.parametrize(
    ("variant", "cues"),
    [("regression", [0.000287321, 3.90298, 0.95571]), ("bearing_only", [0.000287329, 3.90239])],
)
def test_a_model_predicts_what_it_did(variant, cues):
    """For a source 2 m away and 30° to the left."""
    model = load_model(STORED / "0.1.0" / "model.json", variant)
    predicted = model.predict_whitened(np.zeros(3), np.array([3**0.5, 1]))
    assert predicted == pytest.approx(model.whitened(np.array(cues)), rel=1e-4)


def test_every_run_reaches_the_tables(cli, tmp_path):
    stored = Path(shutil.copy(STORED / "0.2.0" / "runs.jsonl", tmp_path)).read_bytes()
    status, out, _ = cli("evaluate", "--out", tmp_path, "--json")
    result, runs = json.loads(out), [json.loads(line) for line in stored.splitlines()[1:]]
    assert (status, result["runs"], result["other_code"]) == (0, 36, True)
    rows = rows_of(tmp_path / "standard.csv")
    assert {(row["row"], row["column"]): float(row["error_m"]) for row in rows} == {
        (run["row"], run["column"]): run["error_m"] for run in runs
    }
    assert all(f"| {run['row']} |" in result["tables"] for run in runs)
    assert (tmp_path / "runs.jsonl").read_bytes() == stored


@pytest.mark.parametrize(
    ("name", "yaws_deg", "yaw_sigmas_deg"),
    [
        ("site/site.yaml", [20, 135, -100], [5, 5, 5]),
        ("survey/refined_site.yaml", [19.026, 135.08, -99.813], [2.057, 4.177, 3.895]),
    ],
)
def test_a_site_file_has_its_poses_and_finds_its_files(name, yaws_deg, yaw_sigmas_deg):
    site = Site.read(STORED / "0.2.0" / name)
    assert (site.name, site.names) == ("Simulated site", ["a", "b", "c"])
    assert (site.origin.latitude, site.origin.longitude) == (52.5, 13.4)
    places_m = np.array([[0, 5.774, 1.2], [-5, -2.887, 1.2], [5, -2.887, 1.2]])
    assert site.poses.places_m == pytest.approx(places_m, abs=0.002)
    assert np.degrees(site.poses.yaws) == pytest.approx(yaws_deg)
    assert np.degrees(site.poses.sigmas[:, 2]) == pytest.approx(yaw_sigmas_deg)
    assert all(site.beside(entry["mics"]).is_file() for entry in site.entries)


@pytest.fixture
def project(tmp_path):
    """The site and its survey, without the recordings."""
    return Path(shutil.copytree(STORED / "0.2.0", tmp_path / "project"))


@pytest.mark.parametrize(("label", "flags"), [("source", []), ("wren", ["--overwrite"])])
def test_results_stay_unless_overwritten_and_annotations_always(cli, project, label, flags):
    out, table = project / "survey", project / "survey" / "2_b.selections.txt"
    table.write_bytes(table.read_bytes().replace(b"source", label.encode()))
    before = contents(out)
    status, _, err = cli("survey", project / "site" / "site.yaml", "--out", out, *flags)
    assert status == 2 and (table.name if flags else "1_a.selections.txt") + ": exists" in err
    assert contents(out).items() >= before.items()


def test_a_survey_over_earlier_results_loses_nothing_and_finds_the_same_songs(cli, project):
    write_site(SiteScene(SiteSceneSettings()), project, 6)
    for recording in list(project.glob("*.wav")):
        recording.rename(project / "site" / recording.name)
    out, before = project / "survey", contents(project / "survey")
    arguments = "--out", out, "--overwrite", "--jobs", 1, "--set", "report_mb=0"
    assert cli("survey", project / "site" / "site.yaml", *arguments)[0] == 0
    for path, content in before.items():
        kept = path if path.parent.name == "heard" else path.with_name(f"{path.name}.bak")
        assert path.is_file() and kept.read_bytes() == content

    old, new = rows_of(out / "positions.csv.bak"), rows_of(out / "positions.csv")
    assert list(new[0])[: len(old[0])] == list(old[0])
    old_m, new_m = (
        np.array([[row["x_m"], row["y_m"]] for row in rows if row["label"] == "source"], float)
        for rows in (old, new)
    )
    assert old_m.shape == (2, 2) and new_m == pytest.approx(old_m, abs=0.2)
    earlier, summary = (
        json.loads((out / f"summary.json{end}").read_bytes()) for end in (".bak", "")
    )
    assert earlier.keys() <= summary.keys()
