"""RViz alone, for a laptop beside a robot that runs robot.launch.py."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from active_localization.graph import TF_REMAPPINGS
from active_localization.launching import rviz_action


def _actions(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    return [rviz_action(given["namespace"], TF_REMAPPINGS, given["frame"], simulated=False)]


def generate_launch_description() -> LaunchDescription:
    """The arguments, and RViz."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace", default_value="", description="The robot's namespace."
            ),
            DeclareLaunchArgument(
                "frame",
                default_value="odom",
                description="The odometry's frame, or the robot's map_frame.",
            ),
            OpaqueFunction(function=_actions),
        ]
    )
