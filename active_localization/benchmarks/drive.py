"""A simulated drive, recorded once, as the input of several benchmarks."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from active_localization.benchmarks.table import Check
from active_localization.evaluation.closed_loop import ClosedLoop
from active_localization.evaluation.trial import NEAR_M
from audition_core.audio import RATE_HZ
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array

# The source never counts as found, so the robot never rests: its busiest state, throughout.
RESTLESS = {"found_within_m": 0.01}


@dataclass(frozen=True)
class Drive:
    """`ears` (samples, 2), `ranges_m` (ticks, beams), and the truth in `track`'s frame."""

    ears: Array
    track: PoseTrack
    ranges_m: Array
    source_m: Array

    def write_ears(self, folder: Path) -> Path:
        """Leave the audio in `folder`."""
        soundfile.write(folder / "ears.wav", self.ears, RATE_HZ, "FLOAT")
        return folder / "ears.wav"

    def check(self, position_m: Array) -> Check:
        """An estimate against the truth."""
        return Check("position", float(np.linalg.norm(position_m - self.source_m)), NEAR_M, "m")


@cache
def recorded_drive(duration_s: float) -> Drive:
    """A search in the default scene."""
    loop, track = ClosedLoop(RESTLESS), PoseTrack()
    track.append(0.0, loop.simulator.base.odometry)
    ticks = list(loop.run(duration_s))
    for tick in ticks:
        track.append(tick.sensed.time_s, tick.sensed.odometry)
    return Drive(
        np.vstack([tick.sensed.ears for tick in ticks]),
        track,
        np.stack([tick.sensed.ranges_m for tick in ticks]),
        ticks[-1].talkers_m[0],
    )
