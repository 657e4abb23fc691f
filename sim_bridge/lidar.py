"""A planar lidar like the TurtleBot 3's: 360 beams from straight ahead, out to 3.5 m."""

import numpy as np

from audition_core.arrays import Array

BEAMS = np.radians(np.arange(360.0))
MIN_RANGE_M = 0.12
MAX_RANGE_M = 3.5


def scan(pose: Array, floor_m: Array) -> Array:
    """Ranges (360,) to the walls; infinite beyond the lidar's reach, as REP 117 asks."""
    rays = np.stack([np.cos(BEAMS + pose[2]), np.sin(BEAMS + pose[2])], axis=1)
    gaps = np.where(rays > 0, floor_m - pose[:2], pose[:2])
    ranges = np.min(gaps / np.maximum(np.abs(rays), 1e-9), axis=1)
    return np.where(ranges <= MAX_RANGE_M, ranges, np.inf).astype(np.float32)
