"""Fixed arrays place the sounds of a site: `ros2 launch active_localization arrays.launch.py`."""

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument

from active_localization.configuration.nodes import ARRAY, VIEWER
from active_localization.graph.description import SIM_REMAPPINGS, NodeSpec
from active_localization.graph.launch_actions import has_rviz, node_action, rviz_action, supervised
from active_localization.graph.launch_arguments import (
    Launch,
    flag_argument,
    launch_description,
    setting_arguments,
)
from active_localization.graph.site import site_graph
from array_triangulation.settings import LiveSiteSettings
from audition_core.errors import InputError

# fmt: off
SETTINGS = [
    "site", "run_here", "site_frame", "max_lag_s", "publish_audio", "site_seed", "birds", "songs",
    "river",
]
# fmt: on


def _actions(launch: Launch) -> list[Action]:
    values, sim_time = launch.values(), launch.flag("use_sim_time")
    real = bool(values.get("site"))
    if sim_time and not real:
        raise InputError("use_sim_time needs a site file: the simulated site has no clock topic")
    graph = site_graph(values, launch.arguments["namespace"])
    others = [node_action(spec) for spec in graph if spec.kind is ARRAY]  # A site outlives one.
    if launch.flag("rviz") or (launch.arguments["rviz"] == "auto" and not real):
        frame = LiveSiteSettings.pick(values).site_frame
        place = graph[0].namespace, [] if real else SIM_REMAPPINGS
        others.append(
            rviz_action(*place, frame, simulated=sim_time, view="site")
            if has_rviz()
            else node_action(NodeSpec.of(VIEWER, place[0], values, place[1]))
        )
    vital = [node_action(spec) for spec in graph if spec.kind is not ARRAY]
    return supervised(vital, others, alone=launch.alone)


def generate_launch_description() -> LaunchDescription:
    """The arguments, and the graph that they describe."""
    return launch_description(
        [
            flag_argument(
                "rviz", "auto", "Open RViz, or else the view; auto does for the simulated site."
            ),
            DeclareLaunchArgument(
                "namespace",
                default_value="",
                description="Where all topics go. The simulated site takes sim, sim_2 and so on.",
            ),
            *setting_arguments(SETTINGS),
        ],
        _actions,
    )
