"""Planar poses in ROS messages. transforms3d is the library under tf_transformations."""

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
    turn = np.array([getattr(pose.orientation, part) for part in "wxyz"])
    place = np.array([pose.position.x, pose.position.y])
    if not (np.abs(place) < 1e8).all() or not (np.abs(turn) < 1e3).all() or turn @ turn < 1e-6:
        raise MalformedMessageError("the pose is not finite, or has no orientation")
    return np.append(place, quat2euler(turn)[2])
