"""An occupancy grid as sound meets it: what blocks, what reflects, and where a source can be."""

from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array

_SLIGHT_M = 0.45  # Sound passes round anything narrower, such as a leg.
_FURNITURE_M2 = 5.0  # Unseen floor that is enclosed, and no larger, is the inside of furniture.
_PATCH_M = 0.25  # A wall's direction is that of the surface within this.
# The prior odds of a source in a place, over those on free floor.
_OFF_THE_FLOOR, _UNEXPLORED, _OUTSIDE = 0.6, 0.2, 0.003
_ALCOVE_M = 0.25
_EIGHT = np.ones((3, 3), bool)


class Walls:
    """Points are complex numbers in the grid's parent frame. Beyond the grid, all is unknown."""

    def __init__(self, grid: OccupancyGrid) -> None:
        self._cell_m = grid.resolution_m
        self._turn = np.exp(-1j * grid.origin[2])
        self._border = round(_PATCH_M / self._cell_m) + 2
        self._corner = (
            complex(*grid.origin[:2]) - self._border * self._cell_m * (1 + 1j) / self._turn
        )
        occupied, self.free = (np.pad(layer, self._border) for layer in (grid.occupied, grid.free))
        self._shape = occupied.shape

        # Thickened, so that neither a ray nor a path slips between two returns.
        thick = _grown(occupied, 1)
        labels = ndimage.label(thick, _EIGHT)[0]
        spans = [
            max(part.stop - part.start for part in box) for box in ndimage.find_objects(labels)
        ]
        solid = np.append(False, np.array(spans) * self._cell_m > _SLIGHT_M)[labels]

        labels = ndimage.label(~thick)[0]
        cells, floor = (
            np.bincount(labels.ravel()),
            np.bincount(labels[self.free], None, labels.max() + 1),
        )
        enclosed = floor < 0.05 * cells
        enclosed[np.argmax(floor[1:]) + 1] = enclosed[0] = False
        small = cells * self._cell_m**2 < _FURNITURE_M2
        small[labels[0, 0]] = False
        furniture = (enclosed & small)[labels]
        self._shut_off = (enclosed & ~small)[labels] & (floor[labels] == 0)
        self._surface = occupied & solid & _grown(~occupied, 1)
        self.solid: Array = solid | furniture
        self.furniture: Array = furniture
        self.stout: Array = _grown(self.solid, 1)  # For steps of 0.25 m.
        self.unknown: Array = ~(self.free | thick | furniture)

    def cells(self, points: Array) -> Array:
        """Indices into the flattened layers."""
        local = (points - self._corner) * (self._turn / self._cell_m)
        rows = np.clip(local.imag, 0, self._shape[0] - 1).astype(np.int32)
        return rows * self._shape[1] + np.clip(local.real, 0, self._shape[1] - 1).astype(np.int32)

    def log_prior(self, points: Array) -> Array:
        """Of a source at `points` (n,); 0 on free floor."""
        cells = self.cells(points)
        logs, off = np.zeros(len(points)), np.flatnonzero(~self.free.take(cells))
        unseen = np.where(self._shut_off.take(cells[off]), _OUTSIDE, _UNEXPLORED)
        logs[off] = np.log(np.where(self.indoors(points[off]), _OFF_THE_FLOOR, unseen))
        return logs

    def indoors(self, points: Array) -> Array:
        """Which of `points` (n,) lie in the convex hull of the free floor, or just outside it."""
        local = (points - self._corner) * self._turn
        beyond_m = self._hull @ np.array([local.real, local.imag, np.ones(len(points))])
        return beyond_m.max(axis=0) < _ALCOVE_M

    def lines(self, points: Array) -> tuple[Array, Array, Array]:
        """The wall near each of `points` (n,): a point on it, its normal, and its straightness."""
        half = self._border - 2
        rows, columns = np.mgrid[-half : half + 1, -half : half + 1].reshape(2, -1)
        cells = self.cells(points)
        patch = self._surface.take(cells[:, None] + rows * self._shape[1] + columns, mode="clip")
        offsets = columns + 1j * rows
        sums = (
            patch.astype(np.float32) @ np.c_[offsets**0, offsets, offsets**2, np.abs(offsets) ** 2]
        )
        _, mean, moment, spread = (sums / np.maximum(sums[:, :1].real, 1)).T.copy()
        moment, spread = moment - mean**2, spread.real - np.abs(mean) ** 2
        centres = cells % self._shape[1] + 1j * (cells // self._shape[1]) + (0.5 + 0.5j) + mean
        normals = 1j * np.exp(0.5j * np.angle(moment)) / self._turn
        straightness = np.abs(moment) / (spread + 1)
        return self._corner + centres * self._cell_m / self._turn, normals, straightness

    @cached_property
    def _hull(self) -> Array:
        """The equations (sides, 3), from the two ends of each row of free cells."""
        rows = np.flatnonzero(self.free.any(axis=1))
        if not len(rows):
            return np.array([[0.0, 0.0, np.inf]])
        first, after = self.free[rows].argmax(1), self._shape[1] - self.free[rows, ::-1].argmax(1)
        ends = np.c_[np.append(first, after), np.tile(rows, 2)]
        return ConvexHull(np.vstack([ends, np.add(ends, [0, 1])]) * self._cell_m).equations


def _grown(cells: Array, by: int) -> Array:
    return ndimage.maximum_filter(cells, 2 * by + 1)
