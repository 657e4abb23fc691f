"""Runs cases in parallel."""

from collections.abc import Iterator, Sequence

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from active_localization.evaluation.case import Case, Metrics


def run_cases(cases: Sequence[Case], jobs: int) -> Iterator[tuple[Case, Metrics]]:
    """Each case with its metrics, in order. The results do not depend on `jobs`."""
    results = Parallel(jobs, return_as="generator", batch_size=1)(
        delayed(_run)(case) for case in cases
    )
    return zip(cases, results, strict=True)


def _run(case: Case) -> Metrics:
    with threadpool_limits(1):
        return case.trial(**case.arguments)
