"""A picture for each suite."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from active_localization.evaluation.arrays import tables as arrays
from active_localization.evaluation.homes import tables as homes
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.suites.paper import BEARING_ONLY, LAMBDAS, PUBLISHED_ERRORS_M
from active_localization.evaluation.trial import NEAR_M
from audition_core.files.outputs import atomic


def _standard(figure: Figure, runs: Runs) -> None:
    over_time, final = figure.subplots(1, 2)
    for name, own in runs.split("row").items():
        errors_m = np.sort(own.values("error_m"))
        (line,) = final.semilogx(errors_m, np.linspace(0, 100, len(errors_m) + 1)[1:], label=name)
        if not name.lower().endswith("to a goal"):  # These runs differ in length.
            curve_m = np.median(own.values("curve_m"), axis=0)
            over_time.semilogy(np.arange(len(curve_m)) + 1, curve_m, color=line.get_color())
    over_time.axhline(NEAR_M, color="0.5", linestyle=":")
    over_time.set(xlabel="time (s)", ylabel="median error (m)")
    over_time.yaxis.set_major_formatter("{x:g}")
    final.set(xlabel="final error (m)", ylabel="runs within it (%)")
    final.xaxis.set_major_formatter("{x:g}")
    final.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _paper(figure: Figure, runs: Runs) -> None:
    axes = figure.subplots()
    names = [name for name in PUBLISHED_ERRORS_M if name != BEARING_ONLY]
    axes.plot(LAMBDAS, [PUBLISHED_ERRORS_M[name][-1] for name in names], "ko--", label="published")
    for label, metric in ("RMSE over the run", "rmse_m"), ("final error", "error_m"):
        medians = [
            np.median(runs.where(row=name).values(metric)) for name in [*names, "Default preset"]
        ]
        (line,) = axes.plot(LAMBDAS, medians[:-1], "o-", label=f"paper preset, {label}")
        axes.axhline(
            float(medians[-1]),
            color=line.get_color(),
            linestyle=":",
            label=f"default preset, {label}",
        )
    axes.set(xlabel="λ", ylabel="median error (m)", ylim=(0, None), xticks=LAMBDAS)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _sweeps(figure: Figure, runs: Runs) -> None:
    axes = figure.subplots()
    for name, own in runs.split("row").items():
        errors_m = own.values("error_m")
        axes.semilogx(errors_m, [name] * len(errors_m), ".", color="C0", alpha=0.5)
        axes.semilogx([np.median(errors_m)], [name], "k|", markersize=12)
    axes.invert_yaxis()
    axes.set(xlabel="final error of each run, and the median (m)")
    axes.xaxis.set_major_formatter("{x:g}")


PLOTS: dict[str, Callable[[Figure, Runs], None]] = {
    "quick": _standard,
    "standard": _standard,
    **dict.fromkeys(["home", "home_sweeps", "home_loops"], homes.draw),
    "paper": _paper,
    "sweeps": _sweeps,
    "arrays": arrays.draw,
}


def draw_all(runs: Runs, folder: Path) -> None:
    """Write `<table>.png` for each table that has a picture."""
    for table, own in runs.split("table").items():
        if table in PLOTS:
            figure = Figure(figsize=(11, 4.2), layout="constrained")
            PLOTS[table](figure, own)
            for axes in figure.axes:
                axes.grid(alpha=0.3)
            with atomic(folder / f"{table}.png") as scratch:
                figure.savefig(scratch, dpi=100)
