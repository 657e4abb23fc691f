"""Tells which legs in a scan have moved."""

from collections import deque
from typing import NamedTuple

import numpy as np

from audition_core.geometry import to_world
from audition_core.geometry.legs import legs_in
from audition_core.geometry.scans import Scan, scan_points
from audition_core.typing import Array

_SECTORS = 360
_SURE_SHARE = 0.9  # Of the lidar's range: within it, no return means nothing there.
_MOVED_M = 0.08
_AGES = (3, 12)  # The scans that one is compared with, counted back.


class View(NamedTuple):
    """One scan. Points are complex numbers, and `free_m` tells how far it saw in each degree."""

    time_s: float
    lidar: complex
    free_m: Array
    legs: Array
    moved: Array

    def room_m(self, points: Array) -> Array:
        """How far beyond each of `points` it saw."""
        offsets = points - self.lidar
        return self.free_m[_sectors(offsets)] - np.abs(offsets)


class Legs:
    """`newest` is the last scan's view."""

    def __init__(self) -> None:
        self._views: deque[View] = deque(maxlen=max(_AGES))

    @property
    def newest(self) -> View | None:
        """If there has been a scan."""
        return self._views[-1] if self._views else None

    def see(self, time_s: float, scan: Scan, poses: Array) -> None:
        """Take a scan, with the base's pose (beams, 3) at each beam."""
        returned = scan.returned
        ranges_m = np.where(returned, scan.ranges_m, _SURE_SHARE * scan.max_range_m)
        ends_m = to_world(poses, scan.origin_m + scan_points(scan.angles, ranges_m))
        lidar_m = to_world(poses[len(poses) // 2], scan.origin_m)
        ends, lidar = ends_m @ [1, 1j], complex(*lidar_m)
        # A beam without a return between two that have one has only lost it.
        beside = returned | np.roll(returned, 1) | np.roll(returned, -1)
        free_m = np.full(_SECTORS, np.inf)
        valid = (returned | ~beside) & ~np.isnan(scan.ranges_m)
        np.minimum.at(free_m, _sectors(ends[valid] - lidar), ranges_m[valid])
        free_m = np.minimum(free_m, np.minimum(np.roll(free_m, 1), np.roll(free_m, -1)))
        free_m[np.isinf(free_m)] = 0

        legs = legs_in(lidar_m, ends_m[returned])[:, :2] @ [1, 1j]
        earlier = [self._views[-age] for age in _AGES if age <= len(self._views)]
        moved = np.zeros(len(legs), bool)
        for view in earlier:
            moved |= view.room_m(legs) > _MOVED_M
        self._views.append(View(time_s, lidar, free_m, legs, moved))


def _sectors(offsets: Array) -> Array:
    return np.rint(np.angle(offsets) * (_SECTORS / (2 * np.pi))).astype(int) % _SECTORS
