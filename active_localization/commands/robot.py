"""`robot`: the graph on a real base. The guard gets a process of its own."""

import subprocess
from argparse import Namespace
from collections.abc import Sequence

from active_localization.commands.console import complain, settings_from
from active_localization.graph import GUARD, robot_graph
from active_localization.one_process import run_graph
from audition_core.ros.node import SettingsNode


def run(arguments: Namespace) -> int:
    """Run until a signal arrives or the guard ends."""
    graph = robot_graph(settings_from(arguments), arguments.namespace)
    guards = [subprocess.Popen(spec.command()) for spec in graph if spec.kind is GUARD]

    def watch(nodes: Sequence[SettingsNode]) -> None:
        nodes[0].done = any(guard.poll() is not None for guard in guards)

    try:
        run_graph([spec for spec in graph if spec.kind is not GUARD], watch, "info")
    finally:
        for guard in guards:
            guard.terminate()
            guard.wait()
    # A signal to the whole terminal reaches the guard too, which then ends cleanly.
    if any(guard.returncode not in (0, -15) for guard in guards):
        complain("the guard died, so the base was stopped")
        return 1
    return 0
