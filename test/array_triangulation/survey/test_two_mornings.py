"""A small site with a source at (4, 3) on 1 May and one at (5, 6) on 2 May, changed in one way."""

import csv
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import yaml

from active_localization.cli import main
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.outputs import write_results
from array_triangulation.survey.recordings import cache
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

    def run(arrays=3, top=(), more=(), **changes):
        site = yaml.safe_load((surveyed / "site.yaml").read_text()) | dict(top)
        site["arrays"] += more
        entries = [
            entry | changes.get(entry["name"], {}) for entry in site["arrays"][: arrays + len(more)]
        ]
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
    monkeypatch.setattr(cache, "_packed", None)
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
    assert [row["label"] for row in mixed_up.rows] == ["unreliable"] * 2
    assert "if the cards of a and b were swapped" in mixed_up.errors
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


SECOND = Path("b/20260502_053000.flac")


def rewrite(change, path=SECOND):
    samples, rate_hz = soundfile.read(SECOND)
    soundfile.write(path, change(samples), rate_hz)


def hours(column):
    rows = table(Path("out/working_hours.csv"))
    return {(row["name"], row["day"][5:]): round(3600 * float(row[column])) for row in rows}


def test_odd_files_are_left_out_and_named(survey):
    shutil.copy(SECOND, "b/test.flac")
    rewrite(lambda samples: samples[:, :2], "b/20260501_053000_LR.flac")
    for name in "20260502_053002", "20260502_053000 (1)":
        shutil.copy(SECOND, f"b/{name}.flac")
    for day in range(3, 9):
        Path(f"c/2026050{day}_053000.flac").touch()
    Path("d").mkdir()
    assert_both(run := survey(more=[{"name": "d", "x_m": 0, "y_m": 9, "yaw_deg": 0, "audio": "d"}]))
    assert [warning.split(": ", 2)[1:] for warning in run.facts["warnings"]] == [
        ["b/test.flac", "has no date and time in its name, and was left out"],
        [
            "b/20260502_053000 (1).flac, b/20260502_053002.flac",
            "overlaps another file, and was left out",
        ],
        [
            "b/20260501_053000_LR.flac",
            "has 2 channels, but there are 4 microphones, and was left out",
        ],
        [
            ", ".join(f"c/2026050{day}_053000.flac" for day in (3, 4, 5)) + " and 3 more",
            "the file is empty, and was left out",
        ],
        ["d", "holds no recordings"],
    ]
    assert hours("working_h") == {(n, f"05-0{d}"): 3 * (n != "d") for n in "abcd" for d in (1, 2)}


def test_a_hissing_channel_is_named_and_the_others_still_hear(survey, data):
    shutil.copyfile(data.parent / "cases/survey/replacements/b_hissing.flac", SECOND)
    assert_both(run := survey())
    assert run.facts["warnings"] == [f"array b: {SECOND}: channel 2 hisses, so it was left out"]


def test_a_clipped_channel_is_named_and_the_others_still_hear(survey):
    rewrite(lambda samples: np.clip(samples * [1, 300, 1, 1], -1, 1))
    assert_both(run := survey())
    assert run.facts["warnings"] == [f"array b: {SECOND}: channel 1 clips, so it was left out"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.zeros_like, "holds only digital silence"),
        (lambda samples: samples[:, [0, 1, 2, 2]], "channels 2 and 3 are identical"),
        (lambda samples: np.sign(samples), "every channel clips"),
        (lambda s: 0.1 * np.random.default_rng(0).normal(size=s.shape), "holds only loud hiss"),
    ],
)
def test_a_useless_file_costs_only_its_own_hours(survey, change, cause):
    rewrite(change)
    run = survey()
    assert len(run.facts["warnings"]) == 1 and f"{SECOND}: {cause}" in run.errors
    assert [(row["label"], row["arrays"]) for row in run.rows] == [
        ("source", "a; b; c"),
        ("source", "a; c"),
    ]
    assert [float(run.rows[1][key]) for key in ("x_m", "y_m")] == pytest.approx([5, 6], abs=0.2)
    assert (hours("recorded_h")["b", "05-02"], hours("working_h")["b", "05-02"]) == (3, 0)


@pytest.mark.parametrize(
    "tracks", [{"Tr1": [0], "Tr2": [1], "Tr3": [2], "Tr4": [3]}, {"ch1_2": [0, 1], "ch3_4": [2, 3]}]
)
def test_one_file_for_each_channel(survey, tracks):
    for path in list(Path("b").iterdir()):
        samples, rate_hz = soundfile.read(path)
        path.unlink()
        for name, channels in tracks.items():
            soundfile.write(path.with_stem(f"{path.stem}_{name}"), samples[:, channels], rate_hz)
    assert_both(run := survey())
    assert not run.facts["warnings"]


def test_a_time_zone_with_summer_time(survey):
    for array, hours_of_day in {"a": (5, 5), "b": (5, 5), "c": (4, 3)}.items():
        for path, day, hour in zip(
            sorted(Path(array).iterdir()), (28, 29), hours_of_day, strict=True
        ):
            path.rename(path.with_stem(f"202603{day}_0{hour}3000"))
    run = survey(top={"timezone": "europe/berlin"}, c={"clock_timezone": "UTC"})
    assert_both(run)
    times = [row["time"][8:16] + row["time"][-6:] for row in run.rows]
    assert times == ["28T05:30+01:00", "29T05:30+02:00"] and not run.facts["warnings"]


def test_stated_deployments_and_the_refined_file(survey):
    rewrite(lambda samples: samples[:, [1, 2, 3, 0]])  # As if it were turned by 90°.
    Path("a/20260502_053000.flac").rename("a/20260502_073000.flac")
    Path("c/later").mkdir()
    Path("c/20260502_053000.flac").rename("c/later/20000101_000000.flac")
    later = {
        "a": {"offset_s": -7200},
        "b": {"yaw_deg": 225},
        "c": {"audio": "c/later", "start": "2026-05-02 05:30"},
    }
    changes = {
        n: {"deployments": [{"from": "2026-05-01 12:00", **own}]} for n, own in later.items()
    }
    assert_both(run := survey(**changes))
    assert not run.facts["warnings"] and not run.facts["changes"]
    again = Survey(
        Site.read(Path("out/refined_site.yaml")), SurveySettings(), Path("out/heard")
    ).run()
    assert np.c_[again.events["x"], again.events["y"]] == pytest.approx(
        np.array([[4, 3], [5, 6]]), abs=0.2
    )
    assert np.degrees(again.site.latest().poses.yaws[1]) == pytest.approx(-135, abs=1)


def test_one_array_alone_gives_bearings_over_time(survey):
    run = survey(arrays=1)
    assert run.status == 0 and "bearings.csv" in run.text and not run.facts["warnings"]
    rows = table(Path("out/bearings.csv"))
    assert [row["time"][:19] for row in rows] == ["2026-05-01T05:30:01", "2026-05-02T05:30:00"]
    angles = [float(row[key]) for row in rows for key in ("azimuth_deg", "compass_deg")]
    assert angles == pytest.approx([16.9, 53.1, 30.2, 39.8], abs=0.7)
    assert Path("out/bearings.png").read_bytes().startswith(b"\x89PNG")
    assert (
        '<img id="bearings" src="data:image/png;base64,iVBOR' in Path("out/report.html").read_text()
    )


def test_the_report_has_deployments_notes_and_working_hours(survey):
    survey(b={"notes": "<by the ford>", "deployments": [{"from": "2026-05-02", "yaw_deg": 136}]})
    page = Path("out/report.html").read_text()
    assert "b, from 2026-05-02 00:00" in page and "b: &lt;by the ford&gt;" in page
    assert page.partition("2 May 2026")[2].count("<td>0:00:03") == 3


@pytest.mark.parametrize("name", ["site", "glob", "list"])
def test_a_season_of_harkbird_folders(data, tmp_path, name):
    site = Site.read(data.parent / f"cases/survey/harkbird_season/{name}.yaml")
    result = Survey(site, SurveySettings(), tmp_path).run()
    days = [result.time_at(event["start_s"]).day for event in result.events if not event["label"]]
    assert days == [1, 1, 1, 2, 2, 2] and not result.changes


def test_deployments_must_be_in_order_but_may_lie_outside_the_season(survey):
    later = [{"from": "2026-04-01", "notes": "set up"}, {"from": "2026-09-01", "x_m": 20}]
    assert_both(survey(b={"deployments": later}))
    assert "in order of time" in survey(b={"from": "2026-04-02", "deployments": later}).errors


def test_a_season_of_odas_files(survey):
    site = Site.read(Path("site.yaml"))
    for name, (x, y, _), yaw in zip(site.names, site.poses.places_m, site.poses.yaws, strict=True):
        for day, (east, north) in (1, (4, 3)), (2, (5, 6)):
            azimuth = np.arctan2(north - y, east - x) - yaw
            source = {"id": 1, "x": np.cos(azimuth), "y": np.sin(azimuth), "z": 0, "activity": 1}
            hops = ({"timeStamp": n, "src": [source] * (125 < n < 300)} for n in range(1, 500))
            Path(name, f"sst_2026050{day}_053000.json").write_text("".join(map(json.dumps, hops)))
    Path("b/odas_settings.json").write_text("{}")
    assert_both(run := survey(**{name: {"audio": "", "odas": name} for name in "abc"}))
    assert "odas_settings.json: not ODAS output" in run.errors
    assert set(hours("shared_h").values()) == {4}
