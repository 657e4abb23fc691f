"""RViz alone, for a laptop beside a robot that runs robot.launch.py."""

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument

from active_localization.configuration.profiles import PROFILES
from active_localization.graph.description import base_remappings
from active_localization.graph.launch_actions import rviz_action, supervised
from active_localization.graph.launch_arguments import Launch, launch_description, setting_arguments


def _actions(launch: Launch) -> list[Action]:
    given, remappings = launch.arguments, base_remappings(launch.values())
    rviz = rviz_action(
        given["namespace"], remappings, given["frame"], simulated=launch.flag("use_sim_time")
    )
    return supervised([rviz], alone=launch.alone)


def generate_launch_description() -> LaunchDescription:
    """The arguments, and RViz."""
    return launch_description(
        [
            DeclareLaunchArgument(
                "profile",
                default_value="",
                choices=["", *PROFILES],
                description="The base, which tells where its TF is.",
            ),
            DeclareLaunchArgument(
                "namespace", default_value="", description="The robot's namespace."
            ),
            DeclareLaunchArgument(
                "frame",
                default_value="odom",
                description="The odometry's frame, or the robot's map_frame.",
            ),
            *setting_arguments(["tf_in_namespace"]),
        ],
        _actions,
    )
