"""Runs a graph's nodes in this process, on one single-threaded executor."""

from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from rclpy.parameter import Parameter

from active_localization.graph.description import NodeSpec
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_nodes

Maker = Callable[..., SettingsNode]


def make_node(spec: NodeSpec, **options: Any) -> SettingsNode:
    """The node in its place, with its parameters."""
    return resolve_name(spec.kind.target)(
        cli_args=spec.remap_arguments(),
        parameter_overrides=[
            Parameter(name, value=value) for name, value in spec.parameters.items()
        ],
        **options,
    )


def feeding(make_listener: Maker, make_capture: Maker) -> list[Maker]:
    """Makers of a node that has `hear`, and then of the capture node that calls it."""
    listeners: list[Any] = []

    def listener() -> SettingsNode:
        listeners.append(make_listener())
        return listeners[0]

    return [listener, lambda: make_capture(hear=listeners[0].hear)]


def run_graph(
    graph: Sequence[NodeSpec], watch: Callable[[Sequence[SettingsNode]], None], log_level: str
) -> Sequence[SettingsNode]:
    """Run until a node is done or a signal arrives, and return the closed nodes."""
    makers: list[Maker] = []
    for spec in graph:
        resolve_name(spec.kind.target)  # Loading takes seconds, in which audio would pile up.
        make = partial(make_node, spec)
        makers += feeding(make, partial(make_node, spec.capture)) if spec.capture else [make]
    return run_nodes(makers, ["--ros-args", "--log-level", log_level], watch)
