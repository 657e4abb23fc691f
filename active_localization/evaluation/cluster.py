"""A Dask cluster as joblib's backend, once its workers are known to be fit for the job."""

import asyncio
import concurrent.futures
import multiprocessing
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from joblib import parallel_config

from active_localization.evaluation.case import Data
from active_localization.evaluation.fingerprint import fingerprint
from audition_core.errors import InputError

CONNECT_S = 10.0
STALL_S = 900.0  # joblib is never told of a run that kills its workers, and would wait for ever.


def require(address: str, arguments: object) -> None:
    """Raise InputError unless the cluster has this code, and every path in `arguments`."""
    with joblib_options(address, arguments):
        pass


@contextmanager
def joblib_options(address: str, arguments: object) -> Iterator[dict[str, Any]]:
    """The keywords that send a `Parallel` to the cluster, for tasks with these `arguments`."""
    with _connect(address) as client:
        _check_workers(client, address, sorted(set(_paths(arguments))))
        try:
            yield {"backend": _backend(client), "timeout": STALL_S}
        except (concurrent.futures.CancelledError, asyncio.CancelledError) as error:
            raise InputError(f"{address}: lost the scheduler; run again to resume") from error
        except (TimeoutError, multiprocessing.TimeoutError) as error:
            raise InputError(
                f"{address}: no result for {STALL_S:g} s; see the workers' logs, "
                "and run again to resume"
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


def _check_workers(client: Any, address: str, paths: list[str]) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_S)
    except (TimeoutError, asyncio.TimeoutError) as error:
        raise InputError(f"{address}: the scheduler has no workers") from error
    code = fingerprint()
    for worker, answer in client.run(_inspect, paths, on_error="return").items():
        if isinstance(answer, Exception):
            raise InputError(f"the worker {worker} cannot run active_localization: {answer}")
        its_code, missing = answer
        if its_code != code:
            raise InputError(
                f"the worker {worker} has another version of active_localization or of Python"
            )
        if missing:
            raise InputError(
                f"the worker {worker} has no {missing[0]}; every worker needs the data, and for "
                "the paper's suite the --out folder, at the same path as here"
            )


def _inspect(paths: list[str]) -> tuple[str, list[str]]:
    """On a worker: its code's fingerprint, and the paths that it lacks."""
    return fingerprint(), [path for path in paths if not Path(path).exists()]


def _paths(value: object) -> Iterator[str]:
    """The files and folders that are named anywhere in `value`."""
    if isinstance(value, Data):
        yield str(value.root)
    elif isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        yield str(value)
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _paths(each)


def _backend(client: Any) -> Any:
    with parallel_config("dask", client=client) as config:
        backend = config["backend"]
    # Told of only one thread, joblib would run everything in this process.
    threads = max(2, sum(client.nthreads().values()))
    backend.effective_n_jobs = lambda n_jobs: threads
    return backend
