"""The list of sources over time, as the CSV file of `locate --tracks`."""

import csv
import math
from pathlib import Path

from audition_core.errors import InputError
from audition_core.files.outputs import atomic, make_folder
from localizer.localizer import Report

_COLUMNS = ("time", "id", "x", "y", "cov_xx", "cov_xy", "cov_yy", "status")
_PERIOD_S = 0.35


def check_target(path: Path, overwrite: bool, inputs: list[Path]) -> None:
    """Refuse at once what would fail at the end, or would lose a file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file, such as tracks.csv")
    if any(path.resolve().is_relative_to(each.resolve()) for each in inputs):
        raise InputError(f"{path}: is a part of the input; name another file")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: exists; add --overwrite, or name another file")
    make_folder(path.parent)


class Tracks:
    """Times count from `start_s`."""

    def __init__(self, start_s: float) -> None:
        self._start_s, self._noted_s = start_s, -math.inf
        self._rows: list[tuple[object, ...]] = []

    def note(self, report: Report, *, last: bool = False) -> None:
        """Keep a row for each source, every 0.4 s and for the `last` report."""
        if report.time_s - self._noted_s <= (0 if last else _PERIOD_S):
            return
        self._noted_s, time = report.time_s, f"{report.time_s - self._start_s:.3f}"
        for source in report.sources:
            place = (f"{value:.4f}" for value in source.belief.position_m)
            covariance = (f"{value:.6g}" for value in source.belief.covariance.ravel()[[0, 1, 3]])
            self._rows.append((time, source.id, *place, *covariance, source.state.name.lower()))

    def write(self, path: Path) -> None:
        """Whole, or not at all."""
        with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([_COLUMNS, *self._rows])
