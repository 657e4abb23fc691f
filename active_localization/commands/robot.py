"""`robot`: the graph on a real base."""

from argparse import Namespace

from active_localization.commands.console import settings_from
from active_localization.graph.description import robot_graph
from active_localization.graph.on_robot import run_on_robot


def run(arguments: Namespace) -> int:
    """Run until a signal arrives."""
    run_on_robot(robot_graph(settings_from(arguments), arguments.namespace))
    return 0
