"""The kinds of node, and so all the settings that there are."""

from dataclasses import dataclass

from active_localization.configuration.settings import (
    ReportSettings,
    RobotSettings,
    SiteGraphSettings,
    ViewSettings,
)
from array_triangulation.settings import (
    ArrayNodeSettings,
    FusionSettings,
    ListenerSettings,
    LiveSiteSettings,
    SurveySettings,
)
from audition_core.audio_table import AudioTopicSettings
from audition_core.drive import DriveSettings
from audition_core.geometry.scans import LidarSettings
from audition_core.heads.mount import MountSettings
from audition_core.microphones.settings import MicrophoneSettings
from audition_core.runtime.link import LinkSettings, PoseSettings
from audition_core.settings import Settings
from binaural_frontend.settings import CaptureSettings, FrontendSettings, InputSettings
from localizer.settings import LocalizerSettings
from mce_planner.guard.settings import GuardSettings
from mce_planner.settings import PlannerSettings
from sim_bridge.settings import RunSettings, SceneSettings
from sim_bridge.site.settings import SiteSceneSettings


@dataclass(frozen=True)
class NodeKind:
    """A node's name, its class, and the settings that it reads."""

    name: str
    target: str
    settings: tuple[type[Settings], ...]


BRIDGE = NodeKind(
    "sim_bridge", "sim_bridge.node:BridgeNode", (SceneSettings, DriveSettings, RunSettings)
)
FRONTEND = NodeKind("binaural_frontend", "binaural_frontend.node:FrontendNode", (FrontendSettings,))
LOCALIZER = NodeKind(
    "localizer", "localizer.node:LocalizerNode", (LocalizerSettings, PoseSettings, LidarSettings)
)
PLANNER = NodeKind(
    "mce_planner",
    "mce_planner.node:PlannerNode",
    (
        PlannerSettings,
        DriveSettings,
        MountSettings,
        LidarSettings,
        PoseSettings,
        GuardSettings,
        MicrophoneSettings,
    ),
)
REPORTER = NodeKind(
    "sim_reporter",
    "active_localization.graph.reporter.node:ReporterNode",
    (ReportSettings, RunSettings, PlannerSettings, MicrophoneSettings),
)
CAPTURE = NodeKind(
    "ear_capture",
    "binaural_frontend.capture_node:CaptureNode",
    (CaptureSettings, AudioTopicSettings),
)
GUARD = NodeKind(
    "guard", "mce_planner.guard.node:GuardNode", (GuardSettings, DriveSettings, LidarSettings)
)
GAZEBO_EARS = NodeKind("gazebo_ears", "sim_bridge.gazebo.node:GazeboEarsNode", BRIDGE.settings)
CALIBRATOR = NodeKind(
    "calibrator",
    "active_localization.calibration.node:CalibratorNode",
    (GuardSettings, InputSettings),
)
ARRAY = NodeKind(
    "array_listener",
    "array_triangulation.ros.array_node:ArrayNode",
    (ListenerSettings, ArrayNodeSettings, AudioTopicSettings),
)
MULTI_ARRAY = NodeKind(
    "multi_array",
    "array_triangulation.ros.site_node:MultiArrayNode",
    (FusionSettings, LiveSiteSettings),
)
SIM_SITE = NodeKind("sim_site", "sim_bridge.site.node:SiteNode", (SiteSceneSettings,))
VIEWER = NodeKind("viewer", "active_localization.viewer.node:ViewerNode", (ViewSettings,))
NODES = (
    CAPTURE,
    FRONTEND,
    LOCALIZER,
    PLANNER,
    GUARD,
    BRIDGE,
    REPORTER,
    ARRAY,
    MULTI_ARRAY,
    SIM_SITE,
    VIEWER,
)
# Each node has one of its own name. `ears` holds two, so that the sound stays in one process.
EXECUTABLES = {kind.name: (kind,) for kind in (*NODES, GAZEBO_EARS)} | {"ears": (FRONTEND, CAPTURE)}
ALL_SETTINGS: tuple[type[Settings], ...] = (
    *dict.fromkeys(kind for node in NODES for kind in node.settings),
    RobotSettings,
    SurveySettings,
    SiteGraphSettings,
    LinkSettings,
)
