"""`view`: a running graph, in a browser."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from active_localization.commands.console import add_settings, settings_from, show

if TYPE_CHECKING:
    from audition_core.ros.node import SettingsNode

SUMMARY = "show a running robot, simulation or site in a browser"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `view`."""
    add = command.add_argument
    add("--namespace", help="the graph's (default: that of the one which runs)")
    add(
        "--host",
        dest="view_host",
        metavar="ADDRESS",
        help="listen here; read-only on any but the default (default: 127.0.0.1)",
    )
    add("--port", dest="view_port", type=int, metavar="N", help="(default: 8080, if that is free)")
    add(
        "--no-browser",
        dest="open_browser",
        action="store_false",
        default=None,
        help="only print the address",
    )
    add_settings(command, head=False)


def run(arguments: Namespace) -> int:
    """Print the address, and serve until a signal arrives."""
    from active_localization.configuration.nodes import VIEWER
    from active_localization.graph.description import NodeSpec, require_name
    from active_localization.graph.one_process import run_graph
    from active_localization.viewer.attach import Finder
    from active_localization.viewer.node import ViewerNode
    from audition_core.ros.process import run_nodes

    values = settings_from(arguments)
    if (arguments.namespace or "").strip("/"):
        require_name(arguments.namespace, "namespace")
    finder = cast(Finder, run_nodes([lambda: Finder(arguments.namespace)])[0])
    if not finder.done:
        return 130
    namespace, remappings = finder.place()
    told = False

    def watch(nodes: Sequence[SettingsNode]) -> None:
        nonlocal told
        if not told:
            viewer, told = cast(ViewerNode, nodes[0]), True
            show(arguments, {"url": viewer.url, "namespace": f"/{namespace}"}, viewer.announcement)

    run_graph([NodeSpec.of(VIEWER, namespace, values, remappings)], watch, "warn")
    return 0
