"""One planning step at its hardest: to a goal among boxes, while it listens for the source."""

from functools import partial

import numpy as np

from active_localization.benchmarks.drive import RESTLESS
from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import timed
from active_localization.evaluation.closed_loop import ClosedLoop
from audition_core.typing import Array
from sim_bridge.simulator import TICK_S

_BOXES = 6
_LONGEST_S = 90.0


def measure(runs: int = 6) -> list[Line]:
    """Only the ticks that make a new plan count; the others take next to no time."""
    trips = [_trip(seed) for seed in range(runs)]
    steps_ms = 1e3 * np.concatenate([steps_s for steps_s, _ in trips])
    return [
        Line(
            "planning",
            "One planning step, 99th percentile",
            float(np.percentile(steps_ms, 99)),
            "ms",
            f"{len(steps_ms)} plans, median {figure(float(np.median(steps_ms)), 'ms')}",
            [Check("goals not reached", sum(not arrived for _, arrived in trips), 0)],
            at_most=50,
        )
    ]


def _trip(seed: int) -> tuple[list[float], bool]:
    """Each plan's time on the way to the source's own place, which no box covers, and arrival."""
    loop = ClosedLoop({**RESTLESS, "seed": seed, "obstacles": _BOXES})
    loop.controller.set_goal(loop.simulator.in_odometry_frame(loop.simulator.source_m[:2]))
    twist: Array = np.zeros(2)
    steps_s = []
    while not loop.planner.arrived and loop.simulator.ticks * TICK_S < _LONGEST_S:
        before = loop.planner.plan
        step_s, twist = timed(partial(loop.command, loop.step(twist)))
        if loop.planner.plan and loop.planner.plan is not before:
            steps_s.append(step_s)
    return steps_s, loop.planner.arrived
