"""Planar poses in ROS messages."""

from math import atan2, cos, hypot, sin
from typing import Any

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.typing import Array


def quaternion(yaw: float) -> dict[str, float]:
    """The fields of a geometry_msgs/Quaternion."""
    return {"w": cos(yaw / 2), "x": 0.0, "y": 0.0, "z": sin(yaw / 2)}


def planar_pose(pose: Any) -> Array:
    """The x, y and yaw of a geometry_msgs/Pose."""
    place, turn = pose.position, pose.orientation
    w, x, y, z = turn.w, turn.x, turn.y, turn.z
    if not (hypot(place.x, place.y) < 1e8 and 1e-3 < hypot(w, x, y, z) < 1e3):
        raise MalformedMessageError("the pose is not finite, or has no orientation")
    return np.array([place.x, place.y, atan2(2 * (w * z + x * y), w**2 + x**2 - y**2 - z**2)])
