"""`evaluate`: the accuracy tables."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from active_localization.commands.console import show
from audition_core.errors import InputError

if TYPE_CHECKING:
    from active_localization.evaluation.case import Case, Data
    from active_localization.evaluation.store import Store
    from audition_core.files.outputs import Outputs

SUMMARY = "make the accuracy tables"
DATA_VARIABLE = "ACTIVE_LOCALIZATION_DATA"
SUITES = ("standard", "sweeps", "measured", "robot", "paper", "arrays")
_MAX_RUNS = 2000
_MAX_SEED = 10**9
_OTHER_CODE = (
    "other code made its runs, so none is added. To run this code, use another --out or --overwrite"
)


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `evaluate`."""
    add = command.add_argument
    add("--suite", choices=SUITES, nargs="+", action="extend", help="(default: all)")
    add(
        "--runs",
        type=int,
        metavar="N",
        help="runs a cell (default: 50; 2 to 15 in the slower suites)",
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


def run(arguments: Namespace) -> int:
    """Run what the folder does not hold yet, then write the tables."""
    from active_localization.evaluation import cluster
    from active_localization.evaluation.case import Data
    from active_localization.evaluation.store import holds_runs
    from audition_core.files.outputs import Outputs

    root = arguments.data or os.environ.get(DATA_VARIABLE)
    if not root:
        raise InputError(f"give --data DIR or set {DATA_VARIABLE}; see docs/evaluation.md")
    if not (
        (arguments.runs is None or 1 <= arguments.runs <= _MAX_RUNS)
        and 0 <= arguments.seed <= _MAX_SEED
    ):
        raise InputError(f"--runs must be 1 to {_MAX_RUNS}, and --seed 0 to {_MAX_SEED}")
    if arguments.jobs < 0:
        raise InputError("--jobs must not be negative")
    data, folder = Data(Path(root).resolve()), arguments.out
    suites = {
        suite: list(_cases(suite, data, arguments, arguments.runs))
        for suite in SUITES
        if suite in (arguments.suite or SUITES)
    }
    if arguments.dask is not None:  # Before any earlier run is discarded.
        cluster.require(arguments.dask, data)
    with Outputs(folder, "evaluate", _earlier_evaluation) as outputs:
        resume = holds_runs(folder) and not arguments.overwrite
        outputs.claim(
            [name for suite in suites for name in _files(suite, folder)],
            arguments.overwrite or resume,
        )
        if not resume:
            with outputs.writing():  # The earlier tables go before the runs that they are from.
                pass
        return _evaluate(suites, data, arguments, outputs)


def _files(suite: str, folder: Path) -> list[str]:
    from active_localization.evaluation.report.plots import PLOTS

    models = _models(folder) if suite == "paper" else []
    return [f"{suite}.csv", f"{suite}.md", *[f"{suite}.png"] * (suite in PLOTS), *models]


def _models(folder: Path) -> list[str]:
    from active_localization.evaluation.case import T60S_S
    from active_localization.evaluation.suites import paper

    return [paper.fold_model(folder, t60_s).name for t60_s in T60S_S]


def _earlier_evaluation(folder: Path) -> list[str]:
    from active_localization.evaluation.store import holds_runs, is_table_of_runs

    if not holds_runs(folder):
        return []
    finished = (suite for suite in SUITES if is_table_of_runs(folder / f"{suite}.csv"))
    return [*_models(folder), *(name for suite in finished for name in _files(suite, folder))]


def _evaluate(
    suites: dict[str, list[Case]], data: Data, arguments: Namespace, outputs: Outputs
) -> int:
    from active_localization.evaluation.store import Store
    from active_localization.evaluation.suites import paper

    folder = outputs.folder
    store = Store(folder, arguments.overwrite)
    if store.closed:
        suites = {suite: own for suite in suites if (own := _held(suite, data, arguments, store))}
        if not suites:
            raise InputError(
                f"{folder}: has no full table of this --suite and --seed; {_OTHER_CODE}"
            )
    cases = [case for own in suites.values() for case in own]
    if not store.closed:
        if "paper" in suites and not all((folder / name).exists() for name in _models(folder)):
            with outputs.writing(replace_all=False) as stage:
                paper.train_folds(data, stage)
        _complete(cases, store, arguments)

    tables = "".join(_report(suite, own, store, outputs) for suite, own in suites.items())
    result = {"runs": len(cases), "out": str(folder), "tables": tables, "other_code": store.closed}
    show(arguments, result, tables)
    if store.closed:  # Last, so that nobody takes these tables for this code's.
        print(
            f"{folder}: these tables are from {len(cases)} of its {len(store.runs)} stored runs; "
            + _OTHER_CODE,
            file=sys.stderr,
        )
    return 0


def _complete(cases: list[Case], store: Store, arguments: Namespace) -> None:
    """Run those that the store lacks."""
    from tqdm import tqdm

    from active_localization.evaluation.runner import run_cases

    wanted = [case for case in cases if case.key not in store.runs]
    results = run_cases(wanted, arguments.jobs or -1, arguments.dask)
    for case, metrics in tqdm(
        results, initial=len(cases) - len(wanted), total=len(cases), unit="run", smoothing=0
    ):
        store.add(case, metrics)


def _held(suite: str, data: Data, arguments: Namespace, store: Store) -> list[Case]:
    """The suite at the largest --runs that the store holds in full, since rows are paired.

    Rows that the store passed over are left out: the code that made it did not have them.
    """
    keys = [case.key for case in _cases(suite, data, arguments, 1)]
    if not any(key in store.runs for key in keys):
        return []
    last = next(reversed(store.runs), None)
    passed = keys[: keys.index(last)] if last in keys else keys
    unknown = {key[:2] for key in passed} - {key[:2] for key in store.runs}

    def known(runs: int) -> Iterator[Case]:
        return (one for one in _cases(suite, data, arguments, runs) if one.key[:2] not in unknown)

    def lacks(runs: int) -> bool:
        return any(case.key not in store.runs for case in known(runs))

    runs = bisect_left(range(1, (arguments.runs or _MAX_RUNS) + 1), True, key=lacks)
    return list(known(runs)) if runs else []


def _report(suite: str, cases: list[Case], store: Store, outputs: Outputs) -> str:
    """A suite's tables. Its files are written, unless they are from more runs than these."""
    from active_localization.evaluation.report.cells import Runs
    from active_localization.evaluation.report.plots import draw_all
    from active_localization.evaluation.report.tables import all_tables
    from active_localization.evaluation.store import write_csv

    runs, folder = [store.runs[case.key] for case in cases], outputs.folder
    tables, names = all_tables(Runs(runs)), {case.table for case in cases}
    has_more = sum(run["table"] in names for run in store.runs.values()) > len(runs)
    if has_more and (folder / f"{suite}.md").exists():
        print(
            f"{folder} has other runs of {suite} too, so its files stay as they are",
            file=sys.stderr,
        )
        return tables
    with outputs.writing(replace_all=False) as stage:
        write_csv(runs, stage / f"{suite}.csv")
        (stage / f"{suite}.md").write_text(tables, encoding="utf-8")
        draw_all(Runs(runs), stage)
    return tables


def _cases(suite: str, data: Data, arguments: Namespace, runs: int | None) -> Iterator[Case]:
    from active_localization.evaluation.arrays import cases as arrays
    from active_localization.evaluation.suites import measured, paper, robot, standard, sweeps

    size = {"runs": runs} if runs else {}
    if suite == "paper":
        return paper.cases(data, arguments.out.resolve(), arguments.seed, **size)
    make = {
        "standard": standard.cases,
        "sweeps": sweeps.cases,
        "measured": measured.cases,
        "robot": robot.cases,
        "arrays": arrays.cases,
    }[suite]
    return make(data, arguments.seed, **size)
