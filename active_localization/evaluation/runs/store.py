"""Finished runs on disk, so that an evaluation can be stopped and taken up again."""

import csv
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from active_localization.evaluation.case import Case, Metrics
from active_localization.evaluation.runs.fingerprint import fingerprint
from audition_core.errors import InputError
from audition_core.files.outputs import atomic

FORMAT_VERSION = 1
RUNS = "runs.jsonl"
SET, ROW = "--set", "--row "  # The conditions of all runs, and with its name those of one row.
OTHER_CODE = (
    "other code made its runs, so none is added. To run this code, use another --out or --overwrite"
)
_LONGEST_HEADER = 10**6
_KEY = ("table", "row", "column", "seed")
Key = tuple[Any, ...]


class Record:
    """runs.jsonl: a header with the `code` and `conditions` of its runs, then a line for each."""

    def __init__(self, folder: Path) -> None:
        """Read it, whichever version wrote it."""
        path = folder / RUNS
        # What follows the last line end is a run that was cut off while being written.
        lines = path.read_bytes().split(b"\n")[:-1]
        try:
            header, *runs = map(json.loads, lines)
            if header["format_version"] != FORMAT_VERSION:
                raise ValueError("it has another version's format")
            self.code: str = header["code"]
            self.conditions: dict[str, str] = dict(header.get("conditions", {}))
            self.runs: dict[Key, Metrics] = {tuple(run[p] for p in _KEY): run for run in runs}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a record of runs: {error}") from error


class Store(Record):
    """A record that grows as runs end, so its header, not a hash, shows whose it is."""

    def __init__(
        self, folder: Path, overwrite: bool, conditions: Mapping[str, str] | None = None
    ) -> None:
        """`conditions` are all else that runs depend on, by flag. Stored runs must share them."""
        self._path, code = folder / RUNS, fingerprint()
        self.code, self.conditions, self.runs = code, {}, {}
        if holds_runs(folder) and not overwrite:
            super().__init__(folder)
        if self.code != code:
            raise InputError(f"{folder}: {OTHER_CODE}")
        rows = {ROW + run["row"] for run in self.runs.values()}
        for flag, now in (conditions or {}).items():
            has_runs = any(f"{row},".startswith(f"{flag},") for row in rows)
            then = self.conditions.get(flag, now)
            if now != then and (has_runs if flag.startswith(ROW) else rows):
                raise InputError(
                    f"{folder}: its runs were made with another {flag}: {then or 'none'}, not "
                    f"{now or 'none'}. {'Give the row a new name, or use' if has_runs else 'Use'} "
                    "another --out or --overwrite"
                )
            self.conditions[flag] = now
        header = {"format_version": FORMAT_VERSION, "code": code, "conditions": self.conditions}
        with atomic(self._path) as scratch:
            lines = (json.dumps(entry) + "\n" for entry in [header, *self.runs.values()])
            scratch.write_text("".join(lines), encoding="utf-8")

    def add(self, case: Case, metrics: Metrics) -> None:
        """Keep one run."""
        line = json.dumps(dict(zip(_KEY, case.key, strict=True)) | metrics, default=float)
        self.runs[case.key] = json.loads(line)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")


def holds_runs(folder: Path) -> bool:
    """Whether an evaluation was begun there. Anything else under the store's name is refused."""
    if not os.path.lexists(path := folder / RUNS):
        return False
    with suppress(OSError, ValueError, TypeError, KeyError), path.open("rb") as file:
        header = json.loads(file.readline(_LONGEST_HEADER))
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
