"""The suite's tables and its picture. Songs are pooled over a row's runs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from active_localization.evaluation.arrays.helped_robot import DRIVES
from active_localization.evaluation.arrays.roc import FALSE_RATES
from active_localization.evaluation.arrays.trial import CHORUS_M
from active_localization.evaluation.case import Metrics
from active_localization.evaluation.cells import Runs, markdown

_SCORES = [
    "Songs",
    "Precision",
    "Recall",
    "Median error (m)",
    "In the 95% ellipse (%)",
    "River as noise (% of time)",
]


def _scores(runs: Sequence[Metrics], without_far: bool = False) -> list[str]:
    own = Runs(runs)
    songs, sources, hits = (own.values(name).sum() for name in ("songs", "sources", "hits"))
    sources -= without_far * own.values("far_sources").sum()
    errors_m = [error_m for run in runs for error_m in run["errors_m"]]
    return [
        f"{songs:.0f}",
        f"{hits / max(sources, 1):.3f}",
        f"{hits / max(songs, 1):.3f}",
        f"{np.median(errors_m):.2f}" if errors_m else "–",
        f"{100 * own.values('covered').sum() / max(len(errors_m), 1):.0f}",
        f"{100 * own.values('river_noise').mean():.0f}",
    ]


def sites(runs: Runs) -> str:
    """Accuracy by scene, and the methods beside each other."""
    rows = []
    for name, own in runs.split("row").items():
        rows.append([name, *_scores(own.runs)])
        if "unrefined" in own.runs[0]:
            rows.append([f"{name}, not refined", *_scores([r["unrefined"] for r in own.runs])])
        if name.startswith("Chorus"):
            rows.append([f"{name}, sources within {CHORUS_M:g} m", *_scores(own.runs, True)])
    text = markdown("Arrays: songs found", ["Scene", *_SCORES], rows)
    compared = [run for run in runs.runs if "roc" in run]
    rows = []
    for name in compared[0]["roc"] if compared else ():
        areas = Runs([run["roc"][name] for run in compared])
        scores = [run["methods"][name] for run in compared if name in run["methods"]]
        means = (f"{areas.values(area).mean():.3f}" for area in ("area", "ghosts_area"))
        rows.append([name, *means, *(_scores(scores)[1:4] if scores else "–––")])
    header = ["Method", "ROC AUC", "AUC without the river", *_SCORES[1:4]]
    return text + markdown("Arrays: outlier removal, 3 birds at 10 dB", header, rows)


def separation(runs: Runs) -> str:
    """GHDSS."""
    rows = (
        [name, str(len(own.runs)), own.median("gain_db", 1), f"{own.values('worse_db').min():.1f}"]
        for name, own in runs.split("row").items()
    )
    header = ["Birds", "Runs", "Gain in SIR (dB)", "Least gain of any bird (dB)"]
    return markdown("Arrays: separation at 60°", header, rows)


def helped(runs: Runs) -> str:
    """The robot with and without arrays."""
    rows = (
        [
            f"{drive}, {'with' if arrays else 'without'} arrays",
            str(len(runs.runs)),
            *(runs.median(f"{drive} {arrays} {when}") for when in ("5 s", "end")),
            runs.percent(f"{drive} {arrays} covered"),
        ]
        for drive in DRIVES
        for arrays in (False, True)
    )
    header = ["Robot", "Runs", "Error at 5 s (m)", "At 20 s (m)", "In the 95% ellipse (%)"]
    return markdown("Arrays: help for the robot", header, rows)


def draw(figure: Figure, runs: Runs) -> None:
    """The mean ROC curves, and the errors of each scene."""
    roc, errors = figure.subplots(1, 2)
    compared = [run["roc"] for run in runs.runs if "roc" in run]
    for name in compared[0] if compared else ():
        curve, area = (
            np.mean([own[name][key] for own in compared], 0) for key in ("curve", "area")
        )
        roc.plot([0, *FALSE_RATES], [0, *curve], label=f"{name}: {area:.3f}")
    roc.set(xlabel="false crossings kept", ylabel="true crossings kept")
    roc.legend(loc="lower right", title="area", fontsize="small")
    scenes = runs.split("row")
    pooled = [[e for run in own.runs for e in run["errors_m"]] for own in scenes.values()]
    for place, errors_m in enumerate(pooled):
        low, median, high = np.percentile(errors_m or [np.nan], [5, 50, 95])
        errors.errorbar(median, place, xerr=[[median - low], [high - median]], fmt="oC0")
    errors.set(xscale="log", xlabel="error (m): median, and 5 to 95%")
    errors.set_yticks(range(len(scenes)), list(scenes))
    errors.invert_yaxis()
    errors.xaxis.set_major_formatter("{x:g}")
