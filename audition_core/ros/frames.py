"""TF, where tf2_ros is installed. No estimate depends on it unless `map_frame` is set."""

from time import monotonic
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml
from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.geometry.quaternions import planar_pose, quaternion
from audition_core.ros.node import SettingsNode
from audition_core.runtime.clocks import STARTED_OVER_S
from audition_core.typing import Array

try:
    import tf2_ros
except ImportError:  # The ROS wheels on PyPI have none.
    tf2_ros = None

_DISCOVERY_S = 3.0


class Frames:
    """Broadcasts transforms, or does nothing without tf2_ros."""

    def __init__(self, node: Node, *, static: bool = False) -> None:
        self._node, self._broadcaster = node, None
        if tf2_ros:
            kind = tf2_ros.StaticTransformBroadcaster if static else tf2_ros.TransformBroadcaster
            self._broadcaster = kind(node)

    def withdraw(self) -> None:
        """Broadcast no more, not even to a listener that joins later."""
        if self._broadcaster:
            self._node.destroy_publisher(self._broadcaster.pub_tf)
            self._broadcaster = None

    def send(self, parent: Header, child: str, pose: Array, z: float = 0.0) -> None:
        """Say that the frame `child` is at `pose` in the header's frame."""
        if self._broadcaster:
            message = TransformStamped(header=parent, child_frame_id=child)
            shift = message.transform.translation
            shift.x, shift.y, shift.z = float(pose[0]), float(pose[1]), float(z)
            message.transform.rotation = Quaternion(**quaternion(pose[2]))
            self._broadcaster.sendTransform(message)


class FrameListener:
    """Looks transforms up. Without tf2_ros it knows only that a frame is itself."""

    def __init__(self, node: SettingsNode) -> None:
        self._buffer = tf2_ros.Buffer() if tf2_ros else None
        self._listener = tf2_ros.TransformListener(self._buffer, node) if tf2_ros else None
        if self._listener:
            node.defer(self._listener.tf_sub)
        self._clock, self._looked_s = node.get_clock(), 0.0

    def close(self) -> None:
        """Stop listening."""
        if self._listener:
            self._listener.unregister()

    def require(self, purpose: str) -> None:
        """Fail if there is no TF."""
        if self._buffer is None:
            raise InputError(f"{purpose} needs tf2_ros, which comes with a ROS install")

    def pose_of(self, frame: str, parent: str) -> Array | None:
        """The newest pose of `frame` in `parent`, if it is known."""
        if frame and frame == parent:
            return np.zeros(3)
        found = self._look_up(frame, parent)
        return found and _planar(found)

    def is_upside_down(self, frame: str, parent: str) -> bool:
        """Whether the z axis of `frame` is known to point down in `parent`."""
        found = self._look_up(frame, parent)
        return bool(found and found.rotation.x**2 + found.rotation.y**2 > 0.5)

    def placement(self, frame: str) -> tuple[str, Array] | None:
        """The parent that someone gives `frame`, and its x, y, z and yaw there."""
        known = self._buffer and yaml.load(self._buffer.all_frames_as_yaml(), yaml.BaseLoader)
        parent = (known or {}).get(frame, {}).get("parent", "")
        if not (found := self._look_up(frame, parent)):
            return None
        x, y, yaw = _planar(found)
        return parent, np.array([x, y, found.translation.z, yaw])

    def _look_up(self, frame: str, parent: str) -> Any:
        if self._buffer is None or not (frame and parent):
            return None
        before_s, self._looked_s = self._looked_s, self._clock.now().nanoseconds * 1e-9
        if self._looked_s < before_s - STARTED_OVER_S:  # As a bag does. All news would seem old.
            self._buffer.clear()
        try:
            return self._buffer.lookup_transform(parent, frame, Time()).transform
        except tf2_ros.TransformException:
            return None


class DefaultFrame:
    """A static frame that is broadcast only while no one else, such as a URDF, places it."""

    def __init__(
        self, node: Node, listener: FrameListener, name: str, pose: Array, z: float
    ) -> None:
        self._node, self._listener, self._name = node, listener, name
        self._pose, self._z = pose, z
        self._from_s = monotonic() + _DISCOVERY_S
        self._sent: tuple[Frames, str] | None = None

    def offer(self, parent: str) -> None:
        """Call this now and then. `parent` is empty while it is not known."""
        if not (tf2_ros and parent) or monotonic() < self._from_s:
            return
        placed = self._listener.placement(self._name)
        if placed and not self._is_own(*placed):
            self._from_s = np.inf
            if self._sent:
                self._sent[0].withdraw()
        elif not self._sent:
            self._sent = Frames(self._node, static=True), parent
            self._sent[0].send(Header(frame_id=parent), self._name, self._pose, self._z)

    def _is_own(self, parent: str, place: Array) -> bool:
        offsets = [*(place[:3] - [*self._pose[:2], self._z]), wrap(place[3] - self._pose[2])]
        return bool(self._sent and self._sent[1] == parent and np.allclose(offsets, 0, atol=1e-6))


def _planar(transform: Any) -> Array:
    return planar_pose(
        SimpleNamespace(position=transform.translation, orientation=transform.rotation)
    )
