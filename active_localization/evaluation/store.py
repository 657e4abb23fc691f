"""Finished runs on disk, so that an evaluation can be stopped and taken up again."""

import csv
import json
import os
from contextlib import suppress
from pathlib import Path

from active_localization.evaluation.case import Case, Metrics
from active_localization.evaluation.fingerprint import fingerprint
from audition_core.errors import InputError
from audition_core.files.outputs import atomic

FORMAT_VERSION = 1
RUNS = "runs.jsonl"
_KEY = ("table", "row", "column", "seed")


class Store:
    """runs.jsonl: a header, then a line for each run as it ends.

    A file that other code began is `closed`: it can be read, but is never written to.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        """The file grows all the time, so its header, not a hash, shows whose it is."""
        self._path = folder / RUNS
        header = {"format_version": FORMAT_VERSION, "code": fingerprint()}
        resume = holds_runs(folder) and not overwrite
        self.runs: dict[tuple[object, ...], Metrics] = {}
        self.closed = resume and self._read() != header
        if self.closed:
            return
        with atomic(self._path) as scratch:
            lines = (json.dumps(entry) + "\n" for entry in [header, *self.runs.values()])
            scratch.write_text("".join(lines), encoding="utf-8")

    def add(self, case: Case, metrics: Metrics) -> None:
        """Keep one run."""
        if self.closed:
            raise InputError(f"{self._path}: other code made these runs, so none can be added")
        line = json.dumps(dict(zip(_KEY, case.key, strict=True)) | metrics, default=float)
        self.runs[case.key] = json.loads(line)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")

    def _read(self) -> object:
        """Take in the runs, and give the header."""
        # What follows the last line end is a run that was cut off while being written.
        lines = self._path.read_bytes().split(b"\n")[:-1]
        try:
            header, *runs = map(json.loads, lines)
            if header["format_version"] != FORMAT_VERSION:
                raise ValueError("it has another version's format")
            self.runs = {tuple(run[part] for part in _KEY): run for run in runs}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._path}: not a record of runs: {error}") from error
        return header


def holds_runs(folder: Path) -> bool:
    """Whether an evaluation was begun there. Anything else under the store's name is refused."""
    if not os.path.lexists(path := folder / RUNS):
        return False
    with suppress(OSError, ValueError, TypeError, KeyError), path.open("rb") as file:
        header = json.loads(file.readline(1000))
        if header["format_version"] != FORMAT_VERSION or header["code"]:
            return True
    raise InputError(f"{path}: not a record of runs; move it, or choose another --out")


def is_table_of_runs(path: Path) -> bool:
    """Whether it begins as the files of `write_csv` do."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(1000).startswith(",".join(_KEY))


def write_csv(runs: list[Metrics], path: Path) -> None:
    """A row for each run, with every metric that is a single number."""
    columns = dict.fromkeys(
        name for run in runs for name in run if not isinstance(run[name], list | dict)
    )
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(columns), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(runs)
