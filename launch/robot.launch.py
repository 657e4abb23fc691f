"""The graph on a real base: `ros2 launch active_localization robot.launch.py profile:=NAME`."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from active_localization.graph import robot_graph
from active_localization.launching import launch_values, node_actions, setting_arguments
from active_localization.profiles import PROFILES

# fmt: off
SETTINGS = [
    "device", "channels", "wav", "head", "ear_height_m", "head_x_m", "head_y_m", "head_yaw_deg",
    "listen_only", "map_frame", "search_radius_m", "drive_without_lidar", "cmd_vel_type",
    "follow_subscribers", "cmd_vel_topic", "odom_topic", "scan_topic",
]
# fmt: on


def _actions(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    return node_actions(robot_graph(launch_values(given), given["namespace"]))


def generate_launch_description() -> LaunchDescription:
    """The arguments, and the graph that they describe."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("profile", choices=list(PROFILES), description="The base."),
            DeclareLaunchArgument(
                "namespace", default_value="", description="The base's namespace."
            ),
            *setting_arguments(SETTINGS),
            OpaqueFunction(function=_actions),
        ]
    )
