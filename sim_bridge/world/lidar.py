"""A planar lidar like the TurtleBot 3's: 360 beams from straight ahead, out to 3.5 m."""

import numpy as np

from audition_core.geometry.scans import scan_points
from audition_core.typing import Array
from sim_bridge.world.obstacles import NO_BOXES

BEAMS = np.radians(np.arange(360.0))
MIN_RANGE_M = 0.12
MAX_RANGE_M = 3.5


def scan(pose: Array, floor_m: Array, boxes: Array = NO_BOXES) -> Array:
    """Ranges (360,) to walls and boxes; infinite beyond its reach, as REP 117 asks."""
    rays = np.stack([np.cos(BEAMS + pose[2]), np.sin(BEAMS + pose[2])], axis=1)
    gaps = np.where(rays > 0, floor_m - pose[:2], pose[:2])
    ranges = np.min(gaps / np.maximum(np.abs(rays), 1e-9), axis=1)
    # A ray is in a box between the last of its slabs that it enters and the first that it leaves.
    slabs = (boxes - pose[:2]) / np.where(np.abs(rays) < 1e-9, 1e-9, rays)[:, None, None]
    enters, leaves = slabs.min(axis=2).max(axis=-1), slabs.max(axis=2).min(axis=-1)
    ranges = np.minimum(
        ranges, enters.min(axis=1, where=(enters > 0) & (enters < leaves), initial=np.inf)
    )
    return np.where(ranges <= MAX_RANGE_M, ranges, np.inf).astype(np.float32)


def returns(ranges_m: Array) -> Array:
    """The points (n, 2) that a `scan` has hit."""
    hit = np.isfinite(ranges_m) & (ranges_m > 0)
    return scan_points(BEAMS[hit], ranges_m[hit])
