"""The simulator, front end, localizer and planner together, against simulated time."""

import statistics
from collections import deque
from collections.abc import Mapping
from functools import partial

import numpy as np

from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import timed
from active_localization.configuration.presets import PRESETS
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.trial import NEAR_M

_HOME = {"floor_plan": "flat", "source_place": "other_room", "directivity": "talker"}
# Each line's name, its settings, its target, and the limit of its median final error. The paper's
# method is often a metre off; a deaf robot is three.
_LINES: dict[str, tuple[str, Mapping[str, object], float | None, float]] = {
    "default": ("default preset", PRESETS["default"], None, NEAR_M),
    "paper": ("paper preset", PRESETS["paper"], None, 2.0),
    "home": ("in a home", _HOME, 8.0, 1.0),
}


def measure(duration_s: float = 60.0, runs: int = 5) -> list[Line]:
    """Each room's set-up is included."""
    lines = []
    for key, (name, values, at_least, limit_m) in _LINES.items():
        length_s = duration_s * (2 if values is _HOME else 1)  # As in the suites.
        results = [timed(partial(_error_m, values, seed, length_s)) for seed in range(runs)]
        speeds = [length_s / cpu_s for cpu_s, _ in results]
        lines.append(
            Line(
                f"closed_loop_{key}",
                f"Closed loop, {name}, against real time",
                statistics.median(speeds),
                "×",
                f"{runs} runs of {length_s:g} s, slowest {figure(min(speeds), '×')}",
                [Check("position", statistics.median(error for _, error in results), limit_m, "m")],
                at_least=at_least,
            )
        )
    return lines


def _error_m(values: Mapping[str, object], seed: int, duration_s: float) -> float:
    (last,) = deque(ClosedLoop({**values, "seed": seed}).run(duration_s), maxlen=1)
    if not (last.report and last.report.belief):
        return np.inf
    return float(np.linalg.norm(last.report.belief.position_m - last.talkers_m[0]))
