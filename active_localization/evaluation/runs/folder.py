"""An evaluation in a folder: makes the runs that it lacks, and then the tables."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from active_localization.evaluation.case import T60S_S, Case, Data, Metrics
from active_localization.evaluation.report.cells import Runs
from active_localization.evaluation.report.plots import PLOTS, draw_all
from active_localization.evaluation.report.tables import all_tables
from active_localization.evaluation.runs import cluster
from active_localization.evaluation.runs.fingerprint import file_fingerprint
from active_localization.evaluation.runs.runner import run_cases
from active_localization.evaluation.runs.store import (
    OTHER_CODE,
    ROW,
    SET,
    Record,
    Store,
    holds_runs,
    is_table_of_runs,
    write_csv,
)
from active_localization.evaluation.suites import paper
from active_localization.evaluation.suites.catalogue import SUITES
from active_localization.evaluation.suites.variations import Variations
from audition_core.errors import InputError
from audition_core.files.outputs import Outputs


@dataclass(frozen=True)
class Tables:
    """Markdown, and how many runs it is from."""

    text: str
    runs: int


def evaluate(
    folder: Path,
    suites: Mapping[str, Sequence[Case]],
    data: Data,
    variations: Variations,
    *,
    overwrite: bool,
    jobs: int,
    dask_address: str | None,
) -> Tables:
    """Run those of the suites' cases that the folder does not hold yet."""
    if dask_address is not None:  # Before any earlier run is discarded.
        changes = [variations.settings, *variations.rows.values()]
        cluster.require(dask_address, [{"values": each, "data": data.used} for each in changes])
    conditions = variations.conditions() | {
        f"--data {name}": file_fingerprint(path) for name, path in data.used.items()
    }
    with Outputs(folder, "evaluate", _earlier_evaluation) as outputs:
        resume = holds_runs(folder) and not overwrite
        outputs.claim(_files(suites, folder), overwrite or resume)
        if not resume:
            with outputs.writing():  # The earlier tables go before the runs that they are from.
                pass
        store = Store(folder, overwrite, conditions)
        if "paper" in suites and not all((folder / name).exists() for name in _models(folder)):
            with outputs.writing(replace_all=False) as stage:
                paper.train_folds(data, stage)
        cases = [case for own in suites.values() for case in own]
        wanted = [case for case in cases if case.key not in store.runs]
        results, done = run_cases(wanted, jobs, dask_address), len(cases) - len(wanted)
        for case, metrics in tqdm(results, initial=done, total=len(cases), unit="run", smoothing=0):
            store.add(case, metrics)
        runs = {name: _with_earlier_rows(name, own, store) for name, own in suites.items()}
        return _report(runs, store, outputs)


def read_only(folder: Path, record: Record, names: Iterable[str], first_seed: int) -> Tables:
    """The tables of the runs that other code left in the folder."""
    stored = [run for run in record.runs.values() if run["seed"] >= first_seed]
    runs = {name: own for name in names if (own := SUITES[name].finished(stored))}
    if not runs:
        raise InputError(f"{folder}: has no full table of this --suite and --seed; {OTHER_CODE}")
    with Outputs(folder, "evaluate", _earlier_evaluation) as outputs:
        outputs.claim(_files(runs, folder), overwrite=True)
        return _report(runs, record, outputs)


def _with_earlier_rows(name: str, cases: Sequence[Case], store: Store) -> list[Metrics]:
    """The cases' runs, and any extra row that an earlier command ran in all the same scenes."""
    runs, suite = {case.key: store.runs[case.key] for case in cases}, SUITES[name]
    if suite.like:
        seeds = {case.seed for case in cases}
        runs |= {key: run for key, run in store.runs.items() if run["seed"] in seeds}
    return suite.finished(runs.values())


def _report(suites: Mapping[str, list[Metrics]], record: Record, outputs: Outputs) -> Tables:
    """A suite's files are written, unless they are from more runs than these."""
    folder, texts = outputs.folder, []
    for suite, runs in suites.items():
        rows = {(run["table"], run["row"]) for run in runs}
        texts.append(_changes(record.conditions, {row for _, row in rows}) + all_tables(Runs(runs)))
        has_more = sum(key[:2] in rows for key in record.runs) > len(runs)
        if has_more and (folder / f"{suite}.md").exists():
            print(
                f"{folder} has other runs of {suite} too, so its files stay as they are",
                file=sys.stderr,
            )
            continue
        with outputs.writing(replace_all=False) as stage:
            write_csv(runs, stage / f"{suite}.csv")
            (stage / f"{suite}.md").write_text(texts[-1], encoding="utf-8")
            draw_all(Runs(runs), stage)
    return Tables("".join(texts), sum(map(len, suites.values())))


def _changes(conditions: Mapping[str, str], rows: set[str]) -> str:
    """So that nobody takes the tables for those of the usual settings."""
    flags = {SET: "Every row, unless it has a value of its own"}
    flags |= {ROW + row: row for row in sorted(rows)}
    lines = [
        f"- {who}: `{conditions[flag]}`\n" for flag, who in flags.items() if conditions.get(flag)
    ]
    return "".join(lines) + "\n" * bool(lines)


def _files(suites: Iterable[str], folder: Path) -> list[str]:
    names = []
    for suite in suites:
        names += [f"{suite}.csv", f"{suite}.md", *[f"{suite}.png"] * (suite in PLOTS)]
        names += _models(folder) if suite == "paper" else []
    return names


def _models(folder: Path) -> list[str]:
    return [paper.fold_model(folder, t60_s).name for t60_s in T60S_S]


def _earlier_evaluation(folder: Path) -> list[str]:
    if not holds_runs(folder):
        return []
    finished = (suite for suite in SUITES if is_table_of_runs(folder / f"{suite}.csv"))
    return [*_models(folder), *_files(finished, folder)]
