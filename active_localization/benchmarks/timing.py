"""CPU time, which other work on the machine disturbs far less than it does the clock."""

import statistics
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The seconds that all threads of this process spend on `work`, and its result."""
    start_s = time.process_time()
    result = work()
    return time.process_time() - start_s, result


def medians_s(rounds: int, *works: Callable[[], object]) -> list[float]:
    """The median time of each work. They take turns, so that a slow spell falls on all alike."""
    times_s = [[timed(work)[0] for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times_s, strict=True)]
