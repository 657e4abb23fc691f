"""TF, where tf2_ros is installed. No estimate depends on it unless `map_frame` is set."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from audition_core.errors import InputError
from audition_core.geometry.quaternions import planar_pose, quaternion
from audition_core.typing import Array

try:
    import tf2_ros
except ImportError:  # The ROS wheels on PyPI have none.
    tf2_ros = None


class Frames:
    """Broadcasts transforms, or does nothing without tf2_ros."""

    def __init__(self, node: Node, *, static: bool = False) -> None:
        self._broadcaster = None
        if tf2_ros:
            kind = tf2_ros.StaticTransformBroadcaster if static else tf2_ros.TransformBroadcaster
            self._broadcaster = kind(node)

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

    def __init__(self, node: Node) -> None:
        self._buffer = tf2_ros.Buffer() if tf2_ros else None
        self._listener = tf2_ros.TransformListener(self._buffer, node) if tf2_ros else None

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
        return found and planar_pose(
            SimpleNamespace(position=found.translation, orientation=found.rotation)
        )

    def is_upside_down(self, frame: str, parent: str) -> bool:
        """Whether the z axis of `frame` is known to point down in `parent`."""
        found = self._look_up(frame, parent)
        return bool(found and found.rotation.x**2 + found.rotation.y**2 > 0.5)

    def _look_up(self, frame: str, parent: str) -> Any:
        if self._buffer is None or not (frame and parent):
            return None
        try:
            return self._buffer.lookup_transform(parent, frame, Time()).transform
        except tf2_ros.TransformException:
            return None
