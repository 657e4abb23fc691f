"""A simulated TurtleBot finds a sound: `ros2 launch active_localization sim.launch.py`."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from active_localization.graph import SIM_REMAPPINGS, claim_sim_namespace, sim_graph
from active_localization.launching import (
    gazebo_actions,
    launch_values,
    node_actions,
    rviz_action,
    setting_arguments,
)

# fmt: off
SETTINGS = [
    "seed", "t60_s", "duration_s", "room_length_m", "room_width_m", "room_height_m", "sounds",
    "snr_db", "true_head", "head", "distance_drift", "turn_drift", "goal", "goal_weight",
    "obstacles", "own_noise", "simulator", "lockstep", "out", "overwrite",
]
# fmt: on


def _actions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    values = launch_values(given)
    rviz = given["rviz"].lower() == "true"
    if rviz:  # Keep running, so that there is time to set goals.
        values.setdefault("duration_s", 0.0)
    graph = sim_graph(values, claim_sim_namespace(given["namespace"]))
    namespace, actions = graph[0].namespace, []
    if values.get("simulator") == "gazebo":
        actions += gazebo_actions(
            values, namespace, window=given["gazebo_window"].lower() == "true"
        )
    if rviz:
        actions.append(rviz_action(namespace, SIM_REMAPPINGS, "odom", simulated=True))
    return actions + node_actions(graph)


def generate_launch_description() -> LaunchDescription:
    """The arguments, and the graph that they describe."""
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "rviz",
                default_value="true",
                choices=["true", "false", "True", "False"],
                description="Open RViz, and run until stopped unless duration_s is given.",
            ),
            DeclareLaunchArgument(
                "namespace",
                default_value="",
                description="Where all topics go: sim, or sim_2 and so on if that is in use.",
            ),
            DeclareLaunchArgument(
                "gazebo_window",
                default_value="false",
                description="With simulator:=gazebo, open its window.",
            ),
            *setting_arguments(SETTINGS),
            OpaqueFunction(function=_actions),
        ]
    )
