"""Which places are in sight of which sources."""

import numpy as np

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array

_OWN_DEPTH_M = 0.3  # The lidar sees a source's own front: a talker's legs, or a cabinet.


class Sight:
    """The first obstacle within `reach_m` in each of `rays` directions from `centres_m` (m, 2)."""

    def __init__(
        self,
        grid: OccupancyGrid | None,
        centres_m: Array,
        rays: int,
        reach_m: float,
        from_m: float = 0.0,
    ) -> None:
        self._centres, self.rays = centres_m @ [1, 1j], rays
        self._clear_m: Array = np.full((len(centres_m), rays), np.inf)
        if not grid:
            return
        occupied = np.pad(grid.occupied, 1)
        occupied[1:] |= occupied[:-1].copy()  # So that no ray slips through a slanting wall.
        occupied[[0, -1]] = False
        turn = np.exp(-1j * grid.origin[2]) / grid.resolution_m
        along_m = np.arange(from_m, reach_m, grid.resolution_m)
        steps = np.outer(np.exp(2j * np.pi * np.arange(rays) / rays) * turn, along_m)
        starts = (self._centres - complex(*grid.origin[:2])) * turn + (1 + 1j)
        cells = starts.astype(np.complex64)[:, None, None] + steps.astype(np.complex64)
        height, width = occupied.shape
        rows = np.clip(cells.imag, 0, height - 1).astype(np.int32)
        hits = occupied.take(rows * width + np.clip(cells.real, 0, width - 1).astype(np.int32))
        self._clear_m = np.where(hits.any(axis=2), along_m[hits.argmax(axis=2)], np.inf)

    @classmethod
    def of_sources(cls, grid: OccupancyGrid | None, sources_m: Array, reach_m: float) -> "Sight":
        """A source sees past its own front."""
        return cls(grid, sources_m, 36, reach_m, _OWN_DEPTH_M)

    def to(self, places_m: Array, beyond_m: float = 0.0) -> tuple[Array, Array, Array]:
        """For each centre and `places_m` (n, 2): the ray, the distance, and if it is seen."""
        offsets = (places_m @ [1, 1j] - self._centres[:, None]).astype(np.complex64)
        rays = np.rint(np.angle(offsets) * (self.rays / (2 * np.pi))).astype(int) % self.rays
        apart_m = np.abs(offsets)
        return rays, apart_m, apart_m < np.take_along_axis(self._clear_m, rays, 1) + beyond_m


def in_sight(here_m: Array, sources_m: Array, grid: OccupancyGrid | None) -> Array:
    """Which of `sources_m` (n, 2) have nothing before them but their own front."""
    return Sight(grid, here_m[None], 180, 8.0).to(sources_m, _OWN_DEPTH_M)[2][0]
