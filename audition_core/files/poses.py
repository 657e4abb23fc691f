"""Pose tables: `time,x,y,yaw` in seconds, metres and radians, TUM's format, and ROS's exports."""

from pathlib import Path

import numpy as np

from audition_core.errors import InputError
from audition_core.files.outputs import atomic
from audition_core.files.pose_checks import unit_fault
from audition_core.files.tables import Column, Table, read_columns
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array

_LARGEST = 1e10  # Room for Unix times and map grids.
_UNIX_TIMES_S = (1e9, 4e9)  # From 2001 to 2096.
_STEEPEST_DEG = 45.0
_TUM = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")


def _position(axis: str) -> Column:
    spellings = axis, f"[tp] ?{axis}", f"(.* )?pos(ition)? {axis}", f"(.* )?translation {axis}"
    return Column(axis, "m", (*spellings, f"pose {axis}"))


def _quaternion(part: str) -> Column:
    return Column(
        f"q{part}", "", (f"q ?{part}", f"(.* )?(quat(ernion)?|ori(entation)?|rotation) {part}")
    )


_STAMP = "(.* )?stamp(?! (nano|n)?secs?)"
# A message's own stamp is nearer the truth than the `%time` at which it was recorded.
_TIME = Column("time", "s", ("field header stamp", "time", "time ?stamp", "t", "ts", _STAMP))
_SECONDS = Column("time", "", ("(.*stamp )?sec(ond)?s?",))
_NANOSECONDS = Column("nanosec", "", ("(.*stamp )?(nano|n)secs?",))
_YAW = Column("yaw", "rad", ("yaw", "theta", "heading", "psi", "th", "θ", ".* (yaw|theta)"))
_X, _Y, _Z = map(_position, "xyz")
_QX, _QY, _QZ, _QW = map(_quaternion, "xyzw")
_LAYOUTS = [
    [*time, _X, _Y, *rest]
    for rest in ([_YAW], [_Z, _QX, _QY, _QZ, _QW], [_QX, _QY, _QZ, _QW], [_QZ, _QW])
    for time in ([_TIME], [_SECONDS, _NANOSECONDS], [_SECONDS])
]


def read_poses(path: Path) -> PoseTrack:
    """Read a track. Rows may be out of order or repeated."""
    table = read_columns(path, _LAYOUTS, headerless=[_TUM])
    try:
        rows = _rows(table)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    return PoseTrack.of(rows[:, 0], rows[:, 1:])


def write_poses(path: Path, rows: Array) -> None:
    """Write `rows` (n, 4) of time, x, y and yaw."""
    with atomic(path) as scratch:
        np.savetxt(scratch, rows, "%.6f", ",", header="time,x,y,yaw", comments="")


def unix_unit_s(time: float) -> float:
    """The unit of a Unix time in ms, µs or ns, which its size tells; 1 for any other number."""
    low, high = _UNIX_TIMES_S
    return next((unit for unit in (1e-3, 1e-6, 1e-9) if low < time * unit < high), 1.0)


def _rows(table: Table) -> Array:
    """Checked rows (n, 4) of time, x, y and yaw, in order."""
    columns = table.columns
    times = columns["time"] + 1e-9 * columns.get("nanosec", 0)
    if "time" not in table.with_unit:
        times = times * unix_unit_s(times.min())
    yaw = columns["yaw"] if "yaw" in columns else _yaw(columns)
    rows = np.unique(np.column_stack([times, columns["x"], columns["y"], yaw]), axis=0)
    if np.abs(rows[:, 0]).max() > _LARGEST:
        raise ValueError("the times are too large for seconds; name their unit, as in time_ns")
    if np.abs(rows).max() > _LARGEST:
        raise ValueError("holds numbers that are too large for metres or radians")
    clash = np.flatnonzero(np.diff(rows[:, 0]) == 0)
    if len(clash):
        raise ValueError(f"two different poses have the time {rows[clash[0], 0]:.15g} s")
    if len(rows) < 2:
        raise ValueError("holds one pose, and at least two are needed")
    sure_of_yaw = "yaw" in table.with_unit or "yaw" not in columns
    if fault := unit_fault(rows[:, 0], rows[:, 1:], sure_of_yaw=sure_of_yaw):
        raise ValueError(fault)
    return rows


def _yaw(columns: dict[str, Array]) -> Array:
    """From quaternions, which must be those of an upright base in a frame with z up."""
    x, y, z, w = (columns.get(f"q{part}", 0 * columns["qw"]) for part in "xyzw")
    norm = np.hypot(np.hypot(x, y), np.hypot(z, w))
    worst = np.abs(norm - 1).argmax()
    if abs(norm[worst] - 1) > 0.1:
        raise ValueError(f"the quaternion in row {worst + 1} has length {norm[worst]:.3g}, not 1")
    tilted = np.hypot(x, y) / norm > np.sin(np.radians(_STEEPEST_DEG) / 2)
    across_m = max(np.ptp(columns["x"]), np.ptp(columns["y"]), 0.5)
    if tilted.mean() > 0.1 or np.ptp(columns.get("z", 0)) > across_m:
        raise ValueError(
            "the poses are not those of an upright base on a floor; give x ahead and z up, "
            "not a camera's optical frame, and the quaternion as qx, qy, qz, qw"
        )
    return np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
