"""The processes of `robot`, for a base that replays a drive: `python -m` this, with its flags."""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from active_localization.commands import robot
from active_localization.commands.console import settings_from
from active_localization.configuration.nodes import GUARD
from active_localization.graph.description import NodeSpec, robot_graph
from active_localization.graph.on_robot import run_on_robot

RECORDED_COMMANDS = "recorded/cmd_vel"


def replayed_graph(values: Mapping[str, Any], namespace: str) -> list[NodeSpec]:
    """The guard gets the recorded drive's commands, or it would take the base for stuck."""
    return [
        replace(spec, remappings=[*spec.remappings, ("planner/cmd_vel", RECORDED_COMMANDS)])
        if spec.kind is GUARD
        else spec
        for spec in robot_graph(values, namespace)
    ]


if __name__ == "__main__":
    robot.add_arguments(parser := ArgumentParser())
    arguments = parser.parse_args()
    run_on_robot(replayed_graph(settings_from(arguments), arguments.namespace))
