"""A head: impulse responses from measured directions to two ears, and between those directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.spatial import ConvexHull

from audition_core.audio import RATE_HZ, SPEED_OF_SOUND_M_S
from audition_core.audio.spectra import phasors
from audition_core.geometry import about_ear_axis, unit_vectors
from audition_core.typing import Array

TAPS = 80
CENTRE_TAP = 20  # When a wave front would pass the middle of the head.


def sphere_delays_s(directions: Array, radius_m: float) -> Array:
    """Woodworth's arrival times (..., 2) at the left and right ear, from the sphere's centre."""
    facing = np.clip(directions[..., 1:2], -1, 1) * np.array([1.0, -1.0])
    return np.where(facing > 0, -facing, -np.arcsin(facing)) * (radius_m / SPEED_OF_SOUND_M_S)


def delay_filter(delay_s: Array, size: int) -> Array:
    """Spectra (..., size // 2 + 1) that delay a signal by `delay_s` (...)."""
    phase = (delay_s[..., None] * (-2 * np.pi * fft.rfftfreq(size, 1 / RATE_HZ))).astype(np.float32)
    return phasors(phase)


@dataclass(frozen=True, eq=False)
class Head:
    """Unit `directions` (n, 3) and their `responses` (n, 2, TAPS) at 16 kHz, left ear first.

    `radius_m` is that of the sphere whose interaural delays fit best.
    """

    directions: Array
    responses: Array
    radius_m: float

    def spectra(self, directions: Array, size: int) -> Array:
        """Transfer functions (m, 2, size // 2 + 1) for any unit `directions` (m, 3).

        The three measured neighbours are blended without the sphere's delays, which would
        otherwise make a comb filter, and the delays of the wanted direction are put back.
        """
        neighbours, weights = self._neighbours(directions)
        blended = np.einsum("mk,mket->met", weights, self._aligned[neighbours])
        delays = delay_filter(sphere_delays_s(directions, self.radius_m), size)
        return fft.rfft(blended, size) * delays

    def diffuse_covariance(self, size: int) -> Array:
        """The two ears' covariance (size // 2 + 1, 2, 2) in a diffuse field of unit power."""
        padded = np.pad(self._diffuse_correlation, ((0, size - 2 * TAPS + 1), (0, 0), (0, 0)))
        return fft.rfft(np.roll(padded, 1 - TAPS, 0), axis=0)

    @cached_property
    def _diffuse_correlation(self) -> Array:
        """Correlation (2 TAPS - 1, 2, 2) between the ears, averaged over a Fibonacci lattice."""
        index = np.arange(1000)
        lattice = unit_vectors(index * np.pi * (3 - 5**0.5), np.arcsin((index + 0.5) / 500 - 1))
        parts = (self.spectra(part, 4 * TAPS).astype(complex) for part in np.split(lattice, 10))
        products = [np.einsum("mif,mjf->fij", part, part.conj()) for part in parts]
        covariance = np.sum(products, axis=0) / len(lattice)
        return np.roll(fft.irfft(covariance, axis=0), TAPS - 1, 0)[: 2 * TAPS - 1]

    @cached_property
    def _aligned(self) -> Array:
        undo = delay_filter(-sphere_delays_s(self.directions, self.radius_m), 2 * TAPS)
        aligned = fft.irfft(fft.rfft(self.responses, 2 * TAPS) * undo)
        return np.asarray(aligned[..., :TAPS], np.float32)

    @cached_property
    def _mesh(self) -> tuple[Array, Array, Array]:
        """Triangles over the sphere: measurement indices, plane normals and corner inverses."""
        points, index = self.directions, np.arange(len(self.directions))
        if points[:, 0].min() > -0.2:  # Frontal half only: the back is taken as its mirror image.
            points, index = np.vstack([points, points * [-1, 1, 1]]), np.tile(index, 2)
        if points[:, 2].max() < 0.05 and points[:, 2].min() > -0.05:
            # A horizontal ring: each measurement stands for its whole cone of confusion.
            tilts = np.radians([0, -80, -60, -40, -20, 20, 40, 60, 80])[:, None]
            points = about_ear_axis(np.arctan2(points[:, 1], points[:, 0]), tilts).reshape(-1, 3)
            index = np.tile(index, len(tilts))
        elif points[:, 2].min() > -0.2:  # Upper half only.
            points, index = np.vstack([points, points * [1, 1, -1]]), np.tile(index, 2)
        hull = ConvexHull(points)
        solid = np.abs(np.linalg.det(points[hull.simplices])) > 1e-10
        corners, planes = hull.simplices[solid], hull.equations[solid]
        if planes[:, 3].max() > -0.05:
            raise ValueError("the directions do not surround the head")
        normals = (planes[:, :3] / -planes[:, 3:]).astype(np.float32)
        return index[corners], normals, np.linalg.inv(points[corners])

    def _neighbours(self, directions: Array) -> tuple[Array, Array]:
        """The measurements (m, 3) around each direction, and their barycentric weights."""
        corners, normals, inverses = self._mesh
        # A ray leaves the hull through the plane that it meets first, but several triangles
        # can share that plane.
        nearness = directions.astype(np.float32) @ normals.T
        nearest = np.flatnonzero(nearness >= nearness.max(1, keepdims=True) - 1e-5)
        ray, triangle = np.divmod(nearest, len(normals))  # Far quicker than `np.nonzero` in 2-D.
        weights = np.einsum("ki,kij->kj", directions[ray], inverses[triangle])
        order = np.lexsort((-weights.min(1), ray))
        best = order[np.searchsorted(ray[order], np.arange(len(directions)))]
        inside = np.maximum(weights[best], 0)
        return corners[triangle[best]], (inside / inside.sum(1, keepdims=True)).astype(np.float32)
