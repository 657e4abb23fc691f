"""Planar lidar scans."""

from dataclasses import dataclass

import numpy as np

from audition_core.arrays import Array
from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class LidarSettings(Settings):
    """The lidar. Its mount is used where TF does not give it."""

    drive_without_lidar: bool = setting(False, "Drive with no scans, blind to every obstacle.")
    lidar_x_m: float = setting(0.0, "How far the lidar is ahead of the axle.", "m", (-1, 1))
    lidar_yaw_deg: float = setting(0.0, "How far it is turned to the left.", "deg", (-360, 360))
    lidar_blind_m: float = setting(
        0.0,
        "Returns this near the axle are the robot's own, such as the head's mast.",
        "m",
        (0, 0.5),
    )

    @property
    def mount(self) -> Array:
        """The lidar's pose in the base's frame."""
        return np.array([self.lidar_x_m, 0.0, np.radians(self.lidar_yaw_deg)])


def scan_points(angles: Array, ranges_m: Array) -> Array:
    """The returns (n, 2) in the lidar's frame, of beams (n,) that have all hit something."""
    return ranges_m[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
