"""Builds the standard messages that several nodes send."""

import array
from collections.abc import Mapping

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Pose, Quaternion, Twist
from nav_msgs.msg import MapMetaData
from nav_msgs.msg import OccupancyGrid as GridMessage
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from audition_core.codec import layout
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.quaternions import quaternion
from audition_core.typing import Array

_LAST_S = 2**31 - 1  # That a ROS time can hold.


def stamp(time_s: float) -> Time:
    """A ROS time."""
    seconds, nanoseconds = divmod(round(min(max(time_s, 0), _LAST_S) * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def header(time_s: float, frame: str) -> Header:
    """A header."""
    return Header(stamp=stamp(time_s), frame_id=frame)


def point(xy: Array, z: float = 0.0) -> Point:
    """A point from the first two of `xy`."""
    return Point(x=float(xy[0]), y=float(xy[1]), z=float(z))


def pose_message(pose: Array, z: float = 0.0) -> Pose:
    """A pose from x, y and yaw."""
    return Pose(position=point(pose, z), orientation=Quaternion(**quaternion(pose[2])))


def twist_message(twist: Array) -> Twist:
    """A twist from speed and rate of turn."""
    message = Twist()
    message.linear.x, message.angular.z = map(float, twist)
    return message


def table_message(rows: Array, time_s: float, frame: str) -> PointCloud2:
    """A structured array, encoded as `audition_core.codec` reads it."""
    return PointCloud2(
        header=header(time_s, frame),
        height=1,
        width=len(rows),
        fields=[PointField(**field) for field in layout(rows.dtype)],
        point_step=rows.itemsize,
        row_step=rows.nbytes,
        data=array.array("B", rows.tobytes()),  # Anything else is checked byte by byte.
        is_dense=True,
    )


def grid_message(grid: OccupancyGrid, head: Header) -> GridMessage:
    """A map."""
    height, width = grid.cells.shape
    info = MapMetaData(
        resolution=grid.resolution_m, width=width, height=height, origin=pose_message(grid.origin)
    )
    return GridMessage(header=head, info=info, data=array.array("b", grid.cells.tobytes()))


def status_message(
    name: str, ok: bool, message: str, values: Mapping[str, object]
) -> DiagnosticStatus:
    """A diagnostic status."""
    return DiagnosticStatus(
        level=DiagnosticStatus.OK if ok else DiagnosticStatus.WARN,
        name=name,
        message=message,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
