"""Every subscription of every node is given a good message with something in it spoilt."""

import json
import math
from functools import partial
from itertools import product

import numpy as np
import pytest

from audition_core.audio_table import AudioBlock, audio_table
from audition_core.codec import decode, stamp_s
from binaural_frontend.frontend import CUE_ROW
from localizer.localizer import State
from localizer.outputs.particle_table import PARTICLE_ROW
from localizer.outputs.source_table import SOURCE_ROW
from sim_bridge.source_table import TRUE_SOURCE_ROW, true_source_table

pytest.importorskip("rclpy")
from geometry_msgs.msg import PointStamped, PoseStamped, PoseWithCovarianceStamped, TwistStamped
from matplotlib.figure import Figure
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from sensor_msgs.msg import LaserScan
from visualization_msgs.msg import MarkerArray

from active_localization.graph.reporter.figures import MapView
from active_localization.graph.reporter.node import ReporterNode
from audition_core.ros.markers import lines
from audition_core.ros.messages import header, pose_message, status_message, table_message
from binaural_frontend.node import FrontendNode
from localizer.node import LocalizerNode
from mce_planner.guard.node import GuardNode
from mce_planner.node import PlannerNode
from sim_bridge.node import BridgeNode

SPOILT_PER_TOPIC = 12
ODD = [math.nan, math.inf, -math.inf, 0.0, -1.0, 1e-40, 9e5, -9e6, 9e7, 3e38]
OTHERS = {
    "float": ODD,
    "double": [*ODD, 1e308],
    "double[36]": [[math.nan] * 36, [-1.0] * 36],
    "string": ["", "map"],
    "boolean": [True],
    "uint8": [0, 2, 99],
    "int32": [0, 99, 2**31 - 1],
    "uint32": [0, 2, 2**32 - 1],
}


def good_messages(tick):
    """By topic, for a robot that stands and hears a source 40 degrees to its left."""
    time_s, rng = 100 + tick / 10, np.random.default_rng(abs(tick))
    head = header(time_s, "odom")
    audio = audio_table(AudioBlock(0, 1600 * tick, rng.normal(0, 0.1, (1600, 2))))
    cues = np.zeros(4, CUE_ROW)
    cues["time_s"], cues["ic"], cues["sound"] = time_s - np.arange(4, 0, -1) / 40, 0.9, 1
    cues["onset_weight"], cues["onset_evidence"][:, 20] = 20, 26
    particles = np.zeros(50, PARTICLE_ROW)
    particles["x"], particles["y"] = rng.normal(2, 0.5, (2, 50))
    particles["intensity"], particles["state"] = 1, State.SEARCHING
    command = TwistStamped(header=head)
    command.twist.linear.x = 0.1
    box = lines(head, "", np.zeros((1, 5, 2)), 0, 1.0, (0.0,) * 4)
    return {
        "odom": Odometry(header=head, child_frame_id="base"),
        "scan": LaserScan(
            header=header(time_s, "base"), angle_increment=1.0, range_max=4.0, ranges=[2.0] * 6
        ),
        "goal_pose": PoseStamped(header=head, pose=pose_message(np.array([3.0, 1, 0]))),
        "ears/audio": table_message(audio, time_s - 0.1, "head"),
        "ears/heard": head,
        "planner/goal": PoseStamped(header=head, pose=pose_message(np.array([3.0, 1, 0]))),
        "ears/cues": table_message(cues, time_s - 0.1, "head"),
        "truth/source": PointStamped(header=head),
        "truth/sources": table_message(np.zeros(1, TRUE_SOURCE_ROW), time_s, "odom"),
        "truth/obstacles": MarkerArray(markers=[box]),
        "source/list": table_message(np.ones(1, SOURCE_ROW), time_s, "odom"),
        "source/estimate": PoseWithCovarianceStamped(header=head),
        "source/particles": table_message(particles, time_s, "odom"),
        "source/status": status_message("", True, "found", {"reason": "", "time_s": time_s}),
        "planner/cmd_vel": command,
        "cmd_vel": command,
    }


def ways_to_spoil(part):
    """Functions that each change one field of `part`, at any depth, or one column of a table."""
    if hasattr(part, "point_step"):
        for name, value in product(decode(part).dtype.names, ODD):
            yield partial(fill_column, part, name, value)
    for name, kind in part.get_fields_and_field_types().items():
        value, others = getattr(part, name), OTHERS.get(kind, [])
        if kind.startswith("sequence"):
            others = [value[:0], value[:-1], *([odd] * 6 for odd in ODD if "float" in kind)]
        for inner in value[:1] if isinstance(value, list) else [value]:
            if hasattr(inner, "get_fields_and_field_types"):
                yield from ways_to_spoil(inner)
        yield from (partial(setattr, part, name, other) for other in others)


def fill_column(table, name, value):
    rows = decode(table)
    rows[name] = np.array(value).astype(rows[name].dtype)
    table.data = rows.tobytes()


class Fed:
    """A real node whose callbacks are called without the wait for the middleware."""

    def __init__(self, kind, sent, **values):
        values = {"simulated": True, "particles": 100, "t60_s": 0.0, **values}
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        self.node, self.sent, self._tick = kind(parameter_overrides=overrides), sent, 0
        subscribed = {each.topic_name[1:] for each in self.node.subscriptions}
        self.topics = [topic for topic in good_messages(0) if topic in subscribed]

    def give(self, topic, message):
        for each in self.node.subscriptions:
            if each.topic_name[1:] == topic:
                each.callback(message)

    def tick(self, **instead):
        self._tick += 1
        for topic, message in (good_messages(self._tick) | instead).items():
            self.give(topic, message)

    def upcoming(self, topic, ticks=1):
        return good_messages(self._tick + ticks)[topic]


@pytest.fixture
def feed(ros, monkeypatch):
    sent, publish = [], Publisher.publish

    def noted(publisher, message):
        sent.append((publisher.topic_name[1:], message))
        publish(publisher, message)

    def make(kind, **values):
        fed = Fed(kind, sent, **values)
        ros.spin_too(fed.node)
        return fed

    monkeypatch.setattr(Publisher, "publish", noted)
    return make


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kind", "values", "output"),
    [
        (FrontendNode, {}, "ears/cues"),
        (LocalizerNode, {}, "source/particles"),
        (LocalizerNode, {"estimator": "regression"}, "source/particles"),
        (PlannerNode, {}, "planner/cmd_vel"),
        (GuardNode, {"simulated": False}, None),
        (ReporterNode, {}, None),
        (BridgeNode, {}, None),
    ],
)
def test_no_message_crashes_a_node_or_spoils_what_it_sends(feed, kind, values, output):
    fed = feed(kind, **values)
    fed.tick()
    rng = np.random.default_rng(0)
    for topic in fed.topics * SPOILT_PER_TOPIC:
        spoil = rng.choice(list(ways_to_spoil(message := fed.upcoming(topic))))
        spoil()
        fed.sent.clear()
        fed.tick(**{topic: message})
        for _ in range(3):
            fed.tick()
        for timer in fed.node.timers:
            timer.callback()
        assert output is None or output in dict(fed.sent), (topic, spoil.args[1:])
        for _, sent in fed.sent:
            if hasattr(sent, "point_step"):
                rows = decode(sent)
                assert all(np.isfinite(rows[name]).all() for name in rows.dtype.names)
            elif isinstance(sent, TwistStamped):
                assert abs(sent.twist.linear.x) < 0.27 and abs(sent.twist.angular.z) < 1.9
            elif isinstance(sent, PoseWithCovarianceStamped):
                assert np.isfinite(sent.pose.covariance).all()


@pytest.mark.parametrize("topic", ["odom", "ears/cues"])
@pytest.mark.parametrize("ticks", [-30, 10**6], ids=["late", "early"])
def test_a_stray_message_leaves_the_belief_alone(feed, topic, ticks):
    beliefs = []
    for stray in False, True:
        fed = feed(LocalizerNode)
        for tick in range(10):
            fed.tick()
            if stray and tick == 5:
                fed.give(topic, fed.upcoming(topic, ticks))
        beliefs.append(decode(dict(fed.sent)["source/particles"]))
    assert len(beliefs[0]) and np.array_equal(*beliefs)


@pytest.mark.parametrize(
    ("topic", "spoil"),
    [
        ("source/particles", lambda table: fill_column(table, "intensity", math.nan)),
        ("source/particles", lambda table: setattr(table, "height", 0)),
        ("source/list", lambda table: fill_column(table, "covariance", math.nan)),
        ("source/estimate", lambda estimate: estimate.pose.covariance.fill(math.nan)),
        ("source/status", lambda status: setattr(status.values[1], "value", "nan")),
        ("truth/source", lambda truth: setattr(truth.point, "x", 1e308)),
        ("truth/sources", lambda table: setattr(table, "height", 0)),
        ("truth/obstacles", lambda boxes: boxes.markers[0].points.pop()),
    ],
)
def test_a_run_has_a_result_even_if_its_last_message_is_spoilt(feed, topic, spoil):
    fed = feed(ReporterNode)
    fed.tick()
    spoil(message := fed.upcoming(topic))
    fed.tick(**{topic: message})
    assert json.loads(json.dumps(fed.node.record.result(), allow_nan=False))["error_m"] == 0


def test_a_run_is_scored_against_the_talker_nearest_to_its_estimate(feed):
    fed = feed(ReporterNode)
    rows = true_source_table(np.array([[5, 0], [0.1, 0], [0, 0.3]]), np.ones(3), [1, 0, 1])
    for _ in range(2):
        time_s = stamp_s(fed.upcoming("truth/sources"))
        fed.tick(**{"truth/sources": table_message(rows, time_s, "odom")})
    assert fed.node.record.result()["error_m"] == pytest.approx(0.3)


def test_a_runs_map_shows_every_true_source_and_every_listed_one(feed):
    fed, listed = feed(ReporterNode), np.zeros(3, SOURCE_ROW)
    listed["x"], listed["main"], listed["covariance"] = [0, 3, 6], [1, 0, 0], [0.01, 0, 0, 0.01]
    true = true_source_table(np.array([[5, 0], [0.1, 0], [0, 0.3]]), np.ones(3), [1, 0, 1])
    for _ in range(2):
        time_s = stamp_s(fed.upcoming("truth/sources"))
        tables = {"truth/sources": true, "source/list": listed}
        fed.tick(**{topic: table_message(rows, time_s, "odom") for topic, rows in tables.items()})
    axes, record = Figure().subplots(), fed.node.record
    record.walls_m = np.array([[[0, 0], [8, 0]], [[8, 0], [0, 4]], [[0, 4], [0, 0]]])
    MapView(axes, record).show(record.moments[-1])
    drawn = {line.get_label(): line.get_xdata() for line in axes.lines}
    assert drawn["true source"] == pytest.approx([5, 0.1, 0])
    assert np.nanmean(drawn["other listed sources"].reshape(2, -1), 1) == pytest.approx(
        [3, 6], 0.01
    )
