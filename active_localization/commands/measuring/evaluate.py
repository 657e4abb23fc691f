"""`evaluate`: the accuracy tables."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from active_localization.commands.console import assignments, show
from audition_core.errors import InputError

SUMMARY = "make the accuracy tables"
DATA_VARIABLE = "ACTIVE_LOCALIZATION_DATA"
SUITES = (
    "quick",
    "home",
    "home_sweeps",
    "home_loops",
    "crowd",
    "microphones",
    "tasks",
    "standard",
    "sweeps",
    "measured",
    "robot",
    "paper",
    "arrays",
    "recorders",
)
_MAX_RUNS = 2000
_MAX_SEED = 10**9


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `evaluate`."""
    add = command.add_argument
    add(
        "--suite",
        choices=SUITES,
        nargs="+",
        action="extend",
        help="(default: all but quick, which alone needs no --data)",
    )
    add(
        "--runs",
        type=int,
        metavar="N",
        help="runs a cell (default: 200 a row in home, 50 in standard, 2 to 50 in the others)",
    )
    add(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="of a suite in homes, run only these rows and columns",
    )
    add(
        "--data",
        type=Path,
        metavar="DIR",
        help=f"the public recordings (default: ${DATA_VARIABLE})",
    )
    add(
        "--out",
        type=Path,
        default=Path("evaluation"),
        metavar="DIR",
        help="resumed if it holds runs (default: evaluation)",
    )
    add("--overwrite", action="store_true", help="discard the runs in DIR")
    add("--seed", type=int, default=0, metavar="N", help="of the first run (default: 0)")
    add("--jobs", type=int, default=0, metavar="N", help="processes (default: one for each core)")
    add(
        "--dask",
        metavar="ADDRESS",
        help="run on the Dask cluster with this scheduler, such as tcp://host:8786",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting for every row; may be repeated",
    )
    add(
        "--row",
        action="append",
        default=[],
        nargs="+",
        metavar=("ROW", "NAME=VALUE"),
        help="an extra row, and its settings or preset; may be repeated",
    )


def run(arguments: Namespace) -> int:
    """Run what the folder does not hold yet, then write the tables."""
    from joblib import cpu_count

    from active_localization.evaluation.case import Data
    from active_localization.evaluation.runs.fingerprint import fingerprint
    from active_localization.evaluation.runs.folder import evaluate, read_only
    from active_localization.evaluation.runs.store import OTHER_CODE, Record, holds_runs
    from active_localization.evaluation.suites.catalogue import cases_of, only
    from active_localization.evaluation.suites.variations import Variations

    folder, seed, runs = arguments.out, arguments.seed, arguments.runs
    if not ((runs is None or 1 <= runs <= _MAX_RUNS) and 0 <= seed <= _MAX_SEED):
        raise InputError(f"--runs must be 1 to {_MAX_RUNS}, and --seed 0 to {_MAX_SEED}")
    if arguments.jobs < 0:
        raise InputError("--jobs must not be negative")
    record = Record(folder) if not arguments.overwrite and holds_runs(folder) else None
    if record and record.code != fingerprint():
        if arguments.set or arguments.row:
            raise InputError(f"{folder}: {OTHER_CODE}")
        tables = read_only(folder, record, arguments.suite or SUITES, seed)
        share = f"{tables.runs} of its {len(record.runs)} stored runs"
        note = f"{folder}: these tables are from {share}; {OTHER_CODE}"
    else:
        rows = [(name, assignments(given, f"--row {name}")) for name, *given in arguments.row]
        variations = Variations.of(assignments(arguments.set, "--set"), rows)
        root = arguments.data or os.environ.get(DATA_VARIABLE)
        data = Data(Path(root).resolve() if root else None)
        names = [name for name in SUITES if name in (arguments.suite or SUITES[1:])]
        suites = {name: cases_of(name, data, folder, seed, runs, variations) for name in names}
        tables = evaluate(
            folder,
            {name: only(name, cases, set(arguments.only)) for name, cases in suites.items()},
            data,
            variations,
            overwrite=arguments.overwrite,
            jobs=arguments.jobs or cpu_count(),
            dask_address=arguments.dask,
        )
        note = ""
    result = {"runs": tables.runs, "out": str(folder), "tables": tables.text}
    show(arguments, result | {"other_code": bool(note)}, tables.text)
    if note:  # Last, so that nobody takes these tables for this code's.
        print(note, file=sys.stderr)
    return 0
