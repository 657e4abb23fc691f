"""Where bearings cross. All of it is in the horizontal plane but the height, which comes last.

A bearing is a ray from p along u. It misses a point x by nᵀ(x − p), with n at right angles to u,
and that miss has the variance (r σ)² at the range r, plus what the array's pose adds.
"""

from dataclasses import dataclass

import numpy as np

from array_triangulation.fusion.bearings import azimuth_sigmas
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from audition_core.geometry.ellipses import worst_sigma_m
from audition_core.typing import Array

_NEAREST_M = 0.3  # No array is a point.
_TAILS = 4.0  # Student's degrees of freedom.
_LINEAR = np.radians(2.5)
_DEEPEST = 3.5  # The logarithm of the grid's greatest range, over the fitted one.
_GRID = np.linspace(-1, 1, 33)


@dataclass(frozen=True)
class Place:
    """`position_m` (3,), the covariance (2, 2) of x and y, and χ² for each degree of freedom."""

    position_m: Array
    covariance: Array
    misfit: float

    @property
    def sigma_m(self) -> float:
        """The standard deviation along the worst direction."""
        return worst_sigma_m(self.covariance)


class Rays:
    """Some bearings (n,) in the site's frame."""

    def __init__(self, bearings: Array, poses: Poses, settings: FusionSettings) -> None:
        self.bearings, self._poses = bearings, poses
        self._reach_m = settings.max_range_m + poses.span_m
        self.arrays = bearings["array"]
        self.origins_m = poses.places_m[self.arrays, :2]
        angles = bearings["azimuth"] + poses.yaws[self.arrays]
        self._along = np.column_stack([np.cos(angles), np.sin(angles)])
        self._across = self._along[:, ::-1] * [-1, 1]
        lasting = poses.lasting(np.radians(settings.doa_sigma_deg))
        self._sigmas = azimuth_sigmas(bearings, lasting[self.arrays])

    def crossings(self) -> tuple[Array, Array]:
        """The pairs (P, 2) that cross ahead of both their arrays, in range, and where (P, 2)."""
        first, second = np.nonzero(self.arrays[:, None] < self.arrays)
        sines = np.sum(self._along[first] * self._across[second], axis=1)
        gaps_m = self.origins_m[second] - self.origins_m[first]
        misses_m = np.sum(gaps_m * self._across[[second, first]], axis=2)
        ranges_m = misses_m / np.where(sines == 0, np.nan, sines)
        valid = ((ranges_m > 0) & (ranges_m < self._reach_m)).all(axis=0)
        points_m = self.origins_m[first] + ranges_m[0, :, None] * self._along[first]
        return np.column_stack([first, second])[valid], points_m[valid]

    def misses(self, pairs: Array, points_m: Array) -> Array:
        """How far each ray passes from each crossing (P, n), in variances; infinite from behind."""
        offsets_m = points_m[:, None] - self.origins_m
        ranges_m = np.sum(offsets_m * self._along, axis=2)
        pose = self._poses.sigmas[self.arrays] ** 2
        variances = np.maximum(ranges_m, _NEAREST_M) ** 2 * (self._sigmas**2 + pose[:, 2])
        variances += pose[:, :2].mean(axis=1)
        # An error of one ray of a pair slides the crossing along the other.
        sines = (self._along @ self._across.T) ** 2
        own = np.take_along_axis(variances, pairs, axis=1)
        slides = np.sum(own[..., None] * sines[pairs[:, ::-1]], axis=1)
        variances += slides / sines[pairs[:, :1], pairs[:, 1:]]
        squares = np.sum(offsets_m * self._across, axis=2) ** 2 / variances
        return np.where((ranges_m > 0) & (ranges_m < self._reach_m), squares, np.inf)

    def fit(self, members: Array) -> Place | None:
        """Generalized least squares over some of the rays. None if it is not ahead of them."""
        across, along, origins_m = (a[members] for a in (self._across, self._along, self.origins_m))
        count = len(members)
        levels_m, weights = np.sum(across * origins_m, axis=1), np.eye(count)
        poses = self._pose_covariance(members)
        for remaining in range(3 if count > 2 else 1, -1, -1):
            (xx, xy), (_, yy) = across.T @ weights @ across
            if xx * yy - xy**2 <= 1e-12 * (xx + yy) ** 2:
                return None
            covariance = np.array([[yy, -xy], [-xy, xx]]) / (xx * yy - xy**2)
            point_m = covariance @ (across.T @ weights @ levels_m)
            ranges_m = np.sum((point_m - origins_m) * along, axis=1)
            if remaining:
                weights = self._weights(members, np.maximum(np.abs(ranges_m), _NEAREST_M), poses)
        # A bird beside one array may well be put just behind it.
        behind_m = -worst_sigma_m(covariance) if count > 2 else 0
        if (
            ranges_m.min() <= behind_m
            or np.sum(ranges_m <= 0) > 1
            or ranges_m.max() > self._reach_m
        ):
            return None
        misses_m = across @ point_m - levels_m
        misfit = float(misses_m @ weights @ misses_m) / max(count - 2, 1)
        position_m = np.r_[point_m, self._height_m(members, ranges_m.clip(0))]
        return Place(position_m, covariance * max(misfit, 1), misfit)

    def posterior(self) -> Place:
        """As `fit` over all the rays, but for large errors summed on a polar grid.

        Errors have heavy tails, and with several degrees a range is far from linear in them.
        """
        members, place = np.arange(len(self.arrays)), self.fit(np.arange(len(self.arrays)))
        if place and self._poses.lasting()[self.arrays].max() < _LINEAR:
            return place
        near_m = place.position_m[:2] if place else self.origins_m.mean(axis=0)
        ranges_m = np.linalg.norm(near_m - self.origins_m, axis=1).clip(_NEAREST_M)
        # Each ray's own error: what it shares with the others moves the point, and is no miss.
        poses = self._pose_covariance(members)
        variances = 1 / np.diag(self._weights(members, ranges_m, poses)) / ranges_m**2
        first = int(ranges_m.argmin())
        depth = 5 * place.sigma_m / ranges_m[first] if place else np.inf
        radii_m = ranges_m[first] * np.exp(min(depth, _DEEPEST) * _GRID)[:, None]
        width = min(6 * np.sqrt(variances[first]), np.pi)
        angles = np.arctan2(*self._along[first, ::-1]) + width * _GRID
        points = complex(*self.origins_m[first]) + (radii_m * np.exp(1j * angles)).ravel()
        offsets = points[:, None] - self.origins_m @ [1, 1j]
        squares = np.angle(offsets * (self._along @ [1, -1j])) ** 2 / variances
        logs = -(_TAILS + 1) / 2 * np.log1p(squares / (_TAILS - 2)).sum(axis=1)
        # Birds are as common everywhere, but far ones are seldom heard.
        heard = 1 / (1 + (np.abs(offsets).min(axis=1) / (self._poses.span_m / 2)) ** 3)
        weights = np.exp(logs - logs.max()) * np.repeat(radii_m**2, len(_GRID)) * heard
        weights /= weights.sum()
        # The median of the range, which its long tail does not pull outwards.
        shares = weights.reshape(len(_GRID), -1).sum(axis=1)
        radius_m = np.interp(0.5, np.cumsum(shares) - shares / 2, radii_m[:, 0])
        angle = weights @ np.tile(angles, len(_GRID))
        point_m = self.origins_m[first] + radius_m * np.array([np.cos(angle), np.sin(angle)])
        apart_m = np.c_[points.real, points.imag] - point_m
        spread = (weights * apart_m.T) @ apart_m
        if place:  # The poses' shared errors.
            values, vectors = np.linalg.eigh(place.covariance - spread)
            spread += (vectors * values.clip(0)) @ vectors.T
        ranges_m = np.linalg.norm(point_m - self.origins_m, axis=1)
        misfit = float(squares.sum(axis=1).min()) / max(len(members) - 2, 1)
        return Place(np.r_[point_m, self._height_m(members, ranges_m)], spread, misfit)

    def elevation_miss(self, members: Array, position_m: Array) -> float:
        """The worst error in the cosine of the elevation, beyond the bearing's own error.

        That cosine is what a level array measures, and as well as it does the azimuth.
        """
        offsets_m = position_m - self._poses.places_m[self.arrays[members]]
        cosines = np.hypot(*offsets_m.T[:2]) / np.linalg.norm(offsets_m, axis=1)
        own = self.bearings[members]
        misses = np.abs(cosines - np.cos(own["elevation"]))
        return max(float((misses - np.hypot(own["systematic"], own["random"])).max()), 0.0)

    def _pose_covariance(self, members: Array) -> tuple[Array, Array, Array]:
        """Of what the poses add to some rays' misses: by shifts, by both, and by turns."""
        arrays, (x, y) = self.arrays[members], self._across[members].T
        own = self._poses.covariance.reshape(len(self._poses), 3, -1, 3)[arrays[:, None], :, arrays]
        shifts = x[:, None, None] * own[:, :, 0] + y[:, None, None] * own[:, :, 1]
        return shifts[..., 0] * x + shifts[..., 1] * y, shifts[..., 2], own[..., 2, 2]

    def _weights(self, members: Array, ranges_m: Array, poses: tuple[Array, Array, Array]) -> Array:
        """The inverse of the covariance of some rays' misses."""
        both = poses[1] * ranges_m
        noise = poses[0] + both + both.T + poses[2] * ranges_m * ranges_m[:, None]
        return np.linalg.inv(noise + np.diag(ranges_m * self._sigmas[members]) ** 2)

    def _height_m(self, members: Array, ranges_m: Array) -> float:
        elevations = np.clip(self.bearings["elevation"][members], -1.5, 1.5)
        heights_m = self._poses.places_m[self.arrays[members], 2] + ranges_m * np.tan(elevations)
        weights = np.cos(elevations) ** 4 / (ranges_m**2 + 1)
        return float(weights @ heights_m / weights.sum())
