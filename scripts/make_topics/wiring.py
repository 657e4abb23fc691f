"""What the real nodes publish and subscribe to, read from the nodes themselves."""

import os
import tempfile
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import rclpy
import soundfile
from rclpy.publisher import Publisher
from rclpy.qos import ReliabilityPolicy
from rclpy.subscription import Subscription

from active_localization.configuration.nodes import CALIBRATOR, CAPTURE, GUARD, NODES, SIM_SITE
from active_localization.graph.description import (
    SIM_REMAPPINGS,
    NodeSpec,
    robot_graph,
    sim_graph,
    sim_viewer,
)
from active_localization.graph.one_process import make_node
from active_localization.graph.site import site_graph
from audition_core.audio import RATE_HZ
from audition_core.errors import InputError
from audition_core.ros.node import SettingsNode
from mce_planner.guard.ros.hazards import HAZARD_TOPICS
from sim_bridge.site.files import write_layout
from sim_bridge.site.layout import NAMES

# Every node has these, or has them only where tf2_ros is installed.
_OF_ROS = {"parameter_events", "rosout", "tf", "tf_static"}
_NO_DEVICE = "none such"
_AUDIO = {"publish_audio": True}
_GLOBAL = {new: old for old, new in SIM_REMAPPINGS}


@dataclass
class Topic:
    """Nodes go by their executables' names. `best_effort` is some of the `subscribers`."""

    types: set[str] = field(default_factory=set)
    publishers: set[str] = field(default_factory=set)
    subscribers: set[str] = field(default_factory=set)
    best_effort: set[str] = field(default_factory=set)


def topics() -> dict[str, Topic]:
    """By name, from every kind of node, each made in a namespace in which no robot listens."""
    found: dict[str, Topic] = defaultdict(Topic)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rclpy.init(args=["--ros-args", "--log-level", "error"])
        stack.callback(rclpy.shutdown)
        for spec in _specs(folder, f"topics_{os.getpid()}"):
            node = make_node(replace(spec, remappings=[*spec.remappings, *SIM_REMAPPINGS]))
            try:
                for timer in list(node.timers):
                    with suppress(InputError):  # An array with a device, if PortAudio is missing.
                        timer.callback()  # A node makes its /diagnostics with its first report.
                _note(node, spec.kind.name, found)
            finally:
                node.close()
                node.destroy_node()
    # The guard subscribes to these only where the base's own messages are installed.
    for name, (kind, _) in HAZARD_TOPICS.items():
        found[name].types.add(kind.replace(".msg:", "/"))
        if GUARD.name not in found[name].subscribers:
            found[name].subscribers.add(GUARD.name)
            found[name].best_effort.add(GUARD.name)
    return found


def _specs(folder: Path, namespace: str) -> list[NodeSpec]:
    write_layout(site := folder / "site.yaml", folder / "mics.csv")
    # An array with a device publishes the audio that one without subscribes to.
    site.write_text(site.read_text().replace("audio: a.wav", f"device: {_NO_DEVICE}"))
    soundfile.write(wav := folder / "ears.wav", np.zeros((RATE_HZ, 2)), RATE_HZ)
    specs = [
        NodeSpec.of(CAPTURE, namespace, {"wav": str(wav), **_AUDIO}, []),
        *robot_graph({}, namespace),
        *robot_graph({}, namespace, [CALIBRATOR]),
        *sim_graph({"t60_s": 0.0}, namespace),
        sim_graph({"t60_s": 0.0, "simulator": "gazebo"}, namespace)[-1],
        *site_graph({"site": site, **_AUDIO}, namespace),
        sim_viewer({"open_browser": False}, namespace),
        NodeSpec.of(SIM_SITE, namespace, {}, []),
    ]
    if missing := set(NODES) - {spec.kind for spec in specs}:
        raise LookupError(f"no graph here has {', '.join(kind.name for kind in missing)}")
    return specs


def _note(node: SettingsNode, kind: str, found: dict[str, Topic]) -> None:
    def topic_of(end: Publisher | Subscription) -> Topic:
        name = end.topic_name.removeprefix(f"{node.get_namespace()}/")
        first, _, rest = name.partition("/")
        name = f"<array>/{rest}" if first in NAMES else name
        optional = end.msg_type.__module__.startswith("active_localization_msgs")
        topic = (
            Topic() if optional or name.strip("/") in _OF_ROS else found[_GLOBAL.get(name, name)]
        )
        topic.types.add(f"{end.msg_type.__module__.partition('.')[0]}/{end.msg_type.__name__}")
        return topic

    for publisher in node.publishers:
        topic_of(publisher).publishers.add(kind)
    for subscription in node.subscriptions:
        topic = topic_of(subscription)
        topic.subscribers.add(kind)
        if subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
            topic.best_effort.add(kind)
