"""The suite's tables. Any of their rows may be missing."""

from collections.abc import Callable

import numpy as np

from active_localization.evaluation.report.cells import Runs, interval, markdown
from active_localization.evaluation.trial import NEAR_M
from audition_core.typing import Array


def tables(runs: Runs) -> str:
    """For still sources, for walkers, and for sources that leave."""
    rows = runs.split("row")

    def table(title: str, metric: str, columns: dict[str, Callable[[Runs], str]]) -> str:
        cells = [
            [name, str(len(own.runs)), *(cell(own) for cell in columns.values())]
            for name, own in rows.items()
            if metric in own.runs[0]
        ]
        return markdown(f"Crowd: {title}", ["", "Runs", *columns], cells) if cells else ""

    switches = {"Identity switches a run": lambda own: own.mean("switches", 2)}
    still = {
        "Median error (m)": lambda own: _median(_pooled(own, "errors_m")),
        "Within 0.3 m (%)": lambda own: _percent(_pooled(own, "errors_m") <= NEAR_M),
        "Ellipse holds (%)": lambda own: _percent(_pooled(own, "held")),
        "All listed (%)": lambda own: own.percent("all_listed"),
        "And the first is main (%)": lambda own: own.percent("chosen"),
        "False sources a run": lambda own: own.mean("false", 2),
        "GOSPA (m)": lambda own: own.mean("gospa_m", 2),
    }
    walking = {
        "Error while walking (m)": lambda own: _median(own.values("walking_m")),
        "Bearing (deg)": lambda own: own.median("bearing_deg", 1),
        "Ellipse holds (%)": lambda own: own.percent("walking_held"),
        "Error 15 s after (m)": lambda own: _median(own.values("stopped_m")),
        "Within 0.3 m then (%)": lambda own: _percent(own.values("stopped_m") <= NEAR_M),
    }
    leaving = {
        "Ever found at a place that it left (%)": lambda own: own.percent("stale"),
        "Final error (m)": lambda own: _median(own.values("error_m")),
    }
    return (
        table("still sources, at the end", "errors_m", still | switches)
        + table("walkers", "walking_m", walking | switches)
        + table("sources that leave", "stale", leaving)
    )


def _pooled(runs: Runs, metric: str) -> Array:
    return np.array([value for run in runs.runs for value in run[metric]], float)


def _median(errors_m: Array) -> str:
    """A source that is not listed has an infinite error."""
    return f"{np.median(errors_m):.2f}" if len(errors_m) else "–"


def _percent(values: Array) -> str:
    return interval(lambda each: 100 * np.mean(each, axis=-1), 0, values)
