"""The graph on a real base: `ros2 launch active_localization robot.launch.py profile:=NAME`."""

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument

from active_localization.configuration.profiles import PROFILES
from active_localization.graph.description import robot_graph
from active_localization.graph.launch_actions import node_action, supervised
from active_localization.graph.launch_arguments import Launch, launch_description, setting_arguments

# fmt: off
SETTINGS = [
    "device", "channels", "wav", "head", "ear_height_m", "head_x_m", "head_y_m", "head_yaw_deg",
    "listen_only", "map_frame", "search_radius_m", "drive_without_lidar", "cmd_vel_type",
    "follow_subscribers", "cmd_vel_topic", "odom_topic", "scan_topic", "tf_in_namespace",
    "publish_audio", "audio_topic", "mics", "driver",
]
# fmt: on


def _actions(launch: Launch) -> list[Action]:
    graph = robot_graph(launch.values(), launch.arguments["namespace"])
    return supervised([node_action(spec) for spec in graph], alone=launch.alone)


def generate_launch_description() -> LaunchDescription:
    """The arguments, and the graph that they describe."""
    return launch_description(
        [
            DeclareLaunchArgument("profile", choices=list(PROFILES), description="The base."),
            DeclareLaunchArgument(
                "namespace", default_value="", description="The base's namespace."
            ),
            *setting_arguments(SETTINGS),
        ],
        _actions,
    )
