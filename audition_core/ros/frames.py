"""TF, where tf2_ros is installed. No estimate depends on it."""

from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.node import Node
from std_msgs.msg import Header

from audition_core.arrays import Array
from audition_core.quaternions import quaternion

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
