"""Statistics of runs, as the cells of Markdown tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from active_localization.evaluation.case import Metrics
from audition_core.typing import Array

_RESAMPLES = 2000


@dataclass(frozen=True)
class Runs:
    """Some runs, in the order of their cases."""

    runs: Sequence[Metrics]

    def where(self, **wanted: object) -> "Runs":
        """Those with these values."""
        return Runs([run for run in self.runs if all(run[name] == wanted[name] for name in wanted)])

    def split(self, name: str) -> dict[str, "Runs"]:
        """By each value of `name`."""
        return {
            value: self.where(**{name: value})
            for value in dict.fromkeys(run[name] for run in self.runs)
        }

    def values(self, metric: str) -> Array:
        """Of the runs that have `metric`."""
        return np.array([run[metric] for run in self.runs if metric in run], float)

    def median(self, metric: str, digits: int = 2) -> str:
        """With its 95% bootstrap interval."""
        return interval(lambda values: np.median(values, axis=-1), digits, self.values(metric))

    def mean(self, metric: str, digits: int = 1) -> str:
        """With its 95% bootstrap interval."""
        return interval(lambda values: np.mean(values, axis=-1), digits, self.values(metric))

    def percent(self, metric: str, digits: int = 0) -> str:
        """The share of runs for which `metric` holds, with its 95% bootstrap interval."""
        return interval(lambda values: 100 * np.mean(values, axis=-1), digits, self.values(metric))


def interval(statistic: Callable[..., Array], digits: int, *paired: Array) -> str:
    """`statistic` of the `paired` values, along their last axis, and its percentile interval."""
    if not len(paired[0]):
        return "–"
    centre = f"{statistic(*paired):.{digits}f}"
    if len(paired[0]) == 1:
        return centre
    low, high = stats.bootstrap(
        paired,
        lambda *values, axis: statistic(*values),  # The axis is the last.
        n_resamples=_RESAMPLES,
        paired=True,
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return centre if low == high else f"{centre} ({low:.{digits}f}–{high:.{digits}f})"


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table under a heading."""
    lines = ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
    return "\n".join([f"### {title}", "", *lines, "", ""])
