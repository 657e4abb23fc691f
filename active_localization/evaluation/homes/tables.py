"""The tables and pictures of the suites in homes. Any of their rows may be missing."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from active_localization.evaluation.homes.cases import THIRDS
from active_localization.evaluation.homes.trial import MOMENTS
from active_localization.evaluation.report.cells import Runs, markdown
from audition_core.typing import Array

_LEVELS = np.array([0.5, 0.8, 0.95, 0.99])


def home(runs: Runs) -> str:
    """Each row as a whole, and by where the source is."""
    rows: dict[str, Runs] = {}
    for name, own in runs.split("row").items():
        thirds = {f"{name}: {third.lower()}": own.where(column=third) for third in THIRDS}
        rows |= {name: own} | {label: part for label, part in thirds.items() if part.runs}
    heard = {name: own for name, own in rows.items() if len(own.values("chi2"))}
    return (
        _accuracy("Home suite", rows)
        + _honesty("Home suite", heard)
        + _search("Home suite", heard)
        + markdown(
            "Home suite: runs whose ellipse of each level holds the truth (%)",
            ["", *(f"{level:.0%}" for level in _LEVELS)],
            (
                [f"{name}, {moment.lower()}", *(f"{held:.0f}" for held in _held(chi2, _LEVELS))]
                for name, own in runs.split("row").items()
                for ending, moment in MOMENTS.items()
                if len(chi2 := own.values(f"chi2{ending}"))
            ),
        )
    )


def sweeps(runs: Runs) -> str:
    """A row for each condition."""
    rows = runs.split("row")
    return "".join(table("Home sweeps", rows) for table in (_accuracy, _honesty, _search))


def loops(runs: Runs) -> str:
    """A row for each condition, and all of them together."""
    rows = runs.split("row") | {"Pooled": runs}
    return _accuracy("Fixed loops", rows) + _honesty("Fixed loops", rows)


def _accuracy(suite: str, rows: dict[str, Runs]) -> str:
    return markdown(
        f"{suite}: accuracy",
        ["", "Runs", "Final error (m)", "Within 0.3 m (%)", "Within 0.5 m (%)"],
        (
            [
                name,
                str(len(own.runs)),
                own.median("error_m", 3),
                *map(own.percent, ("near", "right")),
            ]
            for name, own in rows.items()
        ),
    )


def _honesty(suite: str, rows: dict[str, Runs]) -> str:
    return markdown(
        f"{suite}: does the 95% ellipse hold the truth, and is `found` right?",
        [
            "",
            *(f"{moment} (%)" for moment in MOMENTS.values()),
            "Final semi-major axis (m)",
            "Found at the end (%)",
            "Ever found while over 0.5 m off (runs)",
        ],
        (
            [
                name,
                *(own.percent(f"covered{ending}") for ending in MOMENTS),
                f"{np.median(own.values('semi_major_m')):.2f}",
                own.percent("found"),
                _count(own, "wrongly_found"),
            ]
            for name, own in rows.items()
        ),
    )


def _search(suite: str, rows: dict[str, Runs]) -> str:
    return markdown(
        f"{suite}: the search",
        [
            "",
            "Within 0.5 m for good (s)",
            "The shortest drive (s)",
            "The first over the second",
            "Touched something (runs)",
        ],
        (
            [
                name,
                *(own.median(metric, 1) for metric in ("right_s", "drive_s", "drive_ratio")),
                _count(own, "bumps"),
            ]
            for name, own in rows.items()
        ),
    )


def _count(runs: Runs, metric: str) -> str:
    return f"{np.count_nonzero(runs.values(metric))} of {len(runs.runs)}"


def _held(chi2: Array, levels: Array) -> Array:
    """The percentage of runs whose Gaussian ellipse of each level holds the truth."""
    return 100 * np.mean(chi2[:, None] <= -2 * np.log1p(-levels), axis=0)


def _reliability(axes: Axes, curves: dict[str, Array]) -> None:
    levels = np.linspace(0, 0.995, 200)
    axes.plot([0, 100], [0, 100], ":", color="0.5")
    for label, chi2 in curves.items():
        if len(chi2):
            axes.plot(100 * levels, _held(chi2, levels), label=label)
    axes.set(xlabel="the ellipse's level (%)", ylabel="runs in which it holds the truth (%)")


def draw(figure: Figure, runs: Runs) -> None:
    """The final errors of each row, and reliability diagrams: of the first row, and of all."""
    first, last, final = figure.subplots(1, 3)
    rows = runs.split("row")
    name = "Default" if "Default" in rows else next(iter(rows))
    _reliability(first, {label: rows[name].values(f"chi2{end}") for end, label in MOMENTS.items()})
    first.set_title(name)
    if len(rows[name].values("chi2")):
        first.legend(frameon=False)
    _reliability(last, {name: own.values("chi2") for name, own in rows.items()})
    last.set_title("Each row, at the end")
    for name, own in rows.items():
        errors_m = np.sort(own.values("error_m"))
        final.semilogx(errors_m, np.linspace(0, 100, len(errors_m) + 1)[1:], label=name)
    final.set(xlabel="final error (m)", ylabel="runs within it (%)")
    final.xaxis.set_major_formatter("{x:g}")
    final.xaxis.set_minor_formatter("")
    final.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
