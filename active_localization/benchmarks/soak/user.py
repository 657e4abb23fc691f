"""What the user asks of the robot during a soak, and how the talkers move about."""

from contextlib import suppress
from itertools import cycle

import numpy as np

from audition_core.errors import InputError
from audition_core.typing import Array
from sim_bridge.simulator import Simulator
from sim_bridge.world.plan import largest, points_in

GOAL = "goal"
SERVICES = ("approach", "locate", "face", "follow", "start")
# A robot that stands has no trajectory, and hears no range.
_ORDERS = (GOAL, "approach", GOAL, "locate", "face", GOAL, "follow", GOAL, "start")
_PATIENCE_S = 30.0
_REACTION_S = 3.0  # Sooner, and the guard would take a goal for one of a stream.
_MOVE_EVERY_S = 300.0
_ROOM_M = 0.5  # Round a goal or a talker.


class User:
    """Gives the next order when the last has ended or has lasted 30 s; repeats a refused one."""

    def __init__(self, world: Simulator, rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        self._floor = largest(world.plan.floor.buffer(-_ROOM_M))
        self._orders = cycle(_ORDERS)
        self._ordered_s = self._moved_s = 0.0
        self.order, self._begun = next(self._orders), False

    def wants_more(self, time_s: float, active: bool) -> bool:
        """Whether `order` is to be given now. The last may still be `active`."""
        self._begun |= active
        if due := time_s - self._ordered_s >= (_PATIENCE_S if active else _REACTION_S):
            self.order = next(self._orders) if self._begun else self.order
            self._ordered_s, self._begun = time_s, False
        return due

    def goal_m(self) -> Array:
        """In the odometry's frame."""
        return self._world.in_odometry_frame(self._free_place_m())

    def move_a_talker(self, time_s: float) -> None:
        """Now and then, so that sources are born and dropped."""
        if time_s - self._moved_s >= _MOVE_EVERY_S:
            self._moved_s = time_s
            with suppress(InputError):  # A tiny room has no such place.
                which = int(self._rng.integers(len(self._world.sources_m)))
                self._world.put(which, self._free_place_m())

    def _free_place_m(self) -> Array:
        """Of a few, the farthest from the robot and the talkers."""
        places_m = points_in(self._floor, 10, self._rng)
        taken_m = np.vstack([self._world.sources_m[:, :2], self._world.base.pose[:2]])
        return places_m[np.linalg.norm(places_m[:, None] - taken_m, axis=2).min(axis=1).argmax()]
