"""The graph, described once. Launch files start it as processes, the command line in one."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from active_localization.configuration.nodes import (
    BRIDGE,
    CAPTURE,
    FRONTEND,
    GAZEBO_EARS,
    GUARD,
    LOCALIZER,
    PLANNER,
    REPORTER,
    VIEWER,
    NodeKind,
)
from active_localization.configuration.settings import (
    RobotSettings,
)
from audition_core.errors import InputError
from audition_core.runtime.link import LinkSettings
from audition_core.settings import Settings
from sim_bridge.settings import RunSettings

PACKAGE = "active_localization"
# Relative targets put ROS's global topics into the namespace. A TurtleBot 4 does so with TF, and
# the simulation with all of them, to be out of any real robot's hearing.
TF_REMAPPINGS = [("/tf", "tf"), ("/tf_static", "tf_static")]
SIM_REMAPPINGS = [*TF_REMAPPINGS, ("/clock", "clock"), ("/diagnostics", "diagnostics")]
# For an executable among other packages' nodes, with which it shares parameters.
IGNORE_UNKNOWN = "--ignore-unknown-parameters"
_NAME = "[A-Za-z_][A-Za-z0-9_]*"


@dataclass(frozen=True)
class NodeSpec:
    """One node of a graph, and the `capture` in its process that hands it the audio, if any."""

    kind: NodeKind
    namespace: str
    parameters: dict[str, Any]
    remappings: list[tuple[str, str]] = field(default_factory=list)
    capture: "NodeSpec | None" = None

    @classmethod
    def of(
        cls,
        kind: NodeKind,
        namespace: str,
        values: Mapping[str, Any],
        remappings: list[tuple[str, str]],
    ) -> "NodeSpec":
        """The node with those of `values` that are its own."""
        kinds: tuple[type[Settings], ...] = (*kind.settings, LinkSettings)
        own = {name for settings in kinds for name in settings.declarations()}
        parameters = {
            name: value for name, value in values.items() if name in {*own, "use_sim_time"}
        }
        return cls(kind, namespace, parameters, remappings)

    def executable(self) -> tuple[str, dict[str, Any]]:
        """The name and the parameters of the executable that runs it."""
        if self.capture:
            return "ears", self.parameters | self.capture.parameters
        return self.kind.name, self.parameters

    def remap_arguments(self) -> list[str]:
        """The ROS arguments that put the node in its place."""
        return remap_rules([("__ns", "/" + self.namespace.strip("/")), *self.remappings])

    def ros_arguments(self) -> list[str]:
        """Those, and the parameters of its executable."""
        values = (
            f"{name}:={json.dumps(value, ensure_ascii=False)}"
            for name, value in self.executable()[1].items()
        )
        return [*self.remap_arguments(), *(part for value in values for part in ("-p", value))]

    def command(self) -> list[str]:
        """The command line that runs its executable, on this Python."""
        code = f"from {PACKAGE}.graph.executables import run; run({self.executable()[0]!r})"
        return [sys.executable, "-c", code, *self.ros_arguments()]


def remap_rules(remappings: Sequence[tuple[str, str]]) -> list[str]:
    """`remappings` as ROS arguments."""
    return ["--ros-args", *(part for old, new in remappings for part in ("-r", f"{old}:={new}"))]


def require_name(name: str, what: str) -> None:
    """Refuse what ROS would not take for a namespace or a topic."""
    if not re.fullmatch(f"/?{_NAME}(/{_NAME})*/?", name):
        raise InputError(
            f"the {what} {name!r} must be letters, digits and _, and start with a letter"
        )


def sim_graph(values: Mapping[str, Any], namespace: str) -> list[NodeSpec]:
    """The simulated robot. The reporter comes first, and the graph ends when it does."""
    values = {"listeners": 2, **values, "simulated": True}  # The front end and the reporter.
    values |= {"swap_ears": False, "audio_delay_s": 0.0}  # A real head's wiring is not simulated.
    values |= {"audio_topic": "", "channels": ""}
    if values.get("mics") and values.get("true_head"):
        raise InputError("give either a true_head or mics; an open array has no head")
    gazebo = RunSettings.pick(values).simulator == "gazebo"
    for name in "lockstep", "distance_drift", "turn_drift":
        if gazebo and values.get(name):
            raise InputError(f"{name} is for the built-in simulator, not Gazebo")
    remappings = [*SIM_REMAPPINGS, ("planner/cmd_vel", "cmd_vel")]
    return [
        NodeSpec.of(kind, namespace, {**values, "use_sim_time": kind is not BRIDGE}, remappings)
        for kind in (REPORTER, FRONTEND, LOCALIZER, PLANNER, GAZEBO_EARS if gazebo else BRIDGE)
    ]


def sim_viewer(values: Mapping[str, Any], namespace: str) -> NodeSpec:
    """The view in the browser, for a simulated robot or site."""
    values = {**values, "simulated": True, "lockstep": False, "use_sim_time": False}
    return NodeSpec.of(VIEWER, namespace, values, SIM_REMAPPINGS)


def robot_graph(
    values: Mapping[str, Any], namespace: str, kinds: Sequence[NodeKind] = ()
) -> list[NodeSpec]:
    """The graph on a real base: the usual nodes, or else `kinds`. The first has the microphones."""
    if namespace.strip("/"):
        require_name(namespace, "namespace")
    for name in "simulated", "lockstep", "goal":
        if values.get(name):
            raise InputError(f"{name} is for the simulation, not a real base")
    robot = RobotSettings.pick(values)
    kinds = kinds or [FRONTEND, LOCALIZER, *([] if robot.listen_only else [PLANNER, GUARD])]
    capture, listener, *others = (
        NodeSpec.of(kind, namespace, values, base_remappings(values)) for kind in (CAPTURE, *kinds)
    )
    if topic := values.get("audio_topic"):
        require_name(topic, "topic")
        for name in "device", "wav":
            if values.get(name):
                raise InputError(f"give either audio_topic or {name}")
    return [listener if topic else replace(listener, capture=capture), *others]


def base_remappings(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The topics that the base has in another place than the usual one."""
    robot = RobotSettings.pick(values)
    topics = {"cmd_vel": robot.cmd_vel_topic, "odom": robot.odom_topic, "scan": robot.scan_topic}
    for topic in topics.values():
        require_name(topic, "topic")
    moved = [(usual, topic) for usual, topic in topics.items() if topic != usual]
    return moved + (TF_REMAPPINGS if robot.tf_in_namespace else [])


def claim_sim_namespace(wanted: str = "") -> str:
    """`wanted`; or `sim`, then `sim_2` and so on, as other simulations of this user have them.

    The claim is for this domain, and lasts as long as the process.
    """
    import fcntl  # Offline commands import this module on Windows too.

    if wanted:
        require_name(wanted, "namespace")
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    for name in [wanted.strip("/")] if wanted else chain(["sim"], (f"sim_{n}" for n in count(2))):
        lock = f"{PACKAGE}-{os.getuid()}-{domain}-{name.replace('/', '.')}.lock"
        descriptor = os.open(Path(tempfile.gettempdir(), lock), os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
        else:
            return name
    raise InputError(f"another simulation runs in the namespace {wanted}")
