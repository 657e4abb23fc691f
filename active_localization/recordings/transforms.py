"""The TF tree that a bag recorded, for the lidar's mount and the map's place."""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

import numpy as np
from transforms3d.affines import compose
from transforms3d.quaternions import quat2mat

from audition_core.typing import Array


class Transforms:
    """Each frame has one parent. A transform holds from its arrival until the next one's."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._history: dict[str, list[tuple[float, list[float]]]] = defaultdict(list)

    def add(self, arrival_s: float, message: Any) -> None:
        """Take a tf2_msgs/TFMessage. Of a frame that keeps moving, one pose a second is kept."""
        for each in message.transforms:
            history = self._history[child := each.child_frame_id.lstrip("/")]
            shift, turn = each.transform.translation, each.transform.rotation
            numbers = [shift.x, shift.y, shift.z, turn.w, turn.x, turn.y, turn.z]
            if np.isfinite(numbers).all() and (not history or arrival_s > history[-1][0] + 1):
                self._parents[child] = each.header.frame_id.lstrip("/")
                history.append((arrival_s, numbers))

    def pose_of(self, frame: str, parent: str, arrival_s: float) -> tuple[Array, bool] | None:
        """The planar pose of `frame` in one of its ancestors, and whether it is upside down."""
        frame, matrix = frame.lstrip("/"), np.eye(4)
        for _ in range(len(self._parents) + 1):
            if frame == parent.lstrip("/"):
                yaw = np.arctan2(matrix[1, 0], matrix[0, 0])
                return np.append(matrix[:2, 3], yaw), bool(matrix[2, 2] < 0)
            if frame not in self._parents:
                break
            history = self._history[frame]
            numbers = history[max(bisect_right(history, arrival_s, key=lambda row: row[0]) - 1, 0)][
                1
            ]
            matrix = compose(numbers[:3], quat2mat(numbers[3:]), np.ones(3)) @ matrix
            frame = self._parents[frame]
        return None
