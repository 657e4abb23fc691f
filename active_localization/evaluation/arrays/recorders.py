"""Mono recorders: a simulated grid, and locaR's example of real birds."""

import csv
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from active_localization.evaluation.arrays.tables import SCORES, scores
from active_localization.evaluation.arrays.trial import scored
from active_localization.evaluation.case import Case, Data, Metrics
from active_localization.evaluation.report.cells import Runs, markdown
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.result import Result
from array_triangulation.survey.survey import Survey
from audition_core.position_table import LABELS, SOURCE
from sim_bridge.site.grid import Grid
from sim_bridge.site.settings import SiteSceneSettings

HIT_M = 2.0
_DETECTIONS = "Vignette_Detections_20200617_090000"


def cases(data: Data, first_seed: int, runs: int = 4) -> Iterator[Case]:
    """`runs` of a minute for each scene. Nothing was tuned on the titmouse."""
    usual = {
        "songs": data.path("nature/birds"),
        "river": data.path("nature/stream.ogg"),
        "birds": 3,
        "song_snr_db": 10,
        "farthest_m": 45,
        "highest_m": 12,
    }
    scenes: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "3 species, 10 dB": ({}, {}),
        "3 titmice, 10 dB": ({"songs": data.path("nature/birds/oak_titmouse.mp3")}, {}),
        "6 birds, 10 dB": ({"birds": 6}, {}),
        "3 species, 0 dB": ({"song_snr_db": 0}, {}),
        "One recorder 20 ms late": ({}, {"late_s": 0.02}),
        "Four recorders": ({"farthest_m": 22}, {"side": 2}),
    }
    for seed in range(first_seed, first_seed + runs):
        for number, (row, (changes, grid)) in enumerate(scenes.items()):
            values = usual | changes | {"site_seed": (len(scenes) * seed + number) % 2**31}
            yield Case("grid", row, "", seed, on_a_grid, {"values": values, "grid": grid})
    for row, given in ("No detections", False), ("With the detections", True):
        arguments = {"folder": data.path("recorders/locar"), "given": given}
        yield Case("locar", row, "", first_seed, beside_locar, arguments)


def on_a_grid(values: Mapping[str, Any], grid: Mapping[str, Any], duration_s: int = 60) -> Metrics:
    """With the defaults, and no detections."""
    with tempfile.TemporaryDirectory() as folder:
        songs = Grid(**grid).write(SiteSceneSettings.pick(values), Path(folder), duration_s)
        result = _surveyed(Path(folder))
    flagged = any("out of sync" in warning for warning in result.warnings)
    return scored(result.events, songs, duration_s, HIT_M) | {"flagged": flagged}


def beside_locar(folder: str, given: bool) -> Metrics:
    """How far each of its songs is from the nearest source at that time, and the other sources."""
    home = Path(folder)
    recorders = [
        {
            "name": row["Station"],
            **{"x_m": row["Easting"], "y_m": row["Northing"], "z_m": row["Elevation"]},
            "audio": str(next(home.glob(f"{row['Station']}_*.mp3"))),
        }
        for row in _rows(home / "Vignette_Coordinates.csv")
    ]
    site = {"temperature_c": 15, "recorders": recorders}
    site |= {"detections": str(home / f"{_DETECTIONS}.csv")} if given else {}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "site.yaml").write_text(yaml.safe_dump(site), "utf-8")
        events = _surveyed(Path(scratch)).events
    sources = events[events["label"] == LABELS.index(SOURCE)]
    songs = _rows(home / f"{_DETECTIONS}_Localized.csv")
    start_s, end_s, x, y = (
        np.array([[float(song[key])] for song in songs])
        for key in ("From", "To", "Easting", "Northing")
    )
    apart_m = np.hypot(sources["x"] - x, sources["y"] - y)
    apart_m[(sources["end_s"] < start_s) | (sources["start_s"] > end_s)] = np.inf
    return {
        "errors_m": apart_m.min(axis=1, initial=999).round(2).tolist(),
        "sources": len(sources),
        "others": int(np.sum(apart_m.min(axis=0) > HIT_M)),
    }


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def _surveyed(folder: Path) -> Result:
    return Survey(Site.read(folder / "site.yaml"), SurveySettings(), folder / "heard").run()


def grid_table(runs: Runs) -> str:
    """Accuracy by scene."""
    rows = (
        [name, *scores(own.runs)[:-1], f"{own.values('flagged').sum():.0f} of {len(own.runs)}"]
        for name, own in runs.split("row").items()
    )
    header = ["Scene", *SCORES[:-1], "Runs with a recorder out of sync"]
    return markdown("Recorders: a simulated grid", header, rows)


def locar_table(runs: Runs) -> str:
    """Against locaR's own estimates."""
    rows = (
        [
            run["row"],
            ", ".join(f"{error_m:.2f}" for error_m in run["errors_m"]),
            f"{np.median(run['errors_m']):.2f}",
            *(str(run[count]) for count in ("sources", "others")),
        ]
        for run in runs.runs
    )
    header = ["Input", "From locaR's positions (m)", "Median (m)", "Sources", "Of them elsewhere"]
    return markdown("Recorders: real birds", header, rows)
