"""Runs tasks on a Dask cluster, once its workers are known to be fit for the job."""

import asyncio
import concurrent.futures
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from active_localization.evaluation.case import Data, Metrics, Values
from active_localization.evaluation.runs.fingerprint import (
    PLUGINS,
    fingerprint,
    plugin_fingerprints,
)
from audition_core.errors import InputError
from audition_core.runtime.workers import Pool

CONNECT_S = 10.0
STALL_S = 900.0  # With all its workers gone, a scheduler would wait for ever.


def require(address: str, arguments: Sequence[Values]) -> None:
    """Raise InputError unless the cluster has this code, and what `arguments` name."""
    with _connect(address) as client:
        _check_workers(client, address, arguments)


def results(
    address: str, tasks: Sequence[Callable[[], Metrics]], arguments: Sequence[Values]
) -> Iterator[Metrics]:
    """What each task gives, in order. `arguments` are those that the tasks' trials are given."""
    with pool(address, arguments) as workers:
        for future in [workers.submit(task, priority=-n) for n, task in enumerate(tasks)]:
            yield future.result(workers.timeout_s)


@contextmanager
def pool(address: str, arguments: Sequence[Values]) -> Iterator[Pool]:
    """The cluster's workers, which have this code and the paths in `arguments`."""
    from distributed import KilledWorker

    with _connect(address) as client:
        _check_workers(client, address, arguments)
        try:
            yield Pool(partial(client.submit, pure=False), sum(client.nthreads().values()), STALL_S)
        except (concurrent.futures.CancelledError, asyncio.CancelledError) as error:
            raise InputError(f"{address}: lost the scheduler; run again to resume") from error
        except (TimeoutError, asyncio.TimeoutError, KilledWorker) as error:
            raise InputError(
                f"{address}: no result for a run, which killed its workers or took {STALL_S:g} s; "
                "see the workers' logs, and run again to resume"
            ) from error


def _connect(address: str) -> Any:
    import distributed

    try:
        distributed.comm.get_address_host_port(address)
    except ValueError as error:
        raise InputError(f"--dask {address!r}: not an address like tcp://host:8786") from error
    try:
        return distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except TypeError as error:  # TLS without certificates.
        raise InputError(f"{address}: {error}") from error
    except OSError as error:
        raise InputError(f"{address}: no Dask scheduler answered in {CONNECT_S:g} s") from error


def _check_workers(client: Any, address: str, arguments: Sequence[Values]) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_S)
    except (TimeoutError, asyncio.TimeoutError) as error:
        raise InputError(f"{address}: the scheduler has no workers") from error
    settings = (each.get("values", {}) for each in arguments)
    pairs = {(name, values[name]) for values in settings for name in PLUGINS if name in values}
    methods, paths = [dict([pair]) for pair in sorted(pairs)], sorted(set(_paths(arguments)))
    code, plugins = fingerprint(), list(map(plugin_fingerprints, methods))
    for worker, answer in client.run(_inspect, methods, paths, on_error="return").items():
        if isinstance(answer, Exception):
            raise InputError(f"the worker {worker} cannot run active_localization: {answer}")
        its_code, its_plugins, missing = answer
        if its_code != code:
            raise InputError(
                f"the worker {worker} has another version of active_localization or of Python"
            )
        for method, ours, its in zip(methods, plugins, its_plugins, strict=True):
            if its != ours:
                (name,) = method.values()
                raise InputError(f"the worker {worker} lacks {name}, or has another version of it")
        if missing:
            raise InputError(
                f"the worker {worker} has no {missing[0]}; every worker needs the data, and for "
                "the paper's suite the --out folder, at the same path as here"
            )


def _inspect(methods: list[Values], paths: list[str]) -> tuple[str, list[Values], list[str]]:
    """On a worker: the fingerprints of its code and its plug-ins, and the paths that it lacks."""
    missing = [path for path in paths if not Path(path).exists()]
    return fingerprint(), list(map(plugin_fingerprints, methods)), missing


def _paths(value: object) -> Iterator[str]:
    """The files and folders that are named anywhere in `value`."""
    if isinstance(value, Data):
        yield str(value.root)
    elif isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        yield str(value)
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(each)
