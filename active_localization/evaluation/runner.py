"""Runs cases in parallel, on this machine or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from active_localization.evaluation import cluster
from active_localization.evaluation.case import Case, Metrics


def run_cases(
    cases: Sequence[Case], jobs: int, dask_address: str | None = None
) -> Iterator[tuple[Case, Metrics]]:
    """Each case with its metrics, in order. The results do not depend on where they are run.

    `jobs` counts the processes here. Given a scheduler, its workers run every case instead.
    """
    if dask_address is None:
        yield from _results(cases, n_jobs=jobs)
    else:
        with cluster.joblib_options(dask_address, [case.arguments for case in cases]) as options:
            yield from _results(cases, **options)


def _results(cases: Sequence[Case], **options: Any) -> Iterator[tuple[Case, Metrics]]:
    parallel = Parallel(return_as="generator", batch_size=1, **options)
    return zip(cases, parallel(delayed(_run)(case) for case in cases), strict=True)


def _run(case: Case) -> Metrics:
    with threadpool_limits(1):
        return case.trial(**case.arguments)
