"""Two arrays, each with the same two file names: two minutes on two mornings."""

from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from array_triangulation.site_file import Site
from array_triangulation.survey.recordings.chunks import Chunk, spans_of
from array_triangulation.survey.species.detections import Detections
from audition_core.errors import InputError

DAY_S = 86400
NAMED, UNNAMED = "start,end,species,file\n", "start,end,species\n"


@pytest.fixture
def timed(tmp_path):
    """The array and the time of each detection. The clock of b is 2 s slow."""

    def run(tables, given="found", only_b=False, name="2026050{}_053000.WAV"):
        for path, text in tables.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        arrays = [{"name": n, "x_m": 9 * x, "y_m": 0, "yaw_deg": 0} for x, n in enumerate("ab")]
        site = {"arrays": arrays}
        (arrays[1] if only_b else site)["detections"] = given
        (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
        recordings = [
            [
                Chunk(content, day * DAY_S + cut_s, cut_s, 120 * day + cut_s, 60)
                for day in (0, 1)
                for content in [SimpleNamespace(path=tmp_path / array / name.format(day + 1))]
                for cut_s in (0, 60)
            ]
            for array in "ab"
        ]
        spans_s = [spans_of(own, np.full(4, 2 * n)) for n, own in enumerate(recordings)]
        detections = Detections(Site.read(tmp_path / "site.yaml"), 0.25)
        rows, warnings = detections.timed(recordings, spans_s)
        return rows[["array", "start_s"]].tolist(), warnings

    return run


def test_a_path_from_another_computer_finds_its_recording(timed):
    table = NAMED + "70,73,wren,E:\\cards\\B\\20260502_053000.flac"
    tables = {"found/all.csv": table, "found/again.csv": table, "found/analysis_params.csv": "x"}
    assert timed(tables) == ([(1, DAY_S + 72)], [])


def test_a_table_with_no_file_column_goes_by_its_own_name_and_folder(timed):
    tables = {"found/a/20260502_053000.BirdNET.results.csv": UNNAMED + "3,6,wren"}
    assert timed(tables, "found/*/*.csv") == ([(0, DAY_S + 3)], [])


def test_ravens_times_run_on_through_a_sequence_of_files(timed):
    tables = {"notes.txt": UNNAMED + "125,126,wren"}
    assert timed(tables, "notes.txt", only_b=True) == ([(1, DAY_S + 7)], [])


def test_stations_and_the_date_in_the_tables_name(timed):
    tables = {"found/Survey_20260502_053000.csv": "Station1,Station2,From,To,Species\nB,NA,1,2,x"}
    assert timed(tables) == ([(1, DAY_S + 3)], [])


@pytest.mark.parametrize(
    "row", ["1,2,wren,other.wav", "130,133,wren,a/20260501/053000.WAV", "1,2,wren,053000.WAV"]
)
def test_a_row_that_fits_no_recording_or_several_is_named(timed, row):
    tables = {"found/all.csv": f"{NAMED}{row}\n5,8,wren,a/20260502/053000.WAV"}
    rows, warnings = timed(tables, name="2026050{}/053000.WAV")
    assert rows == [(0, DAY_S + 5)] and row.split(",")[3] in warnings[0]


def test_a_stray_table_stops_the_survey_only_if_it_is_named(timed):
    rows, warnings = timed({"found/notes.txt": "It rained."})
    assert not rows and "notes.txt" in warnings[0]
    for given in "found/notes.txt", "lost":
        with pytest.raises(InputError, match=given):
            timed({}, given)
