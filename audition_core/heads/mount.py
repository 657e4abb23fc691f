"""Where the head sits on the base."""

from dataclasses import dataclass

import numpy as np

from audition_core.geometry import compose
from audition_core.settings import Settings, setting
from audition_core.typing import Array


@dataclass(frozen=True)
class MountSettings(Settings):
    """The middle between the ears, in the base's frame."""

    ear_height_m: float = setting(1.0, "Height of the ears above the floor.", "m", (0.1, 1.9))
    head_x_m: float = setting(0.0, "How far the head is ahead of the axle.", "m", (-0.5, 0.5))
    head_y_m: float = setting(0.0, "How far it is to the left of the middle.", "m", (-0.5, 0.5))
    head_yaw_deg: float = setting(0.0, "How far it is turned to the left.", "deg", (-360, 360))

    def head_poses(self, base_poses: Array) -> Array:
        """The head's poses (..., 3) for those of the base."""
        mount = [self.head_x_m, self.head_y_m, np.radians(self.head_yaw_deg)]
        return compose(base_poses, np.array(mount, base_poses.dtype)) if any(mount) else base_poses
