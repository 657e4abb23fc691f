"""How a base's wheels and gyro misjudge its motion."""

import numpy as np

from audition_core.typing import Array
from sim_bridge.settings import OdometrySettings

_GRIP_IN_A_SLIP = 0.3  # The share of its travel by which a slipping wheel still moves the base.
_BIAS_MEMORY_S = 100.0
_SIDES = np.array([-0.5, 0.5])


class Odometer:
    """Encoders count what the wheels turn, which is not quite what the floor gives them."""

    def __init__(
        self, settings: OdometrySettings, separation_m: float, rng: np.random.Generator
    ) -> None:
        self._settings, self._separation_m, self._rng = settings, separation_m, rng
        self._scales = 1 + rng.choice([-1, 1], 2) * [settings.distance_drift, settings.turn_drift]
        self._sizes = 1 + rng.choice([-1, 1]) * settings.wheel_mismatch * _SIDES
        # Slips are laid out along the way, so that they do not depend on the other draws.
        (self._floor,) = rng.spawn(1)
        self._to_next_slip = self._floor.exponential()
        self._to_slip_m = np.zeros(2)
        self._wander_deg_s = 0.0
        self._time_s = 0.0

    def on_the_floor(self, twist: Array, duration_s: float) -> Array:
        """How the base moves while its wheels turn as for `twist`."""
        settings = self._settings
        travel_m = (twist[0] + twist[1] * self._separation_m * _SIDES) * duration_s
        self._to_next_slip -= settings.slips_per_m * np.abs(travel_m).mean()
        if self._to_next_slip < 0:
            self._to_next_slip = self._floor.exponential()
            self._begin_slip(settings.slip_deg * self._floor.exponential())
        if settings.slip_at_s and self._time_s <= settings.slip_at_s < self._time_s + duration_s:
            self._begin_slip(settings.slip_deg)
        self._time_s += duration_s
        lost_m = np.minimum(self._to_slip_m, (1 - _GRIP_IN_A_SLIP) * np.abs(travel_m))
        self._to_slip_m -= lost_m
        creep_m = settings.wheel_noise * np.sqrt(np.abs(travel_m)) * self._rng.standard_normal(2)
        left, right = creep_m + (self._sizes - 1) * travel_m - np.sign(travel_m) * lost_m
        return (
            twist + np.array([(left + right) / 2, (right - left) / self._separation_m]) / duration_s
        )

    def measure(self, wheels: Array, moved: Array, duration_s: float) -> Array:
        """The odometry's twist, for the twists of the `wheels` and of the base as it `moved`."""
        settings = self._settings
        if settings.heading_from == "wheels":
            return wheels * self._scales
        noise, step = self._rng.standard_normal(2)
        kept = np.exp(-duration_s / _BIAS_MEMORY_S)
        self._wander_deg_s *= kept
        self._wander_deg_s += settings.gyro_wander_deg_s * np.sqrt(1 - kept**2) * step
        error_deg_s = settings.gyro_bias_deg_s + self._wander_deg_s
        error_deg_s += settings.gyro_noise_deg * noise / np.sqrt(duration_s)
        return np.array([wheels[0], moved[1]]) * self._scales + [0, np.radians(error_deg_s)]

    def _begin_slip(self, angle_deg: float) -> None:
        self._to_slip_m[self._floor.integers(2)] += np.radians(angle_deg) * self._separation_m
