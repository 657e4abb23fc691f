"""Turns a graph into launch actions: its processes, and what happens when one of them ends."""

import atexit
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import Action, LaunchContext
from launch.actions import EmitEvent, ExecuteProcess, RegisterEventHandler
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited, ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from active_localization.graph.description import IGNORE_UNKNOWN, PACKAGE, NodeSpec
from audition_core.drive import DriveSettings
from sim_bridge.gazebo.world import gazebo_command, gazebo_environment, write_world
from sim_bridge.settings import SceneSettings
from sim_bridge.world.layout import Layout


def supervised(
    vital: Sequence[ExecuteProcess], others: Sequence[ExecuteProcess] = (), *, alone: bool
) -> list[Action]:
    """These processes, and no others, end when one that is `vital` does.

    A launch that holds nothing else then fails if that one did, or if the last of `others` does.
    """
    processes = [*others, *vital]
    running = set(processes)
    cause: ProcessExited | None = None

    def on_exit(event: ProcessExited, context: LaunchContext) -> list[Action]:
        nonlocal cause
        running.remove(event.action)
        actions = []
        if not (cause or context.is_shutdown) and (event.action in vital or not running):
            cause = event
            actions.append(EmitEvent(event=ShutdownProcess(process_matcher=running.__contains__)))
        if cause and cause.returncode and not running:
            problem = f"stopped, because {cause.process_name} failed with code {cause.returncode}"
            if alone:  # Launch has no other way to a non-zero exit code.
                raise RuntimeError(f"{PACKAGE} has {problem}")
            get_logger(PACKAGE).error(f"its nodes have {problem}; the rest of the launch goes on")
        return actions

    handler = OnProcessExit(target_action=processes.__contains__, on_exit=on_exit)
    return [RegisterEventHandler(handler), *processes]


def node_action(spec: NodeSpec) -> Node:
    """The process of a node."""
    executable, parameters = spec.executable()
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=spec.namespace,
        remappings=spec.remappings,
        parameters=[
            {
                name: ParameterValue(value, value_type=type(value))
                for name, value in parameters.items()
            }
        ],
        arguments=[IGNORE_UNKNOWN],  # Ours are checked, and an including file may set its own.
        output="screen",
        sigterm_timeout="30",  # The reporter draws its pictures on the way out.
    )


def has_rviz() -> bool:
    """Whether RViz is installed. If not, it says that the view in the browser takes its place."""
    if not (there := "rviz2" in get_packages_with_prefixes()):
        get_logger(PACKAGE).info("RViz is not installed, so the view in the browser is started")
    return there


def rviz_action(
    namespace: str,
    remappings: list[tuple[str, str]],
    frame: str,
    *,
    simulated: bool,
    view: str = "view",
) -> Node:
    """RViz on a shipped configuration."""
    configuration = Path(get_package_share_directory(PACKAGE)) / "config" / f"{view}.rviz"
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        remappings=remappings,
        parameters=[{"use_sim_time": simulated}],
        arguments=["-d", str(configuration), "-f", frame],
    )


def gazebo_actions(
    values: Mapping[str, Any], namespace: str, *, window: bool
) -> list[ExecuteProcess]:
    """Gazebo on the scene's world, and ros_gz_bridge."""
    folder = Path(get_package_share_directory(PACKAGE)) / "config" / "gazebo"
    world = Path(tempfile.mkdtemp(prefix=PACKAGE)) / "room.sdf"
    atexit.register(shutil.rmtree, world.parent)
    drive, environment = DriveSettings.pick(values), gazebo_environment()
    write_world(folder / "room.sdf", Layout(SceneSettings.pick(values)), drive, world)
    return [
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            namespace=namespace,
            parameters=[{"config_file": str(folder / "bridge.yaml")}],
            additional_env=environment,
        ),
        ExecuteProcess(
            cmd=gazebo_command(world, window=window),
            additional_env=environment,
            output="screen",
        ),
    ]
