"""Runs cases in parallel, on this machine or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from functools import partial

from threadpoolctl import threadpool_limits

from active_localization.evaluation.case import Case, Metrics
from active_localization.evaluation.runs import cluster
from audition_core.runtime.workers import in_order


def run_cases(
    cases: Sequence[Case], jobs: int, dask_address: str | None = None
) -> Iterator[tuple[Case, Metrics]]:
    """Each case with its metrics, in order. The results do not depend on where they are run.

    `jobs` counts the processes here. Given a scheduler, its workers run every case instead.
    """
    tasks = [partial(_run, case) for case in cases]
    if dask_address is None:
        results = in_order(tasks, jobs)
    else:
        results = cluster.results(dask_address, tasks, [case.arguments for case in cases])
    return zip(cases, results, strict=True)


def _run(case: Case) -> Metrics:
    with threadpool_limits(1):
        return case.trial(**case.arguments)
