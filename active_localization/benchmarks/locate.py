"""`locate`, from its two files to its answer, against the recording's own length."""

import tempfile
from collections import deque
from pathlib import Path

import numpy as np

from active_localization.benchmarks.drive import CROWD, Drive, recorded_drive
from active_localization.benchmarks.table import Line, figure
from active_localization.benchmarks.timing import timed
from active_localization.configuration.loading import configure
from active_localization.offline import replay
from active_localization.recordings.recording import open_recording
from audition_core.files.poses import write_poses
from audition_core.typing import Array
from binaural_frontend.settings import InputSettings


def measure(duration_s: float = 60.0, rounds: int = 3) -> list[Line]:
    """Python's start and the imports are left out: they do not grow with the recording."""
    one, crowd = recorded_drive(duration_s), recorded_drive(duration_s, crowd=True)
    return [
        line("locate", "`locate`", one, rounds, 80),
        line("locate_crowd", f"`locate` with {CROWD}", crowd, rounds, 25),
    ]


def line(key: str, work: str, drive: Drive, rounds: int, target: float) -> Line:
    """By the median of some `rounds`."""
    with tempfile.TemporaryDirectory() as folder:
        ears, poses = drive.write_ears(Path(folder)), Path(folder, "poses.csv")
        write_poses(poses, np.column_stack([drive.track.times_s, drive.track.poses]))
        results = [timed(lambda: _position_m(ears, poses, drive)) for _ in range(rounds)]
    cpu_s, duration_s = float(np.median([cpu_s for cpu_s, _ in results])), drive.track.end_s
    return Line(
        key,
        f"{work}, against real time",
        duration_s / cpu_s,
        "×",
        f"{figure(cpu_s, 's')} for a drive of {duration_s:g} s",
        [drive.check(results[-1][1])],
        at_least=target,
    )


def _position_m(ears: Path, poses: Path, drive: Drive) -> Array:
    sights = [(0.0, drive.grid)] if drive.grid else []
    with open_recording(ears, poses, settings=InputSettings.pick(drive.settings)) as recording:
        values = configure("default", None, drive.settings)
        (last,) = deque(replay(recording.blocks, recording.track, values, sights), maxlen=1)
    return last.belief.position_m if last.belief else np.full(2, np.nan)
