"""The suite's tables and its picture. Songs are pooled over a row's runs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from active_localization.evaluation.arrays.helped_robot import DRIVES
from active_localization.evaluation.arrays.roc import FALSE_RATES
from active_localization.evaluation.arrays.trial import CHORUS_M
from active_localization.evaluation.case import Metrics
from active_localization.evaluation.report.cells import Runs, markdown

SCORES = [
    "Songs",
    "Precision",
    "Recall",
    "Median error (m)",
    "In the 95% ellipse (%)",
    "River as noise (% of time)",
]


def scores(runs: Sequence[Metrics], without_far: bool = False) -> list[str]:
    """The cells under `SCORES`."""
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
        rows.append([name, *scores(own.runs)])
        if "unrefined" in own.runs[0]:
            rows.append([f"{name}, not refined", *scores([r["unrefined"] for r in own.runs])])
        if name.startswith("Chorus"):
            rows.append([f"{name}, sources within {CHORUS_M:g} m", *scores(own.runs, True)])
    text = markdown("Arrays: songs found", ["Scene", *SCORES], rows)
    return text + "".join(_methods(*scene) for scene in _compared(runs).items())


def _compared(runs: Runs) -> dict[str, Runs]:
    return {name: own for name, own in runs.split("row").items() if "roc" in own.runs[0]}


def _methods(scene: str, runs: Runs) -> str:
    rows = []
    for name in runs.runs[0]["roc"]:
        own = Runs([run["roc"][name] for run in runs.runs])
        areas = (own.values(area) for area in ("area", "ghosts_area"))
        scored = [run["methods"][name] for run in runs.runs if name in run["methods"]]
        means = (f"{values.mean():.3f}" if len(values) else "–" for values in areas)
        rows.append([name, *means, *(scores(scored)[1:4] if scored else "–––")])
    false, ghosts = (own.values(count).sum() for count in ("false", "ghosts"))
    header = [f"ROC AUC ({false:.0f} false)", f"Among birds alone ({ghosts:.0f} false)"]
    return markdown(f"Arrays: outlier removal, {scene}", ["Method", *header, *SCORES[1:4]], rows)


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
    """The first such scene's mean ROC curves, and the errors of each scene."""
    roc, errors = figure.subplots(1, 2)
    scene, first = next(iter(_compared(runs).items()), ("", Runs([])))
    compared = [run["roc"] for run in first.runs]
    for name in compared[0] if compared else ():
        curve, area = (
            np.mean([own[name][key] for own in compared], 0) for key in ("curve", "area")
        )
        roc.plot([0, *FALSE_RATES], [0, *curve], label=f"{name}: {area:.3f}")
    roc.set(title=scene, xlabel="false crossings kept", ylabel="true crossings kept")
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
