"""What the localizer shows in RViz: the sources, the listener and its trajectory."""

from collections import deque

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from audition_core.geometry import compose
from audition_core.geometry.ellipses import ellipse_outline
from audition_core.heads.mount import MountSettings
from audition_core.ros.markers import lines, solid
from audition_core.ros.messages import header, pose_message
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array
from localizer.listing.source import Source
from localizer.localizer import Report, State

_TRAIL_POSES = 1000
_TRAIL_STEP_M = 0.05
_TRAIL_PERIOD_S = 0.5
_GREY = (0.35, 0.35, 0.38, 1.0)
_COLOURS = {
    State.SILENT: (0.6, 0.6, 0.6, 1.0),
    State.SEARCHING: (1.0, 0.5, 0.1, 1.0),
    State.FOUND: (0.1, 0.8, 0.3, 1.0),
}
_SKIN = (0.85, 0.75, 0.65, 1.0)


class Display:
    """Messages are built only while someone subscribes, and all are in the estimate's frame."""

    def __init__(self, node: SettingsNode, mount: MountSettings) -> None:
        self._mount = mount
        self._ellipse = node.publisher(MarkerArray, "source/ellipse")
        self._sources = node.publisher(MarkerArray, "source/markers")
        self._robot = node.publisher(MarkerArray, "robot/markers")
        self._trajectory = node.publisher(Path, "trajectory")
        self._trail: deque[tuple[Array, PoseStamped]] = deque(maxlen=_TRAIL_POSES)
        self._trail_s = -np.inf

    def clear(self) -> None:
        """Forget the trajectory."""
        self._trail.clear()

    def show(self, report: Report, frame: str) -> None:
        """Draw one report."""
        head, pose, height = header(report.time_s, frame), report.pose, self._mount.ear_height_m
        if not self._trail or np.linalg.norm(pose[:2] - self._trail[-1][0][:2]) > _TRAIL_STEP_M:
            self._trail.append((pose, PoseStamped(header=head, pose=pose_message(pose))))
        due = abs(report.time_s - self._trail_s) > _TRAIL_PERIOD_S
        if due and self._trajectory.get_subscription_count():
            self._trail_s = report.time_s
            self._trajectory.publish(Path(header=head, poses=[entry[1] for entry in self._trail]))

        if self._ellipse.get_subscription_count():
            belief = report.belief
            outlines = np.array(
                [ellipse_outline(belief.position_m, belief.covariance)] if belief else []
            )
            colour = _COLOURS[max(report.state, State.SEARCHING)]
            ellipse = lines(head, "95% ellipse", outlines, height, 0.02, colour)
            self._ellipse.publish(MarkerArray(markers=[ellipse]))

        if self._sources.get_subscription_count():
            markers = [Marker(header=head, action=Marker.DELETEALL)]
            for source in report.sources:
                markers += self._markers(head, source, source.id == report.main_id)
            self._sources.publish(MarkerArray(markers=markers))

        if self._robot.get_subscription_count():
            face = self._mount.head_poses(pose)
            left, right = compose(face, np.array([[0, 0.085, 0], [0, -0.085, 0]]))
            parts = [
                ("base", Marker.CYLINDER, pose, 0.07, (0.3, 0.3, 0.14), _GREY),
                ("mast", Marker.CYLINDER, face, height / 2, (0.03, 0.03, height), _GREY),
                ("head", Marker.SPHERE, face, height, (0.19, 0.16, 0.22), _SKIN),
                ("nose", Marker.ARROW, face, height, (0.25, 0.025, 0.025), _SKIN),
                ("left ear", Marker.SPHERE, left, height, (0.05, 0.03, 0.07), (0.2, 0.4, 1.0, 1.0)),
                (
                    "right ear",
                    Marker.SPHERE,
                    right,
                    height,
                    (0.05, 0.03, 0.07),
                    (1.0, 0.2, 0.2, 1.0),
                ),
            ]
            self._robot.publish(MarkerArray(markers=[solid(head, *part) for part in parts]))

    def _markers(self, head: Header, source: Source, main: bool) -> list[Marker]:
        belief, colour, name = source.belief, _COLOURS[source.state], f"source {source.id}"
        z, pose = self._mount.ear_height_m + belief.height_m, np.append(belief.position_m, 0)
        outline = ellipse_outline(belief.position_m, belief.covariance)[None]
        kind = Marker.TEXT_VIEW_FACING
        label = solid(head, f"{name}: label", kind, pose, z + 0.2, (0.15, 0.15, 0.15), colour)
        label.text = f"{source.id}{'*' * main}"
        return [
            solid(head, name, Marker.SPHERE, pose, z, (0.1, 0.1, 0.1), colour),
            lines(head, f"{name}: 95% ellipse", outline, z, 0.02, colour),
            label,
        ]
