"""The differential drive: f(x, u) of the paper's Eq. 1."""

from dataclasses import dataclass

import numpy as np

from audition_core.settings import Settings, setting
from audition_core.typing import Array


@dataclass(frozen=True)
class DriveSettings(Settings):
    """The base. The defaults are a TurtleBot 3 Waffle's. A twist is (..., 2): m/s and rad/s."""

    max_speed_m_s: float = setting(0.26, "Top speed of either wheel.", "m/s", (0.01, 2))
    max_turn_rad_s: float = setting(1.82, "Top rate of turn.", "rad/s", (0.05, 10))
    wheel_separation_m: float = setting(0.287, "Distance between the wheels.", "m", (0.05, 2))
    footprint_radius_m: float = setting(0.22, "Radius of the base.", "m", (0.02, 0.5))
    max_acceleration_m_s2: float = setting(1.0, "Limit for either wheel.", "m/s²", (0.1, 100))

    def ramped(self, twist: Array, wanted: Array, elapsed_s: float) -> Array:
        """From `twist` (2,) as far towards `wanted` as the wheels may change in `elapsed_s`."""
        change = wanted - twist
        wheel_m_s = abs(change[0]) + abs(change[1]) * self.wheel_separation_m / 2
        allowed_m_s = self.max_acceleration_m_s2 * elapsed_s
        return wanted if wheel_m_s <= allowed_m_s else twist + change * allowed_m_s / wheel_m_s

    def twist(self, wheels: Array) -> Array:
        """The twist for left and right wheel commands (..., 2) in [-1, 1]."""
        left, right = np.moveaxis(wheels * self.max_speed_m_s, -1, 0)
        turn = (right - left) / self.wheel_separation_m
        return self.limited(np.stack([(left + right) / 2, turn], axis=-1))

    def limited(self, twist: Array) -> Array:
        """Slow `twist` down, on the same curve, until each wheel and the turn are in bounds."""
        speed, turn = np.abs(twist[..., :1]), np.abs(twist[..., 1:])
        wheel = speed + turn * self.wheel_separation_m / 2
        excess = np.maximum(wheel / self.max_speed_m_s, turn / self.max_turn_rad_s)
        return twist / np.maximum(excess, 1.0)


def advance(pose: Array, twist: Array, duration_s: float | Array) -> Array:
    """The pose after driving the exact arc of `twist`; the leading axes broadcast."""
    turn = twist[..., 1] * duration_s
    chord = twist[..., 0] * duration_s * np.sinc(turn / (2 * np.pi))
    course = pose[..., 2] + turn / 2
    x, y = pose[..., 0] + chord * np.cos(course), pose[..., 1] + chord * np.sin(course)
    return np.stack([x, y, pose[..., 2] + turn], axis=-1)
