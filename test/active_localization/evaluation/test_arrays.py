import json

import numpy as np
import pytest

from active_localization.evaluation.arrays.cases import cases
from active_localization.evaluation.arrays.helped_robot import helped
from active_localization.evaluation.arrays.trial import scored, surveyed
from active_localization.evaluation.case import Data
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.report.plots import draw_all
from active_localization.evaluation.report.tables import all_tables
from array_triangulation.survey.event_table import EVENT_ROW
from sim_bridge.site.birds import Song


def test_a_song_is_hit_once_and_only_nearby():
    songs = [Song(at_s, np.array([1.0, 2, 3]), 0, np.zeros(32_000)) for at_s in (0, 5, 10)]
    events = np.zeros(4, EVENT_ROW)
    events["start_s"], events["x"], events["y"] = [0, 0.5, 5, 10], [1, 1.2, 3, 1], 2
    events["end_s"], events["label"] = events["start_s"] + 0.4, [0, 0, 0, 1]
    metrics = scored(events, songs, 20)
    assert (metrics["hits"], metrics["sources"], metrics["errors_m"]) == (1, 3, [0, 2])


def test_real_birds_by_a_real_stream(data, tmp_path):
    case = next(case for case in cases(Data(data), 7, 1) if case.row == "3 species, 10 dB")
    in_the_open = {"housing_error_deg": 0, "trees_ha": 0, "wind_m_s": 0}
    metrics = surveyed(case.arguments["values"] | in_the_open, duration_s=25, others=True)
    assert metrics["hits"] >= 0.85 * max(metrics["songs"], metrics["sources"]) > 8
    assert metrics["river_noise"] > 0.9 and np.median(metrics["errors_m"]) < 0.3
    areas = {name: curve["area"] for name, curve in metrics["roc"].items()}
    assert areas["Same sound (default)"] > 0.95 > areas["The paper's method"]
    runs = Runs([json.loads(json.dumps(metrics)) | {"table": "arrays", "row": case.row}])
    draw_all(runs, tmp_path)
    assert f"| RANSAC | {areas['RANSAC']:.3f} |" in all_tables(runs)
    assert (tmp_path / "arrays.png").exists()


def test_ellipses_hold_in_a_wood_with_poor_housings():
    metrics = surveyed({"birds": 3, "housing_error_deg": 6, "site_seed": 50_000}, duration_s=25)
    assert metrics["covered"] >= 0.9 * len(metrics["errors_m"]) > 0.7 * metrics["songs"]
    assert np.median(metrics["errors_m"]) > 0.2 and not metrics["flagged"]


def test_arrays_help_a_robot_that_stands():
    metrics = helped({"seed": 3, "t60_s": 0.25})
    assert metrics["Standing True end"] == pytest.approx(0, abs=0.4)
    assert metrics["Standing True end"] < metrics["Standing False end"] / 2
