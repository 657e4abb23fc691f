"""A simulated drive, recorded once, as the input of several benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from active_localization.benchmarks.table import Check
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.trial import NEAR_M
from audition_core.audio import RATE_HZ
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from sim_bridge.world import lidar

# The source never counts as found, so the robot never rests: its busiest state, throughout.
RESTLESS = {"found_within_m": 0.01}
# A TurtleBot 4's. Where walls are out of reach, the guard turns the base to look round, and a
# replayed base cannot obey.
LIDAR_REACH_M = 12.0
_ARRAY = {"mics": "respeaker_usb"}
_THREE_TALKERS = {"floor_plan": "flat", "rooms": 1, "more_talkers": 2}
CROWD = "three talkers, four microphones and a map"


@dataclass(frozen=True)
class Drive:
    """`ears` (samples, channels), `ranges_m` (ticks, beams), and the `settings` to hear them by.

    The talkers (n, 2) and the map, if the robot is given one, are in `track`'s frame.
    """

    ears: Array
    track: PoseTrack
    ranges_m: Array
    talkers_m: Array
    settings: Mapping[str, object]
    grid: OccupancyGrid | None

    def write_ears(self, folder: Path) -> Path:
        """Leave the audio in `folder`."""
        soundfile.write(folder / "ears.wav", self.ears, RATE_HZ, "FLOAT")
        return folder / "ears.wav"

    def check(self, position_m: Array) -> Check:
        """An estimate against the nearest talker."""
        error_m = float(np.linalg.norm(self.talkers_m - position_m, axis=1).min())
        return Check("position", error_m, NEAR_M, "m")


@cache
def recorded_drive(duration_s: float, *, crowd: bool = False) -> Drive:
    """A search in the default scene, or in a furnished room with the `CROWD`."""
    settings = _ARRAY if crowd else {}
    loop, track = (
        ClosedLoop({**RESTLESS, **settings, **(_THREE_TALKERS if crowd else {})}),
        PoseTrack(),
    )
    if grid := loop.simulator.map() if crowd else None:
        loop.perception.see_map(grid)
    world, ticks, scans_m = loop.simulator, [], []
    track.append(0.0, world.base.odometry)
    for tick in loop.run(duration_s):
        ticks.append(tick)
        scans_m.append(lidar.scan(world.base.pose, world.plan, world.legs_m, LIDAR_REACH_M))
        track.append(tick.sensed.time_s, tick.sensed.odometry)
    return Drive(
        np.vstack([tick.sensed.ears for tick in ticks]),
        track,
        np.stack(scans_m),
        ticks[-1].talkers_m,
        settings,
        grid,
    )
