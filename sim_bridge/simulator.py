"""The simulated world, advanced one tick at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.drive import DriveSettings
from audition_core.geometry import to_local, to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.heads.files import load_head
from audition_core.heads.head import Head
from audition_core.typing import Array
from sim_bridge.acoustics.ego_noise import EgoNoise
from sim_bridge.acoustics.home.renderer import Home, HomeRenderer
from sim_bridge.acoustics.home.source import Source
from sim_bridge.acoustics.home.surfaces import Surfaces
from sim_bridge.acoustics.renderer import BLOCK, POSES_PER_BLOCK, Renderer
from sim_bridge.acoustics.room import Room
from sim_bridge.acoustics.sounds import Fan, Playlist, load_sounds
from sim_bridge.settings import SceneSettings
from sim_bridge.world import lidar
from sim_bridge.world.base import Base
from sim_bridge.world.layout import Layout, random_stream
from sim_bridge.world.odometry import Odometer
from sim_bridge.world.placement import Placement
from sim_bridge.world.plan import Plan

TICK_S = BLOCK / RATE_HZ
_LEVEL_AT_1M = 0.01  # Of full scale: leaves room for a door slam beside the head.


@dataclass(frozen=True)
class Sensed:
    """All that the robot learns in a tick: `ears` (BLOCK, 2) up to `time_s`, and the rest at it."""

    time_s: float
    first_sample: int
    ears: Array
    odometry: Array
    ranges_m: Array


class Simulator(Layout):
    """A robot and a source indoors. One seed gives one world, whatever the robot does."""

    def __init__(
        self, settings: SceneSettings, drive: DriveSettings, placement: Placement | None = None
    ) -> None:
        super().__init__(settings, placement)
        stream = partial(random_stream, settings)
        odometer = Odometer(settings, drive.wheel_separation_m, stream("wheels"))
        self.base = Base(drive, self.plan, self.placement.start, odometer)
        self._lidar_noise = stream("lidar")
        self._noise, second = stream("noise"), stream("second source")
        head = load_head(settings.true_head)
        pause_s = (settings.min_pause_s, settings.max_pause_s)
        self._renderer_at = _acoustics(settings, self.plan, head)
        clips = load_sounds(settings.sounds)
        self._playlist = Playlist(clips, pause_s, stream("sounds"))
        self._renderer = self._renderer_at(self.source_m, self.placement.facing)
        self._others: list[tuple[Renderer | HomeRenderer, Callable[[int], Array]]] = []
        if settings.second_source != "none":
            gain = np.float32(10 ** (settings.second_source_db / 20))
            talks = settings.second_source == "talker"
            read = (Playlist(clips, pause_s, second) if talks else Fan(second)).read
            other = self._renderer_at(self.placement.second_source_m, self.placement.second_facing)
            self._others.append((other, lambda n: gain * read(n)))
        self._ego_noise = EgoNoise(head, drive, stream("ego-noise")) if settings.own_noise else None
        self._noise_level = 10 ** (-settings.snr_db / 20) / 2
        self.ticks = 0

    def step(self, command: Array) -> Sensed:
        """Drive the twist `command` for one tick."""
        return self.sense(self.base.drive(command, np.linspace(0, TICK_S, POSES_PER_BLOCK)))

    def sense(self, base_path: Array) -> Sensed:
        """Let one tick pass, in which the base has gone along `base_path` (POSES_PER_BLOCK, 3)."""
        path = self.settings.head_poses(base_path)
        if self.settings.move_at_s and self.ticks == round(self.settings.move_at_s / TICK_S):
            self._others.append((self._renderer, partial(np.zeros, dtype=np.float32)))  # Dies away.
            self.source_m = self.placement.moved_source_m
            self._renderer = self._renderer_at(self.source_m, self.placement.facing)
        ears = self._renderer.render(self._playlist.read(BLOCK) * self.settings.source_on, path)
        for renderer, read in self._others:
            ears += renderer.render(read(BLOCK), path)
        if self._ego_noise:
            level = 10 ** (self.settings.own_noise_db / 20) / 2
            ears += level * self._ego_noise.render(self.base.twist)
        ears = ears + self._noise_level * self._noise.standard_normal((BLOCK, 2), np.float32)
        ranges_m = lidar.scan(self.base.pose, self.plan)
        ranges_m += self._lidar_noise.normal(0, self.settings.lidar_noise_m, len(ranges_m))
        self.ticks += 1
        return Sensed(
            time_s=self.ticks * BLOCK / RATE_HZ,
            first_sample=(self.ticks - 1) * BLOCK,
            ears=(_LEVEL_AT_1M * ears).astype(np.float32),
            odometry=self.base.odometry,
            ranges_m=ranges_m,
        )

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


def _acoustics(
    settings: SceneSettings, plan: Plan, head: Head
) -> Callable[[Array, float], Renderer | HomeRenderer]:
    """What makes the renderer of a source, from its position and the yaw that it faces."""
    ears_m, rng = settings.ear_height_m, random_stream(settings, "tail")
    if not settings.is_home:
        size_m = (settings.room_length_m, settings.room_width_m, settings.room_height_m)
        room = Room(size_m, settings.t60_s)
        return lambda source_m, _: Renderer(room, head, source_m, ears_m, rng)
    surfaces = Surfaces.of(plan, settings.t60_s, random_stream(settings, "surfaces"))
    home, talks = Home(plan, surfaces, settings.t60_s, rng), settings.directivity == "talker"
    return lambda source_m, facing: HomeRenderer(
        home, head, Source(source_m, facing if talks else None), ears_m, rng
    )
