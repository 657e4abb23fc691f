"""The view's node and its scene, without a browser."""

import json
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from active_localization.configuration.nodes import VIEWER
from active_localization.graph.description import NodeSpec
from active_localization.graph.executables import run
from active_localization.graph.one_process import make_node
from active_localization.viewer.attach import Finder
from active_localization.viewer.scene import Scene
from active_localization.viewer.server import Order
from audition_core.errors import InputError
from audition_core.position_table import POSITION_ROW
from audition_core.ros.markers import solid
from audition_core.ros.messages import header, status_message, table_message
from binaural_frontend.frontend import CUE_ROW
from localizer.outputs.particle_table import PARTICLE_ROW
from localizer.outputs.source_table import SOURCE_ROW


def scene_with_robot(origins=()):
    scene, pose = Scene("/", lambda frame, _: dict(origins).get(frame)), np.array([1, 0, np.pi / 2])
    parts = [
        solid(header(0, "odom"), name, Marker.ARROW, pose, 0, (1.0,) * 3, (1.0,) * 4)
        for name in ("base", "nose")
    ]
    scene.take("robot/markers", 0, MarkerArray(markers=parts))
    return scene


def shown(scene, now_s=0):
    def refuse(name):
        raise AssertionError(name)

    parts = scene.parts(now_s).items()
    return {name: json.loads(part, parse_constant=refuse) for name, part in parts}


def table(row, frame="odom", count=1, **columns):
    rows = np.zeros(count, row)
    for name, value in columns.items():
        rows[name] = value
    return table_message(rows, 0, frame)


def test_the_rose_points_at_the_sound_and_then_fades():
    scene, evidence = scene_with_robot(), np.zeros(CUE_ROW["onset_evidence"].shape)
    evidence[len(evidence) // 4] = 30  # To the left of a robot that faces along y.
    scene.take("ears/cues", 0, table(CUE_ROW, "head", onset_evidence=evidence))
    (outline_m,) = shown(scene)["directions"]["shapes"][0]["points"]
    assert min(outline_m) == pytest.approx([0.1, 0], abs=0.02)
    assert "directions" not in shown(scene, 2)


def test_the_main_belief_is_drawn_until_its_source_is_confirmed():
    scene = scene_with_robot()
    scene.take("source/particles", 0, table(PARTICLE_ROW, count=9, x=np.arange(9), intensity=1))
    scene.take("source/list", 0, table(SOURCE_ROW, count=0))
    assert [shape["kind"] for shape in shown(scene)["belief"]["shapes"]] == ["dots", "lines"]
    scene.take("source/list", 0, table(SOURCE_ROW, count=2, id=[3, 4], main=[0, 1]))
    parts = shown(scene)
    assert "belief" not in parts and [pin["label"] for pin in parts["sources"]["pins"]] == [
        "3",
        "4",
    ]


def test_a_goal_is_shown_until_the_next_order():
    (scene := scene_with_robot()).take("planner/goal", 0, PoseStamped(header=header(0, "odom")))
    for now_s, order, there in (0.1, 2, True), (5, 2, True), (6, 3, False):
        scene.take("task/status", now_s, status_message("task", True, "", {"order": order}))
        assert ("goal" in shown(scene, now_s)) == there


def test_another_frame_is_placed_by_tf_or_else_left_out_with_the_reason():
    for origins in {"site": np.array([1.0, 2, 3])}, {}:
        scene = scene_with_robot(origins)
        scene.take("sources/positions", 0, table(POSITION_ROW, "site"))
        parts = shown(scene)
        if origins:
            assert parts["positions"]["origin"] == [1, 2, 3] and not parts["health"]
        else:
            assert "positions" not in parts and "'site' to 'odom'" in parts["health"][0]["text"]


@pytest.mark.parametrize(
    ("topic", "message"),
    [
        ("source/list", table(SOURCE_ROW, x=np.nan)),
        ("source/list", table(SOURCE_ROW, covariance=np.inf)),
        ("source/list", table(SOURCE_ROW, state=9)),
        ("source/particles", table(SOURCE_ROW)),
        ("sources/positions", table(POSITION_ROW, y=np.inf)),
        ("ears/cues", table(CUE_ROW, onset_evidence=np.nan)),
        ("ears/cues", table(CUE_ROW, count=0)),
        ("ears/cues", table(PARTICLE_ROW)),
        ("truth/sources", table(CUE_ROW)),
        ("truth/obstacles", MarkerArray()),
        ("sources/markers", MarkerArray()),
    ],
)
def test_a_spoilt_message_costs_only_its_own_part(topic, message):
    (scene := scene_with_robot()).take(topic, 0, message)
    parts = shown(scene)
    assert parts["robot"]["pins"] and parts["health"][0]["name"] == "not drawn"


def test_a_real_robot_can_only_be_stopped(ros):
    called, goals = [], ros.record(PoseStamped, "goal_pose")
    for name in "start", "approach", "stop":
        ros.create_service(Trigger, name, lambda _, reply, name=name: called.append(name) or reply)
    ros.spin_too(node := make_node(NodeSpec.of(VIEWER, "", {"open_browser": False}, [])))
    try:
        ros.wait_for(lambda: all(client.service_is_ready() for client in node.clients))
        kinds = "goal", "place", "start", "approach", "stop"
        node._server.orders.extend(Order(kind, 1, 1, 0) for kind in kinds)
        ros.wait_for(lambda: "refused" in node._notice)
    finally:
        node.close()
    assert called == ["stop"] and not goals


def test_view_asks_which_of_two_graphs_is_meant(ros):
    for topic in "/source/status", "/sim/source/status", "/sim/diagnostics":
        ros.create_publisher(DiagnosticStatus, topic, 1)
    ros.spin_too(either := Finder(None))
    ros.spin_too(chosen := Finder("/sim"))
    ros.wait_for(lambda: either.done and chosen.done)
    with pytest.raises(InputError, match="graphs run in /, /sim; choose one"):
        either.place()
    assert chosen.place() == ("sim", [("/diagnostics", "diagnostics")])


def test_the_executable_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "xstatic.pkg", None)
    for name in "node", "server":
        monkeypatch.delitem(sys.modules, f"active_localization.viewer.{name}", raising=False)
        monkeypatch.delattr(f"active_localization.viewer.{name}", raising=False)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit, match="2"):
        run("viewer")
    assert "pip install xstatic-leaflet" in capsys.readouterr().err
