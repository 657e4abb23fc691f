"""A planar lidar like the TurtleBot 3's: 360 beams from straight ahead, out to 3.5 m."""

import numpy as np

from audition_core.geometry.scans import scan_points
from audition_core.typing import Array
from sim_bridge.world.faces import cross, headings
from sim_bridge.world.plan import Plan
from sim_bridge.world.walker import LEG_RADIUS_M, NO_LEGS

BEAMS = np.radians(np.arange(360.0))
MIN_RANGE_M = 0.12
MAX_RANGE_M = 3.5


def scan(pose: Array, plan: Plan, legs_m: Array = NO_LEGS, reach_m: float = MAX_RANGE_M) -> Array:
    """Ranges (360,) to walls, furniture and legs (n, 2); infinite out of reach, by REP 117."""
    rays = headings(BEAMS + pose[2])
    ranges_m, _ = plan.obstacles.cast(pose[:2], rays)
    for leg_m in legs_m - pose[:2]:
        ahead_m, inside_m2 = rays @ leg_m, LEG_RADIUS_M**2 - cross(rays, leg_m) ** 2
        hit = (ahead_m > 0) & (inside_m2 > 0)
        ranges_m[hit] = np.minimum(ranges_m[hit], ahead_m[hit] - np.sqrt(inside_m2[hit]))
    return np.where(ranges_m <= reach_m, ranges_m, np.inf).astype(np.float32)


def returns(ranges_m: Array) -> Array:
    """The points (n, 2) that a `scan` has hit."""
    hit = np.isfinite(ranges_m) & (ranges_m > 0)
    return scan_points(BEAMS[hit], ranges_m[hit])
