"""The processes of `robot`, for a base that replays a drive. Run it with JSON and a namespace."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from active_localization.configuration.loading import configure
from active_localization.configuration.nodes import GUARD
from active_localization.graph.description import NodeSpec, robot_graph
from active_localization.graph.on_robot import run_on_robot

PROFILE = "turtlebot3_waffle"  # The simulated base.
RECORDED_COMMANDS = "recorded/cmd_vel"


def replayed_graph(given: Mapping[str, Any], namespace: str) -> list[NodeSpec]:
    """The guard gets the recorded drive's commands, or it would take the base for stuck."""
    return [
        replace(spec, remappings=[*spec.remappings, ("planner/cmd_vel", RECORDED_COMMANDS)])
        if spec.kind is GUARD
        else spec
        for spec in robot_graph(configure("default", None, given, PROFILE), namespace)
    ]


if __name__ == "__main__":
    run_on_robot(replayed_graph(json.loads(sys.argv[1]), sys.argv[2]))
