"""A small site with a source at (4, 3) on 1 May and one at (5, 6) on 2 May, changed in one way."""

import csv
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from active_localization.cli import main
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey import cache
from array_triangulation.survey.outputs import write_results
from array_triangulation.survey.survey import Survey
from audition_core.errors import InputError

OPTIONS = "--jobs=1", "--set=report_mb=0"


def table(path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.fixture(scope="module")
def surveyed(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mornings") / "project"
    shutil.copytree(
        data.parent / "cases/survey/two_mornings", folder, copy_function=shutil.copyfile
    )
    for path in folder, *folder.iterdir():
        path.chmod(0o755)
    assert main(["survey", str(folder / "site.yaml"), "--out", str(folder / "out"), *OPTIONS]) == 0
    return folder


@pytest.fixture
def survey(surveyed, tmp_path, monkeypatch, cli):
    """Works in a copy of the project, with its results."""
    monkeypatch.chdir(shutil.copytree(surveyed, tmp_path / "copy"))

    def run(arrays=3, top=(), **changes):
        site = yaml.safe_load((surveyed / "site.yaml").read_text()) | dict(top)
        entries = [entry | changes.get(entry["name"], {}) for entry in site["arrays"][:arrays]]
        Path("site.yaml").write_text(yaml.safe_dump(site | {"arrays": entries}))
        status, text, errors = cli("survey", "site.yaml", "--out=out", "--overwrite", *OPTIONS)
        facts = json.loads(Path("out/summary.json").read_text())
        rows = table(Path("out/positions.csv"))
        return SimpleNamespace(status=status, text=text, errors=errors, facts=facts, rows=rows)

    return run


def assert_both(run):
    assert run.status == 0, run.errors
    found = [(float(r["x_m"]), float(r["y_m"])) for r in run.rows if r["label"] == "source"]
    assert np.array(found) == pytest.approx(np.array([[4, 3], [5, 6]]), abs=0.2)
    assert {row["arrays"] for row in run.rows} == {"a; b; c"}


def rename(pattern, arrays="abc"):
    for array in arrays:
        for day, path in enumerate(sorted(Path(array).iterdir()), 1):
            name = pattern.format(day=day, unix=1777613400 + 86400 * (day - 1))
            path.rename(path.with_name(f"{name}.flac"))


def test_overwrite_keeps_the_users_raven_tables_and_drops_its_own(survey):
    (mine := Path("out/20260501_053000.Table.1.selections.txt")).write_text("mine")
    assert survey(arrays=2).status == 0
    assert mine.read_text() == "mine" and not Path("out/3_c.selections.txt").exists()


@pytest.mark.parametrize("on_record", [True, False])
def test_an_annotated_table_stops_the_command_and_the_function(survey, on_record):
    if not on_record:
        Path("out/.survey.outputs").unlink(missing_ok=True)
    annotated = (path := Path("out/1_a.selections.txt")).read_text().replace("source", "wren")
    path.write_text(annotated)
    run = survey()
    assert run.status == 2 and "1_a.selections.txt: exists" in run.errors
    result = Survey(Site.read(Path("site.yaml")), SurveySettings(), Path("out/heard")).run()
    with pytest.raises(InputError, match="never overwritten"):
        write_results(result, Path("out"), 0, 1)
    assert path.read_text() == annotated


def test_results_with_no_record_are_kept_as_backups(survey):
    Path("out/.survey.outputs").unlink(missing_ok=True)
    Path("out/positions.geojson").write_text("mine")
    before = Path("out/positions.csv").read_text()
    assert survey(arrays=2).status == 0
    assert Path("out/positions.csv.bak").read_text() == before
    assert Path("out/positions.geojson").read_text() == "mine"
    assert not Path("out/3_c.selections.txt").exists()


def test_a_copied_project_is_not_heard_again(survey, monkeypatch):
    monkeypatch.setattr(cache, "_store", None)
    assert_both(survey())


def test_cards_that_are_swapped_back_are_not_taken_for_each_other(survey):
    paths = [*sorted(Path("a").iterdir()), *sorted(Path("b").iterdir())]
    sounds = [path.read_bytes() for path in paths]

    def insert(cards):
        for path, sound in zip(paths, cards, strict=True):
            path.write_bytes(sound.ljust(max(map(len, sounds)), b"\0"))
            os.utime(path, (0, 0))

    insert(sounds[2:] + sounds[:2])
    mixed_up = survey()
    assert float(mixed_up.rows[1]["y_m"]) != pytest.approx(6, abs=0.5)
    assert mixed_up.facts["site_check"] == "weak" and "swapped cards" in mixed_up.text
    insert(sounds)
    assert_both(survey())


@pytest.mark.parametrize(
    ("pattern", "time"),
    [
        (
            "S2026050{day}T053000.000000+1000_E2026050{day}T053004.000000+1000",
            "05-01T05:30:01.*+10:00",
        ),
        ("2026-05-0{day} 05.30.00 PM", "05-01T17:30:01.???"),
        ("a_2{day}-05-2026_05-30-00", "05-21T05:30:01.???"),
        ("{unix}", "05-01T05:30:01.*+00:00"),
    ],
)
def test_names_date_the_events_and_the_reading_is_told(survey, pattern, time):
    rename(pattern)
    assert_both(run := survey())
    assert Path(run.rows[0]["time"]).match(f"2026-{time}")
    reading = f"was read as 2026-{time[:5]} {time[6:11]}:00"
    assert reading in run.errors and reading in run.facts["dates"]["b"]


def test_an_ambiguous_date_is_settled_in_the_site_file(survey):
    rename("0{day}-05-2026_05-30-00")
    assert "date_order: dmy" in survey().errors
    assert survey(top={"date_order": "DMY"}).rows[1]["time"].startswith("2026-05-02T05:30")


@pytest.mark.parametrize("first_zone", ["+0200", ""])
def test_arrays_in_different_zones(survey, first_zone):
    rename("2026050{day}T053000" + first_zone, "a")
    rename("2026050{day}T053000+0200", "b")
    rename("2026050{day}T033000Z", "c")
    assert_both(survey())


def test_a_start_with_slashes(survey):
    assert_both(survey(b={"start": "2026/05/01 05:30:00"}))


@pytest.mark.parametrize("turned", [{"b": {"yaw_deg": 195}}, {"c": {"yaw_deg": -60}}])
def test_an_inconsistent_site_has_no_source_in_any_export(survey, turned):
    run = survey(top={"origin": {"latitude": 35, "longitude": 137}}, **turned)
    features = json.loads(Path("out/positions.geojson").read_text())["features"]
    for rows in run.rows, [feature["properties"] for feature in features]:
        assert [(r["label"], r["site_check"]) for r in rows] == [("unreliable", "inconsistent")] * 2
    selections = table(Path("out/1_a.selections.txt"), "\t")
    assert [row["Annotation"] for row in selections] == ["unreliable"] * 2
    assert [run.facts[key] for key in ("source", "unreliable", "site_adds_up")] == [0, 2, False]
    assert run.text.startswith("0 source") and "2 unreliable" in run.text
    assert 'id="unreliable" checked' in Path("out/report.html").read_text()
    assert "inconsistent" in Path("out/refined_site.yaml").read_text()


def test_two_arrays_are_not_said_to_add_up(survey):
    run = survey(arrays=2)
    assert run.facts["site_adds_up"] is None and "not checked" in run.text
    assert [(r["label"], r["site_check"]) for r in run.rows] == [("source", "unchecked")] * 2


def test_harkbird_4s_folders_as_the_arrays_input(survey):
    site = Site.read(Path("site.yaml"))
    for name, (x, y, _), yaw in zip(site.names, site.poses.places_m, site.poses.yaws, strict=True):
        (folder := Path(name, "localized_20260501_053000.wav")).mkdir()
        spectrum = np.full((50, 72), 24.0)
        for first, (east, north) in (5, (4, 3)), (30, (5, 6)):
            away = np.radians(np.arange(-180, 180, 5)) + yaw - np.arctan2(north - y, east - x)
            spectrum[first : first + 7] += 9 * np.exp(40 * (np.cos(away) - 1))
        np.savetxt(folder / "spectrum.txt", spectrum, delimiter="\t")
        (folder / "df_separated.csv").write_text(",sep,time,doa,file,sid,begin,end,doa_begin\n")
    run = survey(**{n: {"audio": "", "harkbird": f"{n}/{folder.name}"} for n in "abc"})
    assert_both(run)
    assert run.rows[0]["time"].startswith("2026-05-01T05:30:01")
