"""A simulated TurtleBot finds a sound: `ros2 launch active_localization sim.launch.py`."""

from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument

from active_localization.graph.description import (
    SIM_REMAPPINGS,
    claim_sim_namespace,
    sim_graph,
    sim_viewer,
)
from active_localization.graph.launch_actions import (
    gazebo_actions,
    has_rviz,
    node_action,
    rviz_action,
    supervised,
)
from active_localization.graph.launch_arguments import (
    Launch,
    flag_argument,
    launch_description,
    setting_arguments,
)
from audition_core.errors import InputError

# fmt: off
SETTINGS = [
    "seed", "t60_s", "duration_s", "room_length_m", "room_width_m", "room_height_m", "sounds",
    "snr_db", "true_head", "head", "distance_drift", "turn_drift", "goal", "goal_weight",
    "obstacles", "own_noise", "simulator", "lockstep", "out", "overwrite", "mics",
]
# fmt: on


def _actions(launch: Launch) -> list[Action]:
    values, rviz = launch.values(), launch.flag("rviz") and has_rviz()
    view = launch.flag("view") or (launch.flag("rviz") and not rviz)
    if not values.get("use_sim_time", True):
        raise InputError("use_sim_time cannot be false: the simulation keeps its own time")
    if rviz or view:  # Keep running, so that there is time to set goals.
        values.setdefault("duration_s", 0.0)
    graph = sim_graph(values, claim_sim_namespace(launch.arguments["namespace"]))
    namespace, vital = graph[0].namespace, []
    if values.get("simulator") == "gazebo":
        vital += gazebo_actions(values, namespace, window=launch.flag("gazebo_window"))
    viewers = [rviz_action(namespace, SIM_REMAPPINGS, "odom", simulated=True)] if rviz else []
    viewers += [node_action(sim_viewer(values, namespace))] if view else []
    return supervised([*vital, *map(node_action, graph)], viewers, alone=launch.alone)


def generate_launch_description() -> LaunchDescription:
    """The arguments, and the graph that they describe."""
    return launch_description(
        [
            flag_argument(
                "rviz", "true", "Open RViz, or else the view; run until stopped, or duration_s."
            ),
            flag_argument("view", "false", "Open the view in the browser, and run likewise."),
            DeclareLaunchArgument(
                "namespace",
                default_value="",
                description="Where all topics go: sim, or sim_2 and so on if that is in use.",
            ),
            flag_argument("gazebo_window", "false", "With simulator:=gazebo, open its window."),
            *setting_arguments(SETTINGS),
        ],
        _actions,
        inherits_sim_time=False,
    )
