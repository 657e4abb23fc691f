"""`soak`: a long run of the ROS graph with lost messages and restarted nodes."""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from active_localization.commands.console import add_settings, settings_from, show
from audition_core.errors import InputError

SUMMARY = "run the ROS graph for long, with lost messages and restarted nodes"
_DURATION_S = (60, 86_400)  # Any less leaves no time to recover.


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `soak`."""
    add = command.add_argument
    add(
        "--duration", type=float, default=3600.0, metavar="S", help="simulated time (default: 3600)"
    )
    add("--seed", type=int, metavar="N", help="chooses all that is random (default: 0)")
    add_settings(command)


def run(arguments: Namespace) -> int:
    """Exit 1 if a bound is broken."""
    from tqdm import tqdm

    from active_localization.benchmarks.soak.runner import Soak
    from active_localization.graph.description import claim_sim_namespace

    if not _DURATION_S[0] <= arguments.duration <= _DURATION_S[1]:
        raise InputError("--duration must be {} to {} s".format(*_DURATION_S))
    values = settings_from(arguments)
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    soak = Soak(arguments.duration, values, claim_sim_namespace())
    interval_s = 0.2 if sys.stderr.isatty() else 30
    with tqdm(total=int(arguments.duration), unit="s", mininterval=interval_s) as bar:
        finished = soak.run(lambda time_s: bar.update(int(time_s) - bar.n))
    result = soak.record.result()
    show(arguments, result, _in_words(result))
    return int(bool(result["broken"])) if finished else 130


def _in_words(result: dict[str, Any]) -> str:
    from active_localization.evaluation.trial import NEAR_M

    def figure(value: float | None) -> str:
        return "never" if value is None else f"{value:g}"

    messages = ", ".join(f"{count} {fate}" for fate, count in result["messages"].items())
    memory = ", ".join("{mb:.0f} at {time_s} s".format(**sample) for sample in result["memory"])
    recoveries = ", ".join(f"{f['target']} {figure(f['recovery_s'])}" for f in result["faults"])
    lines = [
        "Simulated {duration_s:g} s and drove {driven_m:g} m.".format(**result),
        f"Messages: {messages}.",
        f"Orders: {', '.join(f'{count} {end}' for end, count in result['outcomes'].items())}.",
        f"Share of the talkers listed within {NEAR_M} m: {figure(result['listed_share'])}.",
        f"Memory (MB): {memory}.",
        f"Within {NEAR_M} m again after losing each (s): {recoveries}.",
        *(
            f"{name:18} {figure(result[name]):>8}  at most {bound:g}"
            for name, bound in result["bounds"].items()
        ),
        f"Broken: {', '.join(result['broken'])}." if result["broken"] else "Every bound holds.",
    ]
    return "\n".join(lines)
