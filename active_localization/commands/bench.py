"""`bench`: how fast this machine runs the closed loop."""

import statistics
import time
from argparse import Namespace

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from active_localization.closed_loop import ClosedLoop
from active_localization.commands.console import show
from active_localization.evaluation.cells import markdown
from active_localization.presets import PRESETS

_DURATION_S = 60.0
_SEEDS = range(5)


def run(arguments: Namespace) -> int:
    """Simulated time over CPU time, on one thread, with each room's set-up included."""
    speeds: dict[str, list[float]] = {"default": [], "paper": []}
    with threadpool_limits(1):
        for preset, seed in tqdm([(name, seed) for name in speeds for seed in _SEEDS], unit="run"):
            start_s = time.process_time()
            for _ in ClosedLoop(PRESETS[preset] | {"seed": seed}).run(_DURATION_S):
                pass
            speeds[preset].append(_DURATION_S / (time.process_time() - start_s))
    medians = {name: round(statistics.median(runs), 1) for name, runs in speeds.items()}
    rows = ([name, f"{medians[name]}", f"{min(runs):.1f}"] for name, runs in speeds.items())
    table = markdown("Closed loop, times real time", ["Preset", "Median", "Slowest"], rows)
    show(arguments, {"closed_loop_times_real_time": medians}, table)
    return 0
