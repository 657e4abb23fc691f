"""Poses and directions after REP 103: x ahead, y left, angles counter-clockwise in radians.

A pose is an array (..., 3) of x, y and yaw.
"""

import numpy as np
from numpy.typing import ArrayLike

from audition_core.typing import Array


def wrap(angle: ArrayLike) -> Array:
    """The same angle in [-pi, pi)."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def to_local(pose: Array, points: Array) -> Array:
    """Express `points` (..., 2) in the frame of `pose`; the leading axes broadcast."""
    dx, dy = points[..., 0] - pose[..., 0], points[..., 1] - pose[..., 1]
    cos, sin = np.cos(pose[..., 2]), np.sin(pose[..., 2])
    return _pairs(cos * dx + sin * dy, cos * dy - sin * dx)


def to_world(pose: Array, points: Array) -> Array:
    """The inverse of `to_local`."""
    x, y = points[..., 0], points[..., 1]
    cos, sin = np.cos(pose[..., 2]), np.sin(pose[..., 2])
    return _pairs(pose[..., 0] + cos * x - sin * y, pose[..., 1] + sin * x + cos * y)


def _pairs(x: Array, y: Array) -> Array:
    """For a few points, `np.stack` takes longer than the arithmetic."""
    pairs = np.empty((*x.shape, 2), x.dtype)
    pairs[..., 0], pairs[..., 1] = x, y
    return pairs


def compose(pose: Array, local: Array) -> Array:
    """The poses `local` (..., 3), given in the frame of `pose`, in the frame that `pose` is in."""
    yaw = pose[..., 2:] + local[..., 2:]
    return np.concatenate([to_world(pose, local), yaw], axis=-1)


def inverse(pose: Array) -> Array:
    """The pose (3,) of the frame that `pose` is in, in the frame of `pose`."""
    return np.append(to_local(pose, np.zeros(2)), -pose[2])


def azimuth_and_distance(pose: Array, points: Array) -> tuple[Array, Array]:
    """Where `points` (..., 2) lie for a listener at `pose`."""
    local = to_local(pose, points)
    return np.arctan2(local[..., 1], local[..., 0]), np.hypot(local[..., 0], local[..., 1])


def unit_vectors(azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> Array:
    """Directions (..., 3) from azimuth and elevation."""
    az, el = np.broadcast_arrays(azimuth, elevation)
    return np.stack([np.cos(el) * np.cos(az), np.cos(el) * np.sin(az), np.sin(el)], axis=-1)


def azimuth_and_elevation(vectors: Array) -> tuple[Array, Array]:
    """The inverse of `unit_vectors`, for vectors (..., 3) of any length."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def about_ear_axis(azimuth: ArrayLike, tilt: ArrayLike) -> Array:
    """Horizontal directions raised by `tilt` along their cone of confusion, as (..., 3)."""
    az, up = np.broadcast_arrays(azimuth, tilt)
    return np.stack([np.cos(az) * np.cos(up), np.sin(az), np.abs(np.cos(az)) * np.sin(up)], axis=-1)


def lateral_angle(azimuth: ArrayLike) -> Array:
    """The angle from the median plane, in [-pi/2, pi/2]: azimuth without front and back."""
    return np.arcsin(np.sin(azimuth))
