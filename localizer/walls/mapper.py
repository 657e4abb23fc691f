"""Keeps a local grid, and takes the drift out of odometry by matching scans to it.

There is no loop closure: the grid need only hold for the minute or two of a search.
"""

import numpy as np
from scipy.spatial import KDTree

from audition_core.geometry import compose, to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import Scan, scan_points
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from localizer.walls.local_grid import REACH_M, LocalGrid

_MATCH_EVERY_S = 0.25
_STILL = 0.005  # In metres and radians.
_ADD_EVERY_M, _ADD_EVERY_S = 0.25, 2.0
_SURE_SHARE = 0.85  # Of the lidar's range: within it, no return means nothing there.
_FEWEST_POINTS, _MOST_POINTS = 20, 120
_NEIGHBOURS = 7
_POINT_SIGMA_M = 0.04
_SCALES_M = (0.25, 0.08, 0.04, 0.04)  # Of Cauchy's weights. The first takes in a slip of 15°.
_ODOMETRY_SIGMAS = np.array([0.01, 0.01, 0.02])  # Between two matches: x, y and yaw.
_LEAST_RELIANCE = 0.1
_FADING = 0.95
_TO_JUDGE = np.array([0.4, 1.0])  # Metres and radians of driving, before the mount is judged.


class Mapper:
    """`origin` is the pose of the odometry's frame in the grid's, which does not drift."""

    def __init__(self) -> None:
        self.origin: Array = np.zeros(3)
        self._reliance: Array = np.ones(2)
        self._grid: LocalGrid | None = None
        self._snapshot: OccupancyGrid | None = None
        self._surfaces: _Surfaces | None = None
        self.mismounted = False
        """The scans have moved, but not as odometry did. They are no longer used."""
        self._working = np.zeros(360, bool)  # A beam that has never returned may be masked.
        self._moves = np.zeros((2, 2), complex)
        self._matched = self._added = -np.inf, np.full(3, np.inf)

    def reliance(self, time_s: float) -> Array:
        """The shares (2,) of odometry's errors in heading and in distance that the scans leave."""
        return self._reliance if time_s - self._matched[0] < 1 else np.ones(2)

    def grid(self) -> OccupancyGrid | None:
        """What has been seen. It is the same object until there is more."""
        if self._grid and not self._snapshot:
            self._snapshot = self._grid.grid()
        return self._snapshot

    def see(self, time_s: float, scan: Scan, track: PoseTrack) -> None:
        """Take a scan that ended at `time_s`, which the odometry's `track` covers."""
        if self.mismounted or time_s - self._matched[0] < _MATCH_EVERY_S:
            return
        poses = track.at(time_s - scan.ages_s)
        pose = poses[len(poses) // 2]
        moved = np.abs(pose - self._matched[1]).max() > _STILL
        step = pose - self._matched[1]
        self._matched = time_s, pose if moved else self._matched[1]
        driven_m = np.linalg.norm(pose[:2] - self._added[1][:2])
        adding = driven_m > _ADD_EVERY_M or time_s - self._added[0] > _ADD_EVERY_S
        degrees = np.rint(np.degrees(scan.angles)).astype(int) % 360
        self._working[degrees[scan.returned]] = True
        known = self._working[degrees] & ~np.isnan(scan.ranges_m)
        if not (moved or adding) or not known.any():
            return
        returned = scan.returned[known]
        ranges_m = np.where(returned, scan.ranges_m[known], _SURE_SHARE * scan.max_range_m)
        ends_m = to_world(poses[known], scan.origin_m + scan_points(scan.angles[known], ranges_m))
        if moved:
            self._correct(pose, step, ends_m[returned & (ranges_m < REACH_M)])
        if adding and not self.mismounted:
            lidar = complex(*to_world(compose(self.origin, pose), scan.origin_m))
            self._grid = self._grid or LocalGrid(lidar)
            self._grid.add(lidar, to_world(self.origin, ends_m) @ [1, 1j], returned)
            points = self._grid.surfaces(lidar)
            self._surfaces = _Surfaces(points) if len(points) >= _FEWEST_POINTS else None
            self._added, self._snapshot = (time_s, pose), None

    def _correct(self, pose: Array, driven: Array, points_m: Array) -> None:
        self._reliance = np.ones(2)
        if not self._surfaces or len(points_m) < _FEWEST_POINTS:
            return
        base = compose(self.origin, pose)
        arms = (to_world(self.origin, points_m) - base[:2]) @ [1, 1j]
        arms = arms[:: len(arms) // _MOST_POINTS + 1].copy()  # See CONTRIBUTING.md on views.
        step, covariance = self._surfaces.match(complex(*base[:2]), arms)
        turned = to_world(np.append(base[:2], step[2]), self.origin[:2] - base[:2])
        self.origin = np.append(turned + step[:2], self.origin[2] + step[2])
        ahead = np.array([np.cos(base[2]), np.sin(base[2])])
        left = np.array([covariance[2, 2], ahead @ covariance[:2, :2] @ ahead])
        self._reliance = np.maximum(np.sqrt(left) / _ODOMETRY_SIGMAS[[2, 0]], _LEAST_RELIANCE)
        self._check_mount(
            np.array([complex(*driven[:2]) * np.exp(1j * self.origin[2]), driven[2]]), step
        )

    def _check_mount(self, driven: Array, correction: Array) -> None:
        """Regress the scans' shifts and turns on odometry's. Wheels that spin give about 0."""
        seen = driven + np.array([complex(*correction[:2]), correction[2]])
        self._moves = _FADING * self._moves + [
            seen * np.exp(-1j * np.angle(driven)),
            np.abs(driven),
        ]
        ratios = self._moves[0] / (self._moves[1] + 1e-9)
        wrong = (np.abs(ratios) > 0.5) & (np.abs(np.angle(ratios)) > np.radians(35))
        if (wrong & (self._moves[1].real > _TO_JUDGE)).any():
            self.mismounted, self.origin, self._reliance = True, np.zeros(3), np.ones(2)
            self._grid = self._snapshot = None


class _Surfaces:
    """Points (n,) as complex numbers, each with the line through its neighbours."""

    def __init__(self, points: Array) -> None:
        self._tree = KDTree(np.c_[points.real, points.imag])
        near = points[self._tree.query(self._tree.data, _NEIGHBOURS)[1]]
        self._centres = near.mean(axis=1)
        near -= self._centres[:, None]
        moment = np.sum(near**2, axis=1)
        self._normals = 1j * np.exp(0.5j * np.angle(moment))
        self._straight = np.abs(moment) > 0.8 * np.sum(np.abs(near) ** 2, axis=1)

    def match(self, centre: complex, arms: Array) -> tuple[Array, Array]:
        """The shift and the turn (3,) that put `centre + arms` on the lines, and their covariance.

        This is point-to-line ICP, with odometry as its prior.
        """
        step, prior = np.zeros(3), np.diag(_ODOMETRY_SIGMAS**-2)
        for scale_m in _SCALES_M:
            turned = arms * np.exp(1j * step[2])
            points = centre + complex(*step[:2]) + turned
            gaps_m, index = self._tree.query(np.c_[points.real, points.imag])
            normals = self._normals[index]
            residuals_m = ((points - self._centres[index]) * normals.conj()).real
            slopes = np.stack([normals.real, normals.imag, (1j * turned * normals.conj()).real])
            used = self._straight[index] & (gaps_m < 3 * scale_m)
            weighted = slopes * (used / (1 + (residuals_m / scale_m) ** 2) / _POINT_SIGMA_M**2)
            covariance = np.linalg.inv(weighted @ slopes.T + prior)
            step = step - covariance @ (weighted @ residuals_m + prior @ step)
        return step, covariance
