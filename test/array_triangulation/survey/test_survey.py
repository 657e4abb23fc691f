import base64
import csv
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from matplotlib.path import Path as Polygon
from PIL import Image
from scipy import signal

from active_localization.cli import main
from array_triangulation.survey import outputs
from array_triangulation.survey.recordings import cache
from sim_bridge.site.layout import ARRAYS_M, RATE_HZ, YAWS_DEG

NASTY = "=1+1</script><b>"


def table(path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def survey(site, out, *options):
    with redirect_stdout(io.StringIO()) as text, redirect_stderr(io.StringIO()) as errors:
        status = main(["survey", str(site), "--out", str(out), "--json", "--jobs=1", *options])
    run = SimpleNamespace(status=status, errors=errors.getvalue(), out=out, site=site)
    if not status:
        run.facts = json.loads(text.getvalue())
        run.sources = [row for row in table(out / "positions.csv") if row["label"] == "source"]
    return run


def assert_songs(run, songs, within_m=0.25):
    found = np.array(
        [[float(row[key]) for key in ("start_s", "x_m", "y_m")] for row in run.sources]
    )
    assert len(found) == len(songs) == run.facts["source"]
    assert found[:, 0] == pytest.approx([start_s for start_s, *_ in songs], abs=0.3)
    assert found[:, 1:] == pytest.approx(np.array([s[1][:2] for s in songs]), abs=within_m)


@pytest.fixture(scope="module")
def done(field, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    field.write(folder / "@a.wav", 0)
    first = {"name": NASTY, "audio": "@a.wav", "start": "2026-05-01T05:30:00+09:00"}
    changes = first, {"yaw_deg": YAWS_DEG[1].item() + 7}, {}
    site = field.site(folder, changes, name=NASTY, origin={"latitude": 35.2, "longitude": 137.5})
    return survey(site, folder / "out")


def again(done, tmp_path, *options, site=None):
    """With what has been heard already."""
    (tmp_path / "heard").symlink_to(done.out / "heard")
    return survey(site or done.site, tmp_path, "--set=report_mb=0", *options)


def test_each_song_is_placed_though_a_heading_is_off(done, field):
    assert_songs(done, field.songs)
    assert done.facts["site_adds_up"] and not done.facts["warnings"] and not done.facts["noise"]
    assert {row["site_check"] for row in done.sources} == {"consistent"}
    assert max(int(row["low_hz"]) for row in done.sources) >= 8000
    assert done.sources[0]["time"].startswith("2026-05-01T05:30:00.")
    assert list(done.sources[0])[:7] == [
        "start_s",
        "end_s",
        "x_m",
        "y_m",
        "sigma_m",
        "score",
        "label",
    ]


def test_without_refinement_sigma_owns_up_to_the_error(done, field, tmp_path):
    run = again(done, tmp_path, "--set=refine_poses=false")
    errors_m = [
        np.hypot(float(row["x_m"]) - perch[0], float(row["y_m"]) - perch[1])
        for row, (_, perch, _) in zip(run.sources, field.songs, strict=True)
    ]
    assert np.median(errors_m) > 0.4
    assert all(e < 3 * float(row["sigma_m"]) for e, row in zip(errors_m, run.sources, strict=True))


def test_the_refined_site_serves_again_and_nothing_is_heard_twice(
    done, field, tmp_path, monkeypatch
):
    monkeypatch.setattr(cache, "_packed", None)
    site = done.out / "refined_site.yaml"
    assert_songs(again(done, tmp_path, "--set=refine_poses=false", site=site), field.songs)


def test_the_papers_preset(done, field, tmp_path):
    run = again(done, tmp_path, "--preset=paper")
    found = np.array([[float(row["x_m"]), float(row["y_m"])] for row in run.sources])
    near = [np.linalg.norm(found - perch[:2], axis=1).min() < 0.5 for _, perch, _ in field.songs]
    assert np.mean(near) > 0.6


def test_geojson_and_raven(done):
    features = json.loads((done.out / "positions.geojson").read_text())["features"]
    assert len(features) == len(table(done.out / "positions.csv"))
    facts, (longitude, latitude) = features[0]["properties"], features[0]["geometry"]["coordinates"]
    offset_m = [(longitude - 137.5) * 91_065, (latitude - 35.2) * 110_944]
    assert offset_m == pytest.approx([facts["x_m"], facts["y_m"]], abs=0.02)
    selections = table(done.out / "2_b.selections.txt", "\t")
    assert [row["Begin Time (s)"] for row in selections] == [row["start_s"] for row in done.sources]


def test_ravens_tables_have_whole_paths_and_decimal_frequencies(done):
    for row in table(done.out / "2_b.selections.txt", "\t"):
        assert row["Begin Path"] == str(done.site.with_name("b.wav"))
        assert re.fullmatch(r"\d+\.\d", row["Low Freq (Hz)"]) and "." in row["High Freq (Hz)"]


def with_detections(done, folder, rows):
    """The site, and a table that is laid out as BirdNET's."""
    lines = ["Start (s),End (s),Common name,Confidence,File", *rows]
    (folder / "found.csv").write_text("\n".join(lines))
    site = done.site.with_name(f"{folder.name}.yaml")
    site.write_text(f"{done.site.read_text()}detections: {folder / 'found.csv'}\n")
    return site


def test_species_and_their_territories_are_in_every_export(done, field, tmp_path):
    names = ["=wren" if n < 6 else "" for n in range(len(field.songs))]
    rows = [f"{start_s},{start_s + 0.5},=wren,0.8,C:\\b.wav" for start_s, *_ in field.songs[:6]]
    site = with_detections(done, tmp_path, rows)
    run = again(done, tmp_path, "--set=song_post_m=30", site=site)
    assert [row["species"] for row in run.sources] == [name and f"'{name}" for name in names]
    assert run.sources[0]["confidence"] == "0.8" and run.sources[0]["territory"] == "1"
    assert run.facts["species"] == {"=wren": 6} and run.facts["territories"] == 1
    assert table(tmp_path / "3_c.selections.txt", "\t")[0]["Species"] == "'=wren"
    territory = json.loads((tmp_path / "territories.geojson").read_text())["features"][-1]
    (ring,) = territory["geometry"]["coordinates"]
    assert territory["properties"]["kind"] == "territory" and ring[0] == ring[-1]
    songs = [(float(row["longitude"]), float(row["latitude"])) for row in run.sources[:6]]
    assert Polygon(ring).contains_points(songs).all()
    assert table(tmp_path / "territories.csv")[-1]["wkt"].startswith("POLYGON ((")


def test_a_raven_table_of_its_own_comes_back_annotated(done, tmp_path):
    site = with_detections(done, tmp_path, [])
    annotated = (done.out / "2_b.selections.txt").read_text().replace("source", "wren", 1)
    (tmp_path / "found.csv").write_text(annotated)
    assert again(done, tmp_path, site=site).facts["species"] == {"wren": 1}


def test_separated_sounds_go_to_a_classifier_and_its_species_come_back(done, field, tmp_path):
    again(done, tmp_path, "--sounds")
    paths = sorted((tmp_path / "sounds").glob("*.wav"))
    for path, (*_, call) in zip(paths, field.songs, strict=True):
        sound, rate_hz = soundfile.read(path)
        match = np.abs(signal.correlate(sound, call)).max()
        assert rate_hz == RATE_HZ and match > 0.6 * np.linalg.norm(sound) * np.linalg.norm(call)
    rows = [f"0,3,tit,0.4,{paths[1]}", f"0,3,wren,0.9,{paths[1]}", "0,3,x,1,event_000001_9ms.wav"]
    site = with_detections(done, tmp_path / "sounds", rows)
    run = survey(site, tmp_path, "--overwrite", "--sounds", "--set=report_mb=0")
    assert [row["species"] for row in run.sources[:3]] == ["", "wren", ""]
    assert "event_000001_9ms" in run.facts["warnings"][0]
    assert (tmp_path / "sounds/found.csv").exists()


def test_names_stay_text(done):
    for row in done.sources + table(next(done.out.glob("1_*.txt")), "\t"):
        cells = (row.get(key, "x") for key in ("arrays", "file", "Begin File"))
        assert not any(cell[0] in "=@" for cell in cells)
    assert "</script><b>" not in (done.out / "report.html").read_text()


def test_the_report_holds_each_songs_sound_and_picture(done, field):
    page = (done.out / "report.html").read_text()
    clips = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["clips"]
    assert len(clips) == len(table(done.out / "positions.csv")) >= len(field.songs)
    mp3, jpeg = (
        io.BytesIO(base64.b64decode(clips["1"][key].split(",")[1])) for key in ("audio", "picture")
    )
    sound, rate_hz = soundfile.read(mp3)
    loudest_hz = np.abs(np.fft.rfft(sound)).argmax() * rate_hz / len(sound)
    assert 2200 < loudest_hz < 4400 and Image.open(jpeg).height == 128


def test_the_report_plays_a_song_and_tells_its_time_and_latitude(done, open_report):
    tab = open_report(done.out / "report.html")
    tab.click("#list tbody tr >> nth=1")
    tab.wait_for_function("() => player.played.length")
    row, facts = done.sources[1], tab.inner_text("#facts")
    assert row["time"][11:21] in facts and f"{float(row['latitude']):.5f}"[:-1] in facts
    assert "UTC+09:00" in tab.inner_text("#summary") and "05:30:10" in tab.inner_text("#times")
    assert "kHz" in tab.inner_text("#hertz") and tab.locator("#seconds span").count() > 2
    assert tab.evaluate("picture.naturalHeight") == 128


def test_the_report_is_bounded(done, tmp_path):
    again(done, tmp_path, "--set=report_mb=0.05")
    page = (tmp_path / "report.html").read_text()
    assert 0 < sum(map(len, re.findall(r"(?:mpeg|jpeg);base64,([^\"]*)", page))) <= 50_000


def test_results_are_kept_and_a_stopped_run_leaves_none(done, tmp_path, monkeypatch):
    run = survey(done.site, done.out)
    assert run.status == 2 and "exists" in run.errors
    run = survey(done.out / "refined_site.yaml", done.out, "--overwrite")
    assert run.status == 2 and "is an input" in run.errors

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(outputs, "write_raven", interrupt)
    assert again(done, tmp_path).status == 130
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["heard"]


def test_cards_with_gaps_and_wrong_clocks(field, tmp_path):
    field.write(tmp_path / "a/20260501_053000.WAV", 0)
    field.write(tmp_path / "b/20260501_053140.flac", 1, 0.3, 11)  # 99.7 s fast.
    field.write(tmp_path / "b/20260501_053154.flac", 1, 14.6)
    (tmp_path / "b/20260501_054000.flac").touch()
    (tmp_path / "b/._20260501_053140.flac").write_text("left by macOS")
    field.write(tmp_path / "late.wav", 2, 3.21)
    site = field.site(tmp_path, [{"audio": "a"}, {"audio": "b/*"}, {"audio": "late.wav"}])
    run = survey(site, tmp_path / "out", "--set=report_mb=0")
    assert_songs(run, field.songs, 0.5)
    offsets_s = run.facts["clock_offsets_s"]
    assert offsets_s["b"] + offsets_s["c"] == pytest.approx([-99.7, -99.4, 3.21, 3.21], abs=0.04)
    assert "054000.flac: the file is empty" in run.errors


def test_short_files_and_a_recorder_that_dies_shift_no_clock(field, tmp_path):
    for array, name in enumerate("abc"):
        for start_s in range(0, 18 if array else 6, 6):
            path = tmp_path / name / f"20260501_0530{start_s:02}.WAV"
            field.write(path, array, start_s, start_s + 6)
    (tmp_path / "a/20260501_053006.WAV").write_bytes(bytes(5000))
    changes = [{"audio": "a"}, {"audio": "b\\2026*.wav"}, {"audio": "c"}]
    run = survey(field.site(tmp_path, changes), tmp_path / "out", "--set=report_mb=0")
    assert not np.any(list(run.facts["clock_offsets_s"].values()))
    assert "053006.WAV: not readable as audio" in run.errors and run.facts["source"] >= 9


def test_a_first_array_whose_clock_was_reset_spoils_only_itself(field, tmp_path):
    field.write(tmp_path / "20000101_000000.wav", 0, 0, 2)
    field.write(tmp_path / "b_20260501_053000.wav", 1, 0, 14)
    field.write(tmp_path / "c_20260501_053000.wav", 2, 2, 14)
    changes = [{"audio": pattern} for pattern in ("2000*", "b_*", "c_*")]
    run = survey(field.site(tmp_path, changes), tmp_path / "out", "--set=report_mb=0")
    assert run.facts["clock_offsets_s"]["c"] == pytest.approx([2, 2], abs=0.04)
    assert float(run.sources[-1]["start_s"]) == pytest.approx(12.5, abs=0.2)
    assert "no other array recorded during 1 of its files" in run.errors


def test_the_date_may_come_from_a_later_array(field, tmp_path):
    field.write(tmp_path / "a.wav", 0, 3, 14)
    field.write(tmp_path / "20260501_053000.wav", 1, 0, 14)
    site = field.site(tmp_path, [{}, {"audio": "2026*"}])
    run = survey(site, tmp_path / "out", "--set=report_mb=0")
    assert run.sources[-1]["time"].startswith("2026-05-01T05:30:12.")


def angles(field, array):
    for number, (start_s, perch, call) in enumerate(field.songs):
        x, y, z = perch - ARRAYS_M[array]
        azimuth = np.arctan2(y, x) - np.radians(YAWS_DEG[array])
        yield number, start_s, call, azimuth, np.arctan2(z, np.hypot(x, y))


def test_harkbird_folders_are_matched_by_their_separated_sounds(field, tmp_path):
    for array in range(3):
        (folder := tmp_path / f"localized_{array}").mkdir()
        lines = ["Time\tSep\tR\tTheta\tPhi"]
        for number, start_s, call, azimuth, elevation in angles(field, array):
            first = int(10 * start_s)
            sound = np.pad(
                call / 9, (round((start_s - first / 10) * RATE_HZ), round(0.8 * RATE_HZ))
            )
            soundfile.write(folder / f"sep_{number}.wav", sound, RATE_HZ)
            steps = range(first, first + len(sound) * 10 // RATE_HZ)
            lines += [f"{10 * step}\t{number}\t1\t{elevation}\t{azimuth}" for step in steps]
        (folder / "separated.csv").write_text("\n".join(lines))
    changes = [{"audio": None, "harkbird": f"localized_{array}"} for array in range(3)]
    run = survey(field.site(tmp_path, changes), tmp_path / "out")
    assert {row["evidence"] for row in run.sources} == {"sound"}
    assert_songs(run, field.songs, 0.05)
    assert (tmp_path / "out/report.html").read_text().count("audio/mpeg") >= len(field.songs)


def test_odas_files_work_by_geometry_and_timing_and_it_says_so(field, tmp_path):
    for array in range(3):
        with (tmp_path / f"{array}.json").open("w") as file:
            for number, start_s, call, azimuth, _ in angles(field, array):
                source = {"id": number + 1, "x": np.cos(azimuth), "y": np.sin(azimuth), "z": 0}
                for hop in range(
                    round(125 * start_s), round(125 * (start_s + len(call) / RATE_HZ))
                ):
                    json.dump({"timeStamp": hop + 1, "src": [source | {"activity": 1}]}, file)
    changes = [{"audio": None, "odas": f"{array}.json"} for array in range(3)]
    run = survey(field.site(tmp_path, changes), tmp_path / "out")
    assert_songs(run, field.songs, 0.05)
    assert "geometry and timing alone" in run.errors


def test_silence_is_no_error(field, tmp_path):
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", np.zeros((RATE_HZ, 7)), RATE_HZ)
    run = survey(field.site(tmp_path, [{}, {}]), tmp_path / "out")
    assert run.facts["source"] == 0 and run.facts["reason"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"audio": "none.wav"}, "none.wav: no such file"),
        ({"audio": "a.wav"}, "is given for both a and b"),
        ({"audio": "*.wav"}, "no date and time in its name"),
        ({"odas": "x.json"}, "give one of audio, harkbird, odas"),
        ({"channels": "0-3"}, "4 channels are listed for 7 microphones"),
        ({"start": "dawn"}, "start must be like"),
        ({"offset_s": 5000}, "no two arrays recorded at the same time"),
    ],
)
def test_unusable_sites_exit_2(field, tmp_path, change, cause):
    for array, name in enumerate("ab"):
        field.write(tmp_path / f"{name}.wav", array, end_s=1)
    run = survey(field.site(tmp_path, [{}, change]), tmp_path / "out")
    assert run.status == 2 and cause in run.errors
