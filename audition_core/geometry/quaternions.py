"""Planar poses in ROS messages. transforms3d is the library under tf_transformations."""

from math import hypot
from typing import Any

import numpy as np
from transforms3d.euler import euler2quat, quat2euler

from audition_core.codec import MalformedMessageError
from audition_core.typing import Array


def quaternion(yaw: float) -> dict[str, float]:
    """The fields of a geometry_msgs/Quaternion."""
    return dict(zip("wxyz", map(float, euler2quat(0, 0, yaw)), strict=True))


def planar_pose(pose: Any) -> Array:
    """The x, y and yaw of a geometry_msgs/Pose."""
    x, y, turn = pose.position.x, pose.position.y, [getattr(pose.orientation, k) for k in "wxyz"]
    if not (hypot(x, y) < 1e8 and 1e-3 < hypot(*turn) < 1e3):
        raise MalformedMessageError("the pose is not finite, or has no orientation")
    return np.array([x, y, quat2euler(turn)[2]])
