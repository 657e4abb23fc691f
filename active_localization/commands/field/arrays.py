"""`arrays`: the ROS graph of a site with fixed arrays, in one process."""

from __future__ import annotations

import os
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from active_localization.commands.console import add_preset, add_settings, settings_from, show
from audition_core.errors import InputError

if TYPE_CHECKING:
    from audition_core.ros.node import SettingsNode

SUMMARY = "run the ROS graph of a site with fixed arrays"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `arrays`."""
    add = command.add_argument
    add("site", nargs="?", metavar="SITE.yaml", help="the arrays (default: a simulated site)")
    add("--run-here", metavar="NAMES", help="such as a,multi_array (default: all)")
    add("--duration", dest="seconds", type=float, default=0, metavar="S", help="(default: no end)")
    add("--namespace", default="", help="for all topics (default: none, or sim if simulated)")
    add_preset(command)
    add_settings(command, head=False)


def run(arguments: Namespace) -> int:
    """Until a signal arrives or the time is up; then say how many positions there were."""
    from active_localization.configuration.nodes import MULTI_ARRAY
    from active_localization.graph.one_process import run_graph
    from active_localization.graph.site import site_graph
    from array_triangulation.ros.site_node import MultiArrayNode
    from audition_core.position_table import LABELS

    if not arguments.seconds >= 0:
        raise InputError("--duration must not be negative")
    values = settings_from(arguments)
    if not values.get("site"):
        os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    graph = site_graph(values, arguments.namespace)
    began_s: list[float] = []

    def watch(nodes: Sequence[SettingsNode]) -> None:
        began_s[:] = began_s or [time.monotonic()]
        nodes[0].done = 0 < arguments.seconds < time.monotonic() - began_s[0]

    counts: Counter[str] = Counter(dict.fromkeys(LABELS, 0))
    for spec, node in zip(graph, run_graph(graph, watch, "info"), strict=True):
        counts.update(cast(MultiArrayNode, node).counts if spec.kind is MULTI_ARRAY else {})
    show(arguments, counts, ", ".join(f"{count} {label}" for label, count in counts.items()))
    return 0
