"""The upright faces of walls and furniture, and the rays that hit them."""

from itertools import pairwise

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from audition_core.typing import Array

_PAIRS_AT_ONCE = 32_000  # Of a ray and a face; they stay in the processor's cache.
_SEAM_M = 1e-5  # Faces overlap by this much, so that no ray slips between two.


def _rings(area: shapely.Geometry) -> list[Array]:
    """The closed outlines (points, 2) of an area, each with the area on its left."""
    parts = (orient(part) for part in shapely.get_parts(area) if part.area)
    return [np.array(ring.coords) for part in parts for ring in (part.exterior, *part.interiors)]


def cross(first: Array, second: Array) -> Array:
    """Positive where `second` (..., 2) points to the left of `first` (..., 2)."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def headings(angles: Array) -> Array:
    """Unit vectors (..., 2)."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def angles_of(vectors: Array) -> Array:
    """The inverse of `headings`, for vectors of any length."""
    return np.arctan2(vectors[..., 1], vectors[..., 0])


class Faces:
    """Line segments `ends_m` (n, 2, 2). Each faces to its left, and is unseen from behind."""

    def __init__(self, ends_m: Array) -> None:
        self.ends_m = ends_m
        spans_m = ends_m[:, 1] - ends_m[:, 0]
        self.lengths_m = np.linalg.norm(spans_m, axis=1)
        self.along = spans_m / self.lengths_m[:, None]
        self.normals = self.along[:, ::-1] * [-1, 1]
        self.levels_m = np.sum(self.normals * ends_m[:, 0], axis=1)
        self._middles_m = np.sum(self.along * ends_m.mean(axis=1), axis=1)

    @classmethod
    def around(cls, area: shapely.Geometry, *, inwards: bool = True) -> "Faces":
        """Those that look into an area, or out of it."""
        sides_m = np.reshape([side for ring in _rings(area) for side in pairwise(ring)], (-1, 2, 2))
        return cls(sides_m if inwards else sides_m[:, ::-1])

    def __len__(self) -> int:
        return len(self.ends_m)

    def cast(self, origins_m: Array, rays: Array) -> tuple[Array, Array]:
        """How far (n,) unit `rays` (n, 2) go, and which face they hit. A miss goes to infinity.

        `origins_m` is (n, 2), or (2,) for all.
        """
        reach_m, hit = np.empty(len(rays)), np.empty(len(rays), int)
        faces = np.arange(len(self))
        if origins_m.ndim == 1 and (facing := self.normals @ origins_m >= self.levels_m).any():
            faces = faces[facing]
        normals, along, levels_m = self.normals[faces].T, self.along[faces].T, self.levels_m[faces]
        middles_m, halves_m = self._middles_m[faces], self.lengths_m[faces] / 2 + _SEAM_M
        step = max(_PAIRS_AT_ONCE // len(faces), 1)
        for first in range(0, len(rays), step):
            some = slice(first, first + step)
            start_m = origins_m if origins_m.ndim == 1 else origins_m[some]
            closing = rays[some] @ -normals
            ranges_m = (start_m @ normals - levels_m) / np.maximum(closing, 1e-12)
            aside_m = rays[some] @ along * ranges_m
            aside_m += start_m @ along - middles_m
            missed = (np.abs(aside_m) > halves_m) | (closing <= 1e-12) | (ranges_m < -_SEAM_M)
            np.putmask(ranges_m, missed, np.inf)
            hit[some] = ranges_m.argmin(axis=1)
            reach_m[some] = ranges_m[np.arange(len(ranges_m)), hit[some]]
        return reach_m, faces[hit]
