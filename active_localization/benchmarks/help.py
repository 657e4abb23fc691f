"""`active-localization --help`, from the start of its process to the end."""

import statistics
import subprocess
import sys
import time

from active_localization.benchmarks.table import Check, Line, figure


def measure(rounds: int = 5) -> list[Line]:
    """By the clock, since waiting for files is part of what a user waits for."""
    times_s, failures = [], 0
    for _ in range(rounds):
        start_s = time.perf_counter()
        answer = subprocess.run(
            [sys.executable, "-m", "active_localization", "--help"], capture_output=True
        )
        times_s.append(time.perf_counter() - start_s)
        failures += answer.returncode != 0 or not answer.stdout.startswith(b"usage:")
    return [
        Line(
            "help",
            "`--help`",
            statistics.median(times_s),
            "s",
            f"{rounds} runs, slowest {figure(max(times_s), 's')}",
            [Check("runs with no usage", failures, 0)],
            at_most=0.5,
        )
    ]
