"""Pose tables: `time,x,y,yaw` in seconds, metres and radians."""

from pathlib import Path

import numpy as np

from audition_core.arrays import Array
from audition_core.errors import InputError
from audition_core.geometry import wrap
from audition_core.output_files import atomic
from audition_core.pose_track import PoseTrack
from audition_core.tables import read_table

_COLUMNS = {"time": "s", "x": "m", "y": "m", "yaw": "rad"}
_FASTEST_TURN_RAD_S = 6.0
_LARGEST = 1e10  # Room for Unix times and map grids.


def read_poses(path: Path) -> PoseTrack:
    """Read a track. Rows may be out of order or repeated."""
    rows = np.unique(read_table(path, _COLUMNS), axis=0)
    if np.abs(rows).max() > _LARGEST:
        raise InputError(f"{path}: holds numbers that are too large for seconds, metres or radians")
    clash = np.flatnonzero(np.diff(rows[:, 0]) == 0)
    if len(clash):
        raise InputError(f"{path}: two different poses have the time {rows[clash[0], 0]:g} s")
    if len(rows) < 2:
        raise InputError(f"{path}: holds one pose, and at least two are needed")
    if _yaw_is_in_degrees(rows):
        raise InputError(
            f"{path}: yaw looks like degrees; give radians, or call the column yaw_deg"
        )
    return PoseTrack.of(rows[:, 0], rows[:, 1:])


def write_poses(path: Path, rows: Array) -> None:
    """Write `rows` (n, 4) of time, x, y and yaw."""
    with atomic(path) as scratch:
        np.savetxt(scratch, rows, "%.6f", ",", header=",".join(_COLUMNS), comments="")


def _yaw_is_in_degrees(rows: Array) -> bool:
    """Unwrapped radians also grow large, so the size of the numbers does not tell."""
    yaw = rows[:, 3]
    if np.abs(yaw).max() <= 2 * np.pi + 0.01:
        return False
    steps = np.diff(rows, axis=0)
    travel = np.hypot(steps[:, 1], steps[:, 2])
    if travel.sum() > 0.3:
        # A wheeled base moves along its heading, forwards or backwards.
        course = np.arctan2(steps[:, 2], steps[:, 1])
        as_radians, as_degrees = (
            np.average(np.cos(2 * (course - angle[:-1] - wrap(np.diff(angle)) / 2)), weights=travel)
            for angle in (yaw, np.radians(yaw))
        )
        if max(as_radians, as_degrees) > 0.8 and abs(as_radians - as_degrees) > 0.1:
            return bool(as_degrees > as_radians)
    turns = np.abs(steps[:, 3])
    too_fast = (turns > _FASTEST_TURN_RAD_S * steps[:, 0]) | (turns > 2 * np.pi + 1)
    return bool(turns[too_fast].sum() > max(0.5 * turns.sum(), 4 * np.pi))
