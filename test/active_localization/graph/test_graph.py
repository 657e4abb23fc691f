"""The graph with each node in its own process, watched over DDS."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml
from processes import running

from active_localization.graph.description import sim_graph
from audition_core.codec import decode, stamp_s

pytest.importorskip("rclpy")
from geometry_msgs.msg import (
    PointStamped,
    PolygonStamped,
    PoseStamped,
    PoseWithCovarianceStamped,
    TwistStamped,
)
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float32
from visualization_msgs.msg import Marker, MarkerArray

RVIZ = yaml.safe_load((Path(__file__).parents[3] / "config" / "view.rviz").read_text())[
    "Visualization Manager"
]
DISPLAY_TYPES = {
    "Polygon": PolygonStamped,
    "PointStamped": PointStamped,
    "PointCloud2": PointCloud2,
    "MarkerArray": MarkerArray,
    "Path": PathMessage,
    "Map": OccupancyGrid,
}


@pytest.fixture
def start(request):
    """Starts the graph in a namespace of the test's own, and gives its processes by name."""
    with ExitStack() as stack:

        def start_graph(namespace, **values):
            processes = {}
            for spec in sim_graph(values, namespace):
                processes[spec.kind.name] = stack.enter_context(running(spec.command()))
            return processes

        yield start_graph


def rviz_qos(topic):
    return QoSProfile(
        depth=topic["Depth"],
        reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
        durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
    )


def test_the_loop_closes_over_dds_and_stays_in_its_namespace(ros, start, tmp_path):
    estimates = ros.record(PoseWithCovarianceStamped, "/loop/source/estimate")
    truths = ros.record(PointStamped, "/loop/truth/source")
    commands = ros.record(TwistStamped, "/loop/cmd_vel")
    itds = ros.record(Float32, "/loop/ears/itd")
    modes = ros.record(PointCloud2, "/loop/source/hypotheses")
    processes = start("loop", seed=1, duration_s=30.0, lockstep=True, out=str(tmp_path))
    ros.wait_for(lambda: estimates and stamp_s(estimates[-1]) > 29.9 and truths and modes and itds)

    found, truth = estimates[-1].pose.pose.position, truths[-1].point
    assert np.hypot(found.x - truth.x, found.y - truth.y) < 0.3
    assert max(command.twist.linear.x for command in commands) == pytest.approx(0.26)
    assert decode(modes[-1])["weight"][0] > 0.9
    assert 1e-4 < max(abs(itd.data) for itd in itds) < 1.1e-3

    assert processes["sim_reporter"].wait(120) == 0
    assert json.loads((tmp_path / "result.json").read_text())["x_m"] == found.x
    nodes = set(processes) - {"sim_reporter"}
    ros.wait_for(
        lambda: {(name, "/loop") for name in nodes} <= set(ros.get_node_names_and_namespaces())
    )
    for name in nodes:
        published = {topic for topic, _ in ros.get_publisher_names_and_types_by_node(name, "/loop")}
        heard = {topic for topic, _ in ros.get_subscriber_names_and_types_by_node(name, "/loop")}
        assert {topic for topic in published | heard if not topic.startswith("/loop/")} == {
            "/rosout",
            "/parameter_events",
        }
        inputs = {"/loop/truth/place"} if name == "sim_bridge" else set()
        assert not any("truth" in topic for topic in heard - inputs)


def test_rviz_gets_what_its_configuration_asks_for_and_sets_the_goal(ros, start):
    frame = RVIZ["Global Options"]["Fixed Frame"]
    shown = {
        display["Name"]: ros.record(
            DISPLAY_TYPES[display["Class"].split("/")[1]],
            f"/view/{topic['Value']}",
            rviz_qos(topic),
        )
        for display in RVIZ["Displays"]
        if (topic := display.get("Topic"))
    }
    assert set(shown) >= {
        "Particles",
        "Ellipse",
        "Trajectory",
        "Candidate moves",
        "Robot",
        "True source",
    }
    (tool,) = (tool["Topic"] for tool in RVIZ["Tools"] if tool["Class"].endswith("SetGoal"))
    goals = ros.create_publisher(PoseStamped, f"/view/{tool['Value']}", rviz_qos(tool))
    poses = ros.record(Odometry, "/view/odom")
    start("view", seed=1, duration_s=0.0)

    def drawn(name):
        return any(marker.action == Marker.ADD for array in shown[name] for marker in array.markers)

    ros.wait_for(
        lambda: (
            all(shown.values())
            and drawn("Ellipse")
            and drawn("Candidate moves")
            and len(shown["Trajectory"][-1].poses) > 2
        )
    )
    assert {"x", "y", "z", "intensity"} <= set(decode(shown["Particles"][-1]).dtype.names)
    for message in (message for messages in shown.values() for message in messages):
        parts = getattr(message, "markers", [message])
        assert {part.header.frame_id for part in parts} == {frame}
        assert "nan" not in repr(
            getattr(message, "markers", getattr(message, "poses", ""))
        ).replace("nanosec", "")
        if isinstance(message, MarkerArray):
            assert len({(marker.ns, marker.id) for marker in parts}) == len(parts)

    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x = frame, -0.3
    ros.wait_for(lambda: goals.get_subscription_count() == 2 and poses)
    goals.publish(goal)

    def rests_at_goal():
        place, twist = poses[-1].pose.pose.position, poses[-1].twist.twist
        return np.hypot(place.x + 0.3, place.y) < 0.2 and twist.linear.x == twist.angular.z == 0

    ros.wait_for(rests_at_goal)


def test_lambda_is_live_and_the_base_stops_when_the_belief_does(ros, start):
    commands = ros.record(TwistStamped, "/live/cmd_vel")
    processes = start(
        "live", seed=1, duration_s=0.0, strategy="one_step", goal="-90,0", goal_weight=0.0
    )
    client = AsyncParameterClient(ros, "/live/mce_planner")
    ros.wait_for(lambda: client.services_are_ready() and commands)

    def accepted(name, value):
        return ros.ask(client.set_parameters, [Parameter(name, value=value)]).results[0].successful

    assert not accepted("goal_weight", 1.5) and not accepted("clearance_m", 0.2)
    assert accepted("goal_weight", 0)
    count = len(commands)
    ros.wait_for(lambda: len(commands) > count + 10 and commands[-1].twist != TwistStamped().twist)
    processes["localizer"].kill()
    ros.wait_for(lambda: commands[-1].twist == TwistStamped().twist)
