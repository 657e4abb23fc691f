"""A planar lidar like the TurtleBot 3's: 360 beams from straight ahead, out to 3.5 m."""

import numpy as np

from audition_core.geometry.scans import scan_points
from audition_core.typing import Array
from sim_bridge.world.faces import headings
from sim_bridge.world.plan import Plan

BEAMS = np.radians(np.arange(360.0))
MIN_RANGE_M = 0.12
MAX_RANGE_M = 3.5


def scan(pose: Array, plan: Plan) -> Array:
    """Ranges (360,) to walls and furniture; infinite beyond its reach, as REP 117 asks."""
    ranges_m, _ = plan.obstacles.cast(pose[:2], headings(BEAMS + pose[2]))
    return np.where(ranges_m <= MAX_RANGE_M, ranges_m, np.inf).astype(np.float32)


def returns(ranges_m: Array) -> Array:
    """The points (n, 2) that a `scan` has hit."""
    hit = np.isfinite(ranges_m) & (ranges_m > 0)
    return scan_points(BEAMS[hit], ranges_m[hit])
