"""A floor plan as a grid of cells, laid out as in nav_msgs/OccupancyGrid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.geometry import compose, to_local, to_world
from audition_core.geometry.quaternions import planar_pose
from audition_core.typing import Array

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
# Cells may hold any percentage. These limits are those of Nav2's map saver.
_FREE_UP_TO, _OCCUPIED_FROM = 25, 65


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    """`cells` (rows, columns) are int8, with rows along y and columns along x.

    `origin` (3,) is the pose of the outer corner of cell [0, 0].
    """

    cells: Array
    resolution_m: float
    origin: Array

    @classmethod
    def of(cls, message: Any) -> "OccupancyGrid":
        """From a nav_msgs/OccupancyGrid, in its own frame."""
        info, cells = message.info, np.array(message.data, np.int8)
        if not (0 < len(cells) == info.width * info.height and 0.001 <= info.resolution <= 1):
            raise MalformedMessageError("the map's cells do not fit its size and resolution")
        return cls(cells.reshape(info.height, -1), float(info.resolution), planar_pose(info.origin))

    @property
    def free(self) -> Array:
        """Which cells are known to be empty."""
        return (self.cells >= FREE) & (self.cells <= _FREE_UP_TO)

    @property
    def occupied(self) -> Array:
        """Which cells are known to hold something."""
        return self.cells >= _OCCUPIED_FROM

    def in_frame(self, origin: Array) -> "OccupancyGrid":
        """The same cells in a frame in which the grid's own has the pose `origin`."""
        return replace(self, origin=compose(origin, self.origin))

    def cells_of(self, points_m: Array) -> Array:
        """The row and column (..., 2) of `points_m` (..., 2). They may lie outside the grid."""
        return np.floor(to_local(self.origin, points_m)[..., ::-1] / self.resolution_m).astype(int)

    def centres_m(self, cells: Array) -> Array:
        """The centres (..., 2) of `cells` (..., 2), each a row and a column."""
        return to_world(self.origin, (cells[..., ::-1] + 0.5) * self.resolution_m)

    def contains(self, cells: Array) -> Array:
        """Which of `cells` (..., 2) lie inside the grid."""
        return np.asarray(((cells >= 0) & (cells < self.cells.shape)).all(axis=-1))

    def at(self, points_m: Array) -> Array:
        """The values under `points_m` (..., 2); unknown outside the grid."""
        cells = self.cells_of(points_m)
        nearest = np.clip(cells, 0, np.array(self.cells.shape) - 1)
        return np.where(self.contains(cells), self.cells[nearest[..., 0], nearest[..., 1]], UNKNOWN)
