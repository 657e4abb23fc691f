"""Runs tasks in other processes, which end when this one does, however that happens."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

_AHEAD = 4  # Tasks for each worker. With more, their results would pile up in memory.
_IDLE_S = 60
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Pool:
    """`size` workers elsewhere. `submit` gives a future, which may take `timeout_s`."""

    submit: Callable[..., Any]
    size: int
    timeout_s: float | None = None


Workers = int | Pool
"""So many processes of this machine, or a cluster's."""


def in_order(tasks: Iterable[Callable[[], _Result]], workers: Workers) -> Iterator[_Result]:
    """What each gives. One worker is this process."""
    if isinstance(workers, Pool):
        yield from _submitted(tasks, workers)
    elif workers == 1:
        yield from map(_run, tasks)
    else:
        processes = _processes(workers, Path.cwd())
        try:
            yield from _submitted(tasks, Pool(processes.submit, workers))
        except BaseException:
            _processes.cache_clear()
            processes.shutdown(kill_workers=True)
            raise


def _submitted(tasks: Iterable[Callable[[], _Result]], pool: Pool) -> Iterator[_Result]:
    futures: deque[Any] = deque()
    for task in tasks:
        futures.append(pool.submit(_run, task))
        if len(futures) > _AHEAD * pool.size:
            yield futures.popleft().result(pool.timeout_s)
    while futures:
        yield futures.popleft().result(pool.timeout_s)


def _run(task: Callable[[], _Result]) -> _Result:
    with _threads().limit(limits=1):
        return task()


@lru_cache(maxsize=1)
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


@lru_cache(maxsize=1)
def _processes(count: int, _folder: Path) -> Any:
    """Kept for the next tasks, if their relative paths mean the same."""
    return ProcessPoolExecutor(count, timeout=_IDLE_S, initializer=_follow, initargs=(os.getpid(),))


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # Elsewhere an orphan keeps its parent's number, and ends when idle.
        threading.Thread(target=watch, daemon=True).start()
