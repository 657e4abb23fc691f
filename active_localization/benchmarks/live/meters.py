"""What the live nodes take of the machine, and how late their belief comes."""

import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import psutil

from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S


class Usage:
    """Of some processes and their children, from when it is made."""

    def __init__(self, pids: Sequence[int]) -> None:
        parents = [psutil.Process(pid) for pid in pids]
        self._processes = parents + [child for each in parents for child in each.children(True)]
        self._start_s, self._start_cpu_s = time.monotonic(), self._cpu_s()

    def __len__(self) -> int:
        return len(self._processes)

    def core_share(self) -> float:
        """The CPU time of all their threads, over the time that has passed."""
        return (self._cpu_s() - self._start_cpu_s) / (time.monotonic() - self._start_s)

    def memory_mb(self) -> float:
        """Their PSS, as if nothing else on the machine had loaded the same libraries.

        Plain PSS would hand a share of NumPy and ROS to the benchmark's own process.
        """
        files = defaultdict(list)
        for process in self._processes:
            for mapped in process.memory_maps():
                files[mapped.path].append((mapped.pss, mapped.rss))
        return 1e-6 * sum(
            max(sum(pss for pss, _ in sizes), *(rss for _, rss in sizes))
            for sizes in files.values()
        )

    def _cpu_s(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes)


def belief_delays_s(ends_s: Array, stamps_s: Array, arrivals_s: Array) -> Array:
    """From each block's end to that belief's arrival, for the blocks that have one.

    A block's last frame is not asked for: the filters need 16 ms of the next block for it.
    """
    answers = np.searchsorted(stamps_s, ends_s - 1.5 * FRAME_S)
    answered = answers < len(stamps_s)
    return arrivals_s[answers[answered]] - ends_s[answered]
