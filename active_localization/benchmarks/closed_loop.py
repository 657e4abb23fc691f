"""The simulator, front end, localizer and planner together, against simulated time."""

import statistics
from collections import deque
from functools import partial

import numpy as np

from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import timed
from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.trial import NEAR_M

# Of the median final error. The paper's method is often a metre off; a deaf robot is three.
_LIMITS_M = {"default": NEAR_M, "paper": 2.0}


def measure(duration_s: float = 60.0, runs: int = 5) -> list[Line]:
    """Each room's set-up is included."""
    lines = []
    for preset, limit_m in _LIMITS_M.items():
        results = [timed(partial(_error_m, preset, seed, duration_s)) for seed in range(runs)]
        speeds = [duration_s / cpu_s for cpu_s, _ in results]
        lines.append(
            Line(
                f"closed_loop_{preset}",
                f"Closed loop, {preset} preset, against real time",
                statistics.median(speeds),
                "×",
                f"{runs} runs of {duration_s:g} s, slowest {figure(min(speeds), '×')}",
                [Check("position", statistics.median(error for _, error in results), limit_m, "m")],
            )
        )
    return lines


def _error_m(preset: str, seed: int, duration_s: float) -> float:
    (last,) = deque(ClosedLoop(PRESETS[preset] | {"seed": seed}).run(duration_s), maxlen=1)
    if not (last.report and last.report.belief):
        return np.inf
    return float(np.linalg.norm(last.report.belief.position_m - last.talkers_m[0]))
