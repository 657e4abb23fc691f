"""Makes a node from its process's ROS arguments, checked as the command line's settings are."""

from collections.abc import Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from active_localization.configuration.loading import DECLARATIONS, configure_flat
from active_localization.configuration.nodes import CAPTURE, EXECUTABLES, GUARD, PLANNER, NodeKind
from active_localization.graph.description import IGNORE_UNKNOWN, base_remappings, remap_rules
from active_localization.graph.one_process import feeding
from audition_core.errors import InputError
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_nodes
from audition_core.settings import require_known

_OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


def run_executable(name: str, arguments: Sequence[str]) -> None:
    """Run until a node is done or a signal arrives."""
    require_known(name, EXECUTABLES, "executable")
    makers = [partial(_make, kind, IGNORE_UNKNOWN in arguments) for kind in EXECUTABLES[name]]
    run_nodes(feeding(*makers) if len(makers) > 1 else makers, arguments)


def _make(kind: NodeKind, ignore_unknown: bool, **options: Any) -> SettingsNode:
    # Only a node of the same name can tell which of the parameters and remappings are meant for it.
    reader = Node(
        kind.name,
        automatically_declare_parameters_from_overrides=True,
        start_parameter_services=False,
        enable_rosout=False,
    )
    try:
        values = configure_flat(
            {
                name: parameter.value
                for name, parameter in reader.get_parameters_by_prefix("").items()
                if name.partition(".")[0] not in _OF_ROS
                and (name in DECLARATIONS or not ignore_unknown)
            }
        )
        if kind is CAPTURE and "hear" not in options:  # Alone, the topic is all that it is for.
            values.setdefault("publish_audio", True)
        remappings = [
            (old, new)
            for old, new in base_remappings(values)
            if reader.resolve_topic_name(old) == reader.resolve_topic_name(old, only_expand=True)
        ]
    finally:
        # First, or ROS's graph would list the node's topics under this namesake, and lose them.
        reader.destroy_node()
    if values.get("listen_only") and kind in (PLANNER, GUARD):
        raise InputError(f"listen_only is set, and {kind.name} would command the base")
    return resolve_name(kind.target)(
        cli_args=remap_rules(remappings),
        parameter_overrides=[Parameter(name, value=value) for name, value in values.items()],
        **options,
    )
