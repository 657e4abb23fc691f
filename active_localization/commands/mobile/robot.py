"""`robot`: the graph on a real base."""

from argparse import ArgumentParser, Namespace

from active_localization.commands.console import add_base, add_estimation, settings_from

SUMMARY = "run the ROS graph on a real base"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `robot`."""
    add_base(command, required=True)
    command.add_argument(
        "--listen-only", action="store_true", default=None, help="never command the base"
    )
    add_estimation(command)


def run(arguments: Namespace) -> int:
    """Run until a signal arrives."""
    from active_localization.graph.description import robot_graph
    from active_localization.graph.on_robot import run_on_robot

    run_on_robot(robot_graph(settings_from(arguments), arguments.namespace))
    return 0
