"""A talker who walks about a home, on two legs that the lidar sees."""

import numpy as np

from audition_core.geometry import to_world
from audition_core.typing import Array
from sim_bridge.world.faces import angles_of
from sim_bridge.world.plan import Plan, points_in
from sim_bridge.world.routes import reachable, tour

NO_LEGS = np.empty((0, 2))
LEG_RADIUS_M = 0.06
_BODY_RADIUS_M = 0.25
_GOALS = 30
_HIPS_M, _STRIDE_M = 0.2, 1.0
_KEEPS_OFF_M = 0.7  # From the robot's middle.


def legs_of(pose: Array, swing_m: float = 0.0) -> Array:
    """The middles (2, 2) of the shins of someone at `pose`."""
    return to_world(pose, np.outer([1, -1], [swing_m, _HIPS_M / 2]))


class Walker:
    """Takes the shortest way from one random place to the next, and turns back before the robot."""

    def __init__(self, plan: Plan, start_m: Array, rng: np.random.Generator) -> None:
        area = reachable(plan, start_m, _BODY_RADIUS_M)
        self._route_m = tour(area, np.vstack([start_m, points_in(area, _GOALS, rng)]))
        self._marks_m = np.append(
            0, np.linalg.norm(np.diff(self._route_m, axis=0), axis=1).cumsum()
        )
        self._along_m, self._sense = 0.0, 1
        self.pose: Array = np.append(start_m, angles_of(self._route_m[1] - start_m))

    def walk(self, distance_m: float, robot_m: Array) -> None:
        """Go on by `distance_m`, or else turn round."""
        along_m = self._along_m + self._sense * distance_m
        next_m = np.array([np.interp(along_m, self._marks_m, axis) for axis in self._route_m.T])
        now_m, then_m = np.linalg.norm(np.array([self.pose[:2], next_m]) - robot_m, axis=1)
        if then_m < min(now_m, _KEEPS_OFF_M) or not 0 <= along_m <= self._marks_m[-1]:
            self._sense *= -1
        else:
            self._along_m, self.pose = along_m, np.append(next_m, angles_of(next_m - self.pose[:2]))

    @property
    def legs_m(self) -> Array:
        """Their middles (2, 2), at the height of a shin."""
        swing_m = _STRIDE_M / 6 * np.sin(2 * np.pi * self._along_m / _STRIDE_M)
        return legs_of(self.pose, swing_m)
