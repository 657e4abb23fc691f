"""Stamped tables as `sensor_msgs/PointCloud2`, to and from NumPy structured arrays.

A column is a named field and a row is a point. Nothing here imports ROS, so a message may come
from rclpy or out of a bag.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from audition_core.typing import Array

# By PointField's `datatype`.
_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], start=1))


class MalformedMessageError(ValueError):
    """A message does not hold what its topic promises."""


@lru_cache(maxsize=64)
def layout(dtype: np.dtype[Any]) -> list[dict[str, Any]]:
    """The arguments of a PointField for each column."""
    codes = {np.dtype(f"<{name}"): code for code, name in _TYPES.items()}
    return [
        {
            "name": name,
            "offset": at,
            "datatype": codes[kind.base],
            "count": int(np.prod(kind.shape)),
        }
        for name, (kind, at, *_) in (dtype.fields or {}).items()
    ]


def decode(cloud: Any) -> Array:
    """The rows of a PointCloud2, with the columns that it declares."""
    order = ">" if cloud.is_bigendian else "<"
    try:
        dtype = np.dtype(
            {
                "names": [field.name for field in cloud.fields],
                "formats": [
                    (order + _TYPES[field.datatype], () if field.count == 1 else (field.count,))
                    for field in cloud.fields
                ],
                "offsets": [field.offset for field in cloud.fields],
                "itemsize": cloud.point_step,
            }
        )
        if not cloud.width * cloud.height:
            return np.zeros(0, dtype)
        if not cloud.point_step or cloud.width * cloud.height * cloud.point_step > len(cloud.data):
            raise ValueError("it holds less data than it declares")
        strides = (cloud.row_step, cloud.point_step)
        return np.ndarray((cloud.height, cloud.width), dtype, cloud.data, strides=strides).ravel()
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise MalformedMessageError(f"not a valid table: {error}") from error


def decode_as(cloud: Any, dtype: np.dtype[Any]) -> Array:
    """The rows with just the columns of `dtype`, found by name."""
    rows = decode(cloud)
    if rows.dtype == dtype:
        return rows.copy()
    table = np.zeros(len(rows), dtype)
    for name in dtype.names or ():
        if name not in (rows.dtype.names or ()) or rows[name].shape != table[name].shape:
            raise MalformedMessageError(f"the table has no column {name} of the right size")
        with np.errstate(all="ignore"):
            table[name] = rows[name]
    return table


def stamp_s(message: Any) -> float:
    """The time in a message's header."""
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)
