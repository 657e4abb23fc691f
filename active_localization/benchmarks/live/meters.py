"""What some processes and their children take of the machine."""

import time
from collections import defaultdict
from collections.abc import Sequence

import psutil


class Usage:
    """Counts from when it is made."""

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
