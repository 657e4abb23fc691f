"""The graph, described once. Launch files start it as processes, the command line in one."""

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from active_localization.settings import ReportSettings
from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.link import LinkSettings
from audition_core.mount import MountSettings
from audition_core.settings import Settings
from binaural_frontend.settings import FrontendSettings
from localizer.settings import LocalizerSettings
from mce_planner.settings import PlannerSettings
from sim_bridge.settings import RunSettings, SceneSettings

PACKAGE = "active_localization"
# Relative targets put ROS's global topics into the namespace, out of any real robot's hearing.
SIM_REMAPPINGS = [(f"/{topic}", topic) for topic in ("clock", "tf", "tf_static", "diagnostics")]


@dataclass(frozen=True)
class NodeKind:
    """A node's name, which is also its executable's, its class, and the settings that it reads."""

    name: str
    target: str
    settings: tuple[type[Settings], ...]


BRIDGE = NodeKind(
    "sim_bridge", "sim_bridge.node:BridgeNode", (SceneSettings, DriveSettings, RunSettings)
)
FRONTEND = NodeKind("binaural_frontend", "binaural_frontend.node:FrontendNode", (FrontendSettings,))
LOCALIZER = NodeKind(
    "localizer", "localizer.node:LocalizerNode", (LocalizerSettings, MountSettings)
)
PLANNER = NodeKind(
    "mce_planner", "mce_planner.node:PlannerNode", (PlannerSettings, DriveSettings, MountSettings)
)
REPORTER = NodeKind(
    "sim_reporter",
    "active_localization.node:ReporterNode",
    (ReportSettings, RunSettings, PlannerSettings),
)
SIM_NODES = (FRONTEND, LOCALIZER, PLANNER, BRIDGE, REPORTER)
ALL_SETTINGS: tuple[type[Settings], ...] = (
    *dict.fromkeys(kind for node in SIM_NODES for kind in node.settings),
    LinkSettings,
)


@dataclass(frozen=True)
class NodeSpec:
    """One node of a graph."""

    kind: NodeKind
    namespace: str
    parameters: dict[str, Any]
    remappings: list[tuple[str, str]] = field(default_factory=list)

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

    def remap_arguments(self) -> list[str]:
        """The ROS arguments that put the node in its place."""
        rules = [("__ns", "/" + self.namespace.strip("/")), *self.remappings]
        return ["--ros-args", *(part for old, new in rules for part in ("-r", f"{old}:={new}"))]


def sim_graph(values: Mapping[str, Any], namespace: str) -> list[NodeSpec]:
    """The simulated robot. The reporter comes first, and the graph ends when it does."""
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", "/" + namespace.strip("/")):
        raise InputError(
            f"the namespace {namespace!r} must be letters, digits and _, and start with a letter"
        )
    values = {**values, "listeners": 2}  # The front end and the reporter.
    return [
        NodeSpec.of(kind, namespace, {**values, "use_sim_time": kind is not BRIDGE}, SIM_REMAPPINGS)
        for kind in sorted(SIM_NODES, key=lambda kind: kind is not REPORTER)
    ]


def claim_sim_namespace() -> str:
    """`sim`, or `sim_2` and so on while other simulations of this user run in this domain.

    The claim lasts as long as the process.
    """
    import fcntl  # Offline commands import this module on Windows too.

    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    for number in count(1):
        name = "sim" if number == 1 else f"sim_{number}"
        lock = Path(tempfile.gettempdir()) / f"{PACKAGE}-{os.getuid()}-{domain}-{name}.lock"
        descriptor = os.open(lock, os.O_CREAT | os.O_RDONLY | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(descriptor)
    return name
