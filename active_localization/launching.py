"""Turns a graph into launch actions: one process a node."""

import atexit
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from active_localization.configuration import DECLARATIONS, configure
from active_localization.graph import ARRAY, PACKAGE, NodeSpec
from active_localization.presets import PRESETS
from audition_core.drive import DriveSettings
from sim_bridge.gazebo.world import gazebo_command, gazebo_environment, write_world
from sim_bridge.layout import Layout
from sim_bridge.settings import SceneSettings


def setting_arguments(names: Sequence[str]) -> list[DeclareLaunchArgument]:
    """`preset`, `config`, and an argument for each named setting, empty until given."""
    arguments = [
        DeclareLaunchArgument(
            "preset",
            default_value="default",
            choices=list(PRESETS),
            description="Whose method to use.",
        ),
        DeclareLaunchArgument("config", default_value="", description="A YAML file of settings."),
    ]
    for name in names:
        declared = DECLARATIONS[name]
        facts = [
            f"{declared.allowed} {declared.unit}".strip(),
            f"{declared.default!r} if not given",
        ]
        description = f"{declared.help} ({'; '.join(filter(None, facts))})"
        arguments.append(DeclareLaunchArgument(name, default_value="", description=description))
    return arguments


def launch_values(given: Mapping[str, str]) -> dict[str, Any]:
    """The settings from a launch's arguments. Any setting may be one, declared or not."""
    file = Path(given["config"]).expanduser() if given["config"] else None
    return configure(
        given["preset"],
        file,
        {name: given[name] for name in DECLARATIONS if given.get(name)},
        given.get("profile"),
    )


def node_actions(graph: Sequence[NodeSpec]) -> list[Node]:
    """The graph ends when any of its nodes does, but for one array of a site."""
    return [
        Node(
            package=PACKAGE,
            executable=spec.kind.name,
            namespace=spec.namespace,
            remappings=spec.remappings,
            parameters=[
                {
                    name: ParameterValue(value, value_type=type(value))
                    for name, value in spec.parameters.items()
                }
            ],
            output="screen",
            on_exit=None if spec.kind is ARRAY else Shutdown(reason=f"{spec.kind.name} has ended"),
            sigterm_timeout="30",  # The reporter draws its pictures on the way out.
        )
        for spec in graph
    ]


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
            on_exit=Shutdown(reason="ros_gz_bridge has ended"),
        ),
        ExecuteProcess(
            cmd=gazebo_command(world, window=window),
            additional_env=environment,
            output="screen",
            on_exit=Shutdown(reason="Gazebo has ended"),
        ),
    ]
