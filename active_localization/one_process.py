"""Runs a graph's nodes in this process, on one single-threaded executor."""

from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name

from rclpy.parameter import Parameter

from active_localization.graph import NodeSpec
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_nodes


def make_node(spec: NodeSpec) -> SettingsNode:
    """The node in its place, with its parameters."""
    return resolve_name(spec.kind.target)(
        cli_args=spec.remap_arguments(),
        parameter_overrides=[
            Parameter(name, value=value) for name, value in spec.parameters.items()
        ],
    )


def run_graph(
    graph: Sequence[NodeSpec], watch: Callable[[Sequence[SettingsNode]], None], log_level: str
) -> Sequence[SettingsNode]:
    """Run until a node is done or a signal arrives, and return the closed nodes."""
    makers = [partial(make_node, spec) for spec in graph]
    return run_nodes(makers, ["--ros-args", "--log-level", log_level], watch)
