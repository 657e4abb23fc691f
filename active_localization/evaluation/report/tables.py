"""The tables of each suite. Cells are medians unless they say otherwise."""

import numpy as np
from scipy import stats

from active_localization.evaluation.arrays import bearing_errors, recorders
from active_localization.evaluation.arrays import tables as arrays
from active_localization.evaluation.crowd import tables as crowd
from active_localization.evaluation.homes import microphones, tasks
from active_localization.evaluation.homes import tables as homes
from active_localization.evaluation.report.cells import Runs, interval, markdown
from active_localization.evaluation.suites.paper import (
    BEARING_ONLY,
    PUBLISHED_ERRORS_M,
    PUBLISHED_GOALS,
)
from active_localization.evaluation.suites.robot import NO_SOURCE, OBSTACLES
from active_localization.evaluation.suites.standard import PAPER_ROWS
from audition_core.typing import Array

_ACCURACY = [
    "Runs",
    "Final error (m)",
    "Within 0.3 m (%)",
    "RMSE from 10 s (m)",
    "RMSE from 0 s (m)",
]


def all_tables(runs: Runs) -> str:
    """The tables of every suite that has runs."""
    makers = {
        "quick": _quick,
        "standard": _standard,
        "home": homes.home,
        "home_sweeps": homes.sweeps,
        "home_loops": homes.loops,
        "crowd": crowd.tables,
        "microphones": microphones.table,
        "tasks": tasks.tables,
        "paper": _paper,
        "sweeps": _sweeps,
        "bearing": _bearing,
        "sides": _sides,
        "locate": _locate,
        "robot": _robot,
        "arrays": arrays.sites,
        "bearing_errors": bearing_errors.table,
        "separation": arrays.separation,
        "helped": arrays.helped,
        "grid": recorders.grid_table,
        "locar": recorders.locar_table,
    }
    return "".join(makers[table](own) for table, own in runs.split("table").items())


def _accuracy(runs: Runs) -> list[str]:
    errors = [
        runs.median("error_m", 3),
        runs.percent("near"),
        runs.median("rmse_10_m"),
        runs.median("rmse_m"),
    ]
    return [str(len(runs.runs)), *errors]


def _ratio(top: Array, bottom: Array) -> Array:
    return np.median(top, axis=-1) / np.maximum(np.median(bottom, axis=-1), 1e-9)


def _best_paper_row(rows: dict[str, Runs]) -> str:
    names = (name for name in PAPER_ROWS if name in rows)
    return min(names, key=lambda name: float(np.median(rows[name].values("error_m"))))


def _comparison(suite: str, rows: dict[str, Runs]) -> str:
    """Scene by scene, so that a hard room falls on both sides of a ratio."""
    best = _best_paper_row(rows)
    columns = {
        "Final error over the default's": ("Default", "error_m"),
        f"Over the best paper row's ({best})": (best, "error_m"),
        "RMSE from 0 s over the default's": ("Default", "rmse_m"),
    }

    def ratios(own: Runs) -> list[str]:
        return [
            interval(_ratio, 2, own.values(metric), rows[other].values(metric))
            for other, metric in columns.values()
        ]

    return markdown(
        f"{suite} suite: each row beside ours and the paper's",
        ["", *columns, "Goals reached (%)", "Runs that touched a wall"],
        (
            [name, *ratios(own), own.percent("reached"), str(np.sum(own.values("bumps") > 0))]
            for name, own in rows.items()
        ),
    )


def _quick(runs: Runs) -> str:
    rows = runs.split("row")
    return markdown(
        "Quick suite: accuracy",
        ["", *_ACCURACY, "Within 0.3 m for good (s)", "Ellipse holds the truth (%)"],
        (
            [name, *_accuracy(own), own.median("settled_s", 1), own.percent("covered")]
            for name, own in rows.items()
        ),
    ) + _comparison("Quick", rows)


def _standard(runs: Runs) -> str:
    rows = runs.split("row")
    default, goal = rows["Default"], rows["To a goal"]
    by_room = {f"Default, T60 {room}": own for room, own in default.split("column").items()}
    text = markdown(
        "Standard suite: accuracy",
        ["", *_ACCURACY, "Within 0.3 m for good (s)"],
        (
            [name, *_accuracy(own), own.median("settled_s", 1)]
            for name, own in ({"Default": default} | by_room | rows).items()
        ),
    )
    text += markdown(
        "Standard suite: final error by room (m)",
        ["", *default.split("column")],
        (
            [name, *(room.median("error_m", 3) for room in own.split("column").values())]
            for name, own in rows.items()
        ),
    )
    text += markdown(
        "Standard suite: does the 95% ellipse hold the truth?",
        ["", "At 10 s (%)", "At the end (%)", "Final semi-major axis (m)", "Found at the end (%)"],
        (
            [
                name,
                own.percent("covered_10", 1),
                own.percent("covered", 1),
                own.median("semi_major_m"),
                own.percent("found"),
            ]
            for name, own in ({"Default": default} | by_room | rows).items()
            if len(own.values("covered"))
        ),
    )
    errors = (rows[_best_paper_row(rows)].values("error_m"), default.values("error_m"))
    times = (default.values("settled_s"), rows["One-step planner"].values("settled_s"))
    text += _comparison("Standard", rows)
    return text + markdown(
        "Standard suite: planning",
        ["", "Measured"],
        [
            ["The best paper row's final error over the default's", interval(_ratio, 1, *errors)],
            [
                "Time to stay within 0.3 m: shorter than one-step by (%)",
                interval(lambda a, b: 100 - 100 * _ratio(a, b), 0, *times),
            ],
            [
                "Source moved by 2 m: back within 0.3 m for good (s)",
                rows["Source moved at 30 s"].median("recovery_s", 1),
            ],
            ["Goals reached (%)", goal.percent("reached", 1)],
            ["Time to goal over the straight drive's", goal.median("goal_ratio")],
            ["The same, worst run", f"{goal.values('goal_ratio').max(initial=0):.2f}"],
            [
                "Nearest approach to the source when searching, worst run (m)",
                f"{default.values('nearest_m').min():.2f}",
            ],
            [
                "Runs that touched a wall, searching or to a goal",
                str(sum(np.sum(own.values("bumps") > 0) for own in (default, goal))),
            ],
        ],
    )


def _paper(runs: Runs) -> str:
    rows = runs.split("row")

    def by_room(name: str) -> list[str]:
        ours = [np.median(room.values("rmse_m")) for room in rows[name].split("column").values()]
        published = [f" [{value:.2f}]" for value in PUBLISHED_ERRORS_M.get(name, ())] or [""] * 5
        return [
            f"{mine:.2f}{theirs}"
            for mine, theirs in zip([*ours, np.mean(ours)], published, strict=True)
        ]

    text = markdown(
        "Paper suite: Table 1, RMSE over the run (m), with the published figure in brackets",
        ["", *runs.split("column"), "Average", "Pooled RMSE", "Pooled final error"],
        (
            [name, *by_room(name), own.median("rmse_m"), own.median("error_m")]
            for name, own in rows.items()
        ),
    )
    text += markdown(
        "Paper suite: Table 2",
        ["", "Mean time to goal (s)", "Published", "Goals reached (%)", "Published"],
        (
            [name, own.mean("goal_s"), str(theirs[0]), own.percent("reached"), str(theirs[1])]
            for name, own in rows.items()
            if len(own.values("reached"))
            for theirs in [PUBLISHED_GOALS.get(name, ("–", "–"))]
        ),
    )
    tests = []
    for label, metric in ("RMSE over the run", "rmse_m"), ("Final error", "error_m"):
        full, bearing = rows["AD, λ = 0.25"].values(metric), rows[BEARING_ONLY].values(metric)
        test = stats.ttest_rel(full, bearing)
        tests.append(
            [
                label,
                f"{full.mean():.2f}",
                f"{bearing.mean():.2f}",
                f"{test.statistic:.1f}",
                f"{test.pvalue:.1g}",
            ]
        )
    header = ["", "Mean with distance (m)", "Mean bearing-only (m)", "t", "p"]
    return text + markdown("Paper suite: paired t-test at λ = 0.25", header, tests)


def _sweeps(runs: Runs) -> str:
    return markdown(
        "Sweeps",
        ["", *_ACCURACY, "Ellipse holds the truth (%)"],
        (
            [name, *_accuracy(own), own.percent("covered")]
            for name, own in runs.split("row").items()
        ),
    )


def _bearing(runs: Runs) -> str:
    return markdown(
        "Bearings in measured rooms: mean lateral error (deg)",
        [
            "",
            "Recordings",
            "`bearing`",
            "GCC-PHAT",
            "Deaf: always ahead",
            "Front taken for back (%)",
        ],
        (
            [
                name,
                str(len(own.runs)),
                *(own.mean(f"{method}_deg", 2) for method in ("lateral", "gcc_phat", "deaf")),
                own.percent("confused"),
            ]
            for name, own in (runs.split("row") | {"Pooled": runs}).items()
        ),
    )


def _sides(runs: Runs) -> str:
    return markdown(
        "Bearings with other heads, in a simulated room",
        [
            "True head",
            "Recordings",
            "Front taken for back (%)",
            "Back taken for front (%)",
            "Mean lateral error (deg)",
            "GCC-PHAT",
            "Deaf: always ahead",
        ],
        (
            [
                name,
                str(len(own.runs)),
                *(side.percent("confused") for side in own.split("column").values()),
                own.mean("lateral_deg"),
                own.mean("gcc_phat_deg"),
                own.mean("deaf_deg"),
            ]
            for name, own in (runs.split("row") | {"Pooled": runs}).items()
        ),
    )


def _locate(runs: Runs) -> str:
    return markdown(
        "`locate` on stop-and-listen paths",
        [
            "",
            "Runs",
            "Final error (m)",
            "RMSE from 0 s (m)",
            "Within 0.3 m (%)",
            "Ellipse holds the truth (%)",
            "Semi-major axis (m)",
            "Deaf control (m)",
        ],
        (
            [
                name,
                str(len(own.runs)),
                own.median("error_m", 3),
                own.median("rmse_m"),
                own.percent("near"),
                own.percent("covered"),
                own.median("semi_major_m"),
                own.median("deaf_m"),
            ]
            for name, own in runs.split("row").items()
        ),
    )


def _robot(runs: Runs) -> str:
    rows = runs.split("row")
    silent, among = rows.pop(NO_SOURCE, Runs([])), rows[OBSTACLES]
    reachable = among.values("reached")
    return markdown(
        "Robot suite: accuracy",
        ["", *_ACCURACY, "Ellipse holds the truth (%)"],
        ([name, *_accuracy(own), own.percent("covered")] for name, own in rows.items()),
    ) + markdown(
        "Robot suite: counts",
        ["", "Runs"],
        [
            [
                "Among boxes: touched a box or a wall",
                f"{np.sum(among.values('bumps') > 0)} of {len(among.runs)}",
            ],
            ["Among boxes: reachable goals reached", f"{reachable.sum():.0f} of {len(reachable)}"],
            [
                "Own noise and no source: reported one after 20 s",
                f"{silent.values('reported').sum():.0f} of {len(silent.runs)}",
            ],
        ],
    )
