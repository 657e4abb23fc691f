"""Finished runs on disk, so that an evaluation can be stopped and taken up again."""

import ast
import csv
import hashlib
import json
from importlib.resources import files
from pathlib import Path

from active_localization.evaluation.case import Case, Metrics
from audition_core.errors import InputError
from audition_core.head_files import BUNDLED_HEAD
from audition_core.output_files import atomic, claim
from localizer.model_files import BUNDLED_MODEL

FORMAT_VERSION = 1
_PACKAGES = ("audition_core", "binaural_frontend", "localizer", "mce_planner", "sim_bridge")
_KEY = ("table", "row", "column", "seed")


class Store:
    """runs.jsonl: a header, then a line for each run as it ends."""

    def __init__(self, folder: Path, overwrite: bool, outputs: list[str]) -> None:
        """`outputs` are the other files that the evaluation writes in `folder`."""
        self._path = folder / "runs.jsonl"
        header = {"format_version": FORMAT_VERSION, "code": _fingerprint()}
        resume = self._path.exists() and not overwrite
        claim([self._path, *(folder / name for name in outputs)], overwrite or resume)
        self.runs: dict[tuple[object, ...], Metrics] = {}
        if resume:
            self._read(header)
        else:
            for name in outputs:
                (folder / name).unlink(missing_ok=True)
        with atomic(self._path) as scratch:
            lines = (json.dumps(entry) + "\n" for entry in [header, *self.runs.values()])
            scratch.write_text("".join(lines), encoding="utf-8")

    def add(self, case: Case, metrics: Metrics) -> None:
        """Keep one run."""
        line = json.dumps(dict(zip(_KEY, case.key, strict=True)) | metrics, default=float)
        self.runs[case.key] = json.loads(line)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")

    def _read(self, header: dict[str, object]) -> None:
        # What follows the last line end is a run that was cut off while being written.
        lines = self._path.read_bytes().split(b"\n")[:-1]
        try:
            first, *runs = map(json.loads, lines)
            self.runs = {tuple(run[part] for part in _KEY): run for run in runs}
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._path}: not a record of runs: {error}") from error
        if first != header:
            raise InputError(
                f"{self._path}: other code made these runs; use another --out, or --overwrite"
            )


def write_csv(runs: list[Metrics], path: Path) -> None:
    """A row for each run, with every metric that is a single number."""
    columns = dict.fromkeys(name for run in runs for name in run if name != "curve_m")
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(columns), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(runs)


def _fingerprint() -> str:
    """Of the source, without its comments and layout, and of the bundled head and model."""
    digest = hashlib.sha256()
    for package in (*_PACKAGES, "active_localization"):
        for path in sorted(Path(str(files(package))).rglob("*.py")):
            digest.update(ast.dump(ast.parse(path.read_bytes())).encode())
    for bundled in BUNDLED_HEAD, BUNDLED_MODEL:
        digest.update(bundled.read_bytes())
    return digest.hexdigest()[:16]
