"""The simulated world, advanced one tick at a time."""

from dataclasses import dataclass

import numpy as np

from audition_core.acoustics import RATE_HZ
from audition_core.arrays import Array
from audition_core.drive import DriveSettings
from audition_core.geometry import to_local, to_world
from audition_core.head_files import load_head
from sim_bridge import lidar
from sim_bridge.base import Base
from sim_bridge.placement import place
from sim_bridge.renderer import BLOCK, POSES_PER_BLOCK, Renderer
from sim_bridge.room import Room
from sim_bridge.settings import SceneSettings
from sim_bridge.sounds import Playlist, load_sounds

TICK_S = BLOCK / RATE_HZ
_LEVEL_AT_1M = 0.01  # Of full scale: leaves room for a door slam beside the head.


@dataclass(frozen=True)
class Sensed:
    """All that the robot learns in a tick: `ears` (BLOCK, 2) up to `time_s`, and the rest at it."""

    time_s: float
    first_sample: int
    ears: Array
    odometry: Array
    twist: Array
    ranges_m: Array


class Simulator:
    """A robot and a source in a room. One seed gives one world, whatever the robot does."""

    def __init__(self, settings: SceneSettings, drive: DriveSettings) -> None:
        places, sounds, tail, self._noise, wheels = np.random.default_rng(settings.seed).spawn(5)
        self.settings = settings
        size = (settings.room_length_m, settings.room_width_m, settings.room_height_m)
        self.room = Room(size, settings.t60_s)
        self.placement = place(settings, places)
        self.source_m = self.placement.source_m
        self._floor_m = np.array(size[:2])
        drift = wheels.choice([-1, 1], 2) * [settings.distance_drift, settings.turn_drift]
        self.base = Base(drive, self._floor_m, self.placement.start, drift)
        head = load_head(settings.true_head)
        pause_s = (settings.min_pause_s, settings.max_pause_s)
        self._playlist = Playlist(load_sounds(settings.sounds), pause_s, sounds)
        self._renderer = Renderer(self.room, head, self.source_m, settings.ear_height_m, tail)
        self._noise_level = 10 ** (-settings.snr_db / 20) / 2
        self.ticks = 0

    def step(self, command: Array) -> Sensed:
        """Drive the twist `command` for one tick."""
        path = self.base.drive(command, np.linspace(0, TICK_S, POSES_PER_BLOCK))
        ears = self._renderer.render(self._playlist.read(BLOCK), path)
        ears = ears + self._noise_level * self._noise.standard_normal((BLOCK, 2), np.float32)
        self.ticks += 1
        return Sensed(
            time_s=self.ticks * BLOCK / RATE_HZ,
            first_sample=(self.ticks - 1) * BLOCK,
            ears=(_LEVEL_AT_1M * ears).astype(np.float32),
            odometry=self.base.odometry,
            twist=self.base.odometry_twist,
            ranges_m=lidar.scan(self.base.pose, self._floor_m),
        )

    def in_odometry_frame(self, points_m: Array) -> Array:
        """Points (..., 2) of the room, placed so that they are right relative to the robot now."""
        return to_world(self.base.odometry, to_local(self.base.pose, points_m))

    @property
    def corners_m(self) -> Array:
        """The floor's corners (4, 2) in the room's frame."""
        return self._floor_m * [[0, 0], [1, 0], [1, 1], [0, 1]]
