"""The simulated world, advanced one tick at a time."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.geometry import compose, to_local, to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.heads.files import load_head
from audition_core.typing import Array
from sim_bridge.acoustics.ego_noise import EgoNoise
from sim_bridge.acoustics.home.microphones import Microphones, OpenArray
from sim_bridge.acoustics.renderer import BLOCK, POSES_PER_BLOCK
from sim_bridge.settings import SceneSettings
from sim_bridge.sources import Sources
from sim_bridge.world import lidar
from sim_bridge.world.base import Base
from sim_bridge.world.faces import angles_of
from sim_bridge.world.layout import Layout, random_stream
from sim_bridge.world.odometry import Odometer
from sim_bridge.world.placement import Placement
from sim_bridge.world.walker import NO_LEGS, Walker, legs_of

TICK_S = BLOCK / RATE_HZ
_LEVEL_AT_1M = 0.01  # Of full scale: leaves room for a door slam beside the head.
_MOST_SOURCES = 17  # As many as the settings can ask for.
_FROM_WALLS_M, _FROM_ROBOT_M = 0.1, 0.4


@dataclass(frozen=True)
class Sensed:
    """All that the robot learns in a tick: `ears` (BLOCK, n) up to `time_s`, and the rest at it."""

    time_s: float
    first_sample: int
    ears: Array
    odometry: Array
    ranges_m: Array


class Simulator(Layout):
    """A robot and its sources. One seed gives one world; only a walker heeds the robot."""

    def __init__(
        self,
        settings: SceneSettings,
        drive: DriveSettings,
        placement: Placement | None = None,
    ) -> None:
        super().__init__(settings, placement)
        stream = partial(random_stream, settings)
        odometer = Odometer(settings, drive.wheel_separation_m, stream("wheels"))
        self.base = Base(drive, self.plan, self.placement.start, odometer)
        self._centre_m: Array = np.zeros(3)  # Waves are plane about it.
        ears: Microphones = load_head(settings.true_head)
        self._gains: Array = np.ones(2, np.float32)
        if array := settings.microphones():
            self._centre_m = array.centre_m
            faults = stream("microphones").standard_normal((len(array), 4))
            ears = OpenArray(array.positions_m + settings.mic_place_sigma_m * faults[:, :3])
            self._gains = 10 ** (settings.mic_gain_sigma_db * faults[:, 3] / 20)
        self._sources = Sources(self, ears, settings.ear_height_m + self._centre_m[2])
        self._walker = (
            Walker(self.plan, self.source_m[:2], stream("walker")) if settings.walk_m_s else None
        )
        self._ego_noise = EgoNoise(ears, drive, stream("ego-noise")) if settings.own_noise else None
        self._noise, self._lidar_noise = stream("noise"), stream("lidar")
        self._noise_level = 10 ** (-settings.snr_db / 20) / 2
        self.ticks = 0

    def step(self, command: Array) -> Sensed:
        """Drive the twist `command` for one tick."""
        times_s = np.linspace(0, TICK_S, POSES_PER_BLOCK)
        return self.sense(self.base.drive(command, times_s, self.legs_m))

    def sense(self, base_path: Array) -> Sensed:
        """Let one tick pass, in which the base has gone along `base_path` (POSES_PER_BLOCK, 3)."""
        self._move_the_source()
        path = compose(self.settings.head_poses(base_path), self._centre_m * [1, 1, 0])
        ears = self._sources.render(path)
        if self._ego_noise:
            level = 10 ** (self.settings.own_noise_db / 20) / 2
            ears += level * self._ego_noise.render(self.base.twist)
        ears = ears + self._noise_level * self._noise.standard_normal(ears.shape, np.float32)
        ranges_m = lidar.scan(self.base.pose, self.plan, self.legs_m)
        ranges_m += self._lidar_noise.normal(0, self.settings.lidar_noise_m, len(ranges_m))
        self.ticks += 1
        return Sensed(
            time_s=self.ticks * BLOCK / RATE_HZ,
            first_sample=(self.ticks - 1) * BLOCK,
            ears=(_LEVEL_AT_1M * self._gains * ears).astype(np.float32),
            odometry=self.base.odometry,
            ranges_m=ranges_m,
        )

    def put(self, index: int | None, place_m: Array) -> None:
        """Move one of `sources_m` to `place_m` (2,) of the plan, or with `None` add a talker there.

        It faces the robot, and walks no more.
        """
        at, count = self.placement, len(self.sources_m)
        to_robot_m = self.base.pose[:2] - place_m
        if index is None and count >= _MOST_SOURCES:
            raise InputError(f"a scene has at most {_MOST_SOURCES} sources")
        if index is not None and not 0 <= index < count:
            raise InputError("there is no such source")
        if not (np.abs(place_m) < 1e7).all() or self.plan.clearance_m(place_m) < _FROM_WALLS_M:
            raise InputError("there is no free floor at that place")
        if np.linalg.norm(to_robot_m) < _FROM_ROBOT_M:
            raise InputError("the robot stands at that place")
        position_m = np.append(place_m, self.sources_m[index or 0, 2])
        facing, talkers = float(angles_of(to_robot_m)), at.more_talkers.copy()
        if index is None:
            self._sources.add(position_m, facing)
            talkers = np.vstack([talkers, np.append(position_m, facing)])
        else:
            self._sources.move(position_m, facing, index)
            if index == 0:
                self.source_m, self._walker = position_m, None
            elif index < count - len(talkers):
                at = replace(at, second_source_m=position_m, second_facing=facing)
            else:
                talkers[index - count] = np.append(position_m, facing)
        self.placement = replace(at, more_talkers=talkers)

    def in_plan_frame(self, points_m: Array) -> Array:
        """The inverse of `in_odometry_frame`."""
        return to_world(self.base.pose, to_local(self.base.odometry, points_m))

    def in_odometry_frame(self, points_m: Array) -> Array:
        """Points (..., 2) of the plan, placed so that they are right relative to the robot now."""
        return to_world(self.base.odometry, to_local(self.base.pose, points_m))

    def in_odometry_pose(self, pose: Array) -> Array:
        """The same for a pose (3,)."""
        yaw = pose[2] + self.base.odometry[2] - self.base.pose[2]
        return np.append(self.in_odometry_frame(pose[:2]), yaw)

    def map(self) -> OccupancyGrid:
        """The plan as a user's map, placed so that it is right relative to the robot now."""
        return replace(self.plan.grid, origin=self.in_odometry_pose(self.plan.grid.origin))

    @property
    def legs_m(self) -> Array:
        """The middles (n, 2) of the legs that the lidar can see."""
        if self._walker:
            return self._walker.legs_m
        standing = np.append(self.source_m[:2], self.placement.facing)
        return legs_of(standing) if self.settings.source_legs else NO_LEGS

    def _move_the_source(self) -> None:
        settings = self.settings
        if settings.sound_until_s and self.ticks == round(settings.sound_until_s / TICK_S):
            self._sources.silence()
        if settings.move_at_s and self.ticks == round(settings.move_at_s / TICK_S):
            self.source_m = self.placement.moved_source_m
            self._sources.move(self.source_m, self.placement.facing)
        if self._walker and self.ticks * TICK_S < (settings.walk_until_s or np.inf):
            self._walker.walk(settings.walk_m_s * TICK_S, self.base.pose[:2])
            self.source_m = np.append(self._walker.pose[:2], self.source_m[2])
            self._sources.walk(self.source_m, self._walker.pose[2])
