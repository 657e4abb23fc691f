"""Fixed arrays place the sounds of a site: `ros2 launch active_localization arrays.launch.py`."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from active_localization.graph import SIM_REMAPPINGS
from active_localization.launching import (
    launch_values,
    node_actions,
    rviz_action,
    setting_arguments,
)
from active_localization.site_graph import site_graph
from array_triangulation.settings import LiveSiteSettings

SETTINGS = ["site", "run_here", "site_frame", "max_lag_s", "site_seed", "birds", "songs", "river"]


def _actions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    values = launch_values(given)
    graph = site_graph(values, given["namespace"])
    actions = node_actions(graph)
    if given["rviz"].lower() == "true" or (given["rviz"] == "auto" and not values.get("site")):
        frame = LiveSiteSettings.pick(values).site_frame
        place = graph[0].namespace, [] if values.get("site") else SIM_REMAPPINGS
        actions.append(rviz_action(*place, frame, simulated=False, view="site"))
    return actions


def generate_launch_description() -> LaunchDescription:
    """The arguments, and the graph that they describe."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "rviz",
                default_value="auto",
                choices=["auto", "true", "false", "True", "False"],
                description="Open RViz; auto does for the simulated site.",
            ),
            DeclareLaunchArgument(
                "namespace",
                default_value="",
                description="Where all topics go. The simulated site takes sim, sim_2 and so on.",
            ),
            *setting_arguments(SETTINGS),
            OpaqueFunction(function=_actions),
        ]
    )
