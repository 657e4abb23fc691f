"""A floor plan with heights: what the base, the lidar and the sound all meet."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import ndimage

from audition_core.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from audition_core.typing import Array
from sim_bridge.world.faces import Faces

DOOR_HEIGHT_M = 2.0
_BOX_HEIGHT_M = 0.5
_CELL_M = 0.05


@dataclass(frozen=True)
class Furniture:
    """A block on the floor that is lower than the ceiling. The lidar takes it for a wall."""

    outline: shapely.Polygon
    height_m: float


@dataclass(frozen=True, eq=False)
class Plan:
    """`air` is open up to the ceiling, so tall furniture is cut out of it as walls are.

    `rooms` lie within the walls, and a door in `doors_m` (n, 2, 2) has a lintel over it.
    """

    air: shapely.Geometry
    height_m: float
    rooms: tuple[shapely.Geometry, ...]
    furniture: tuple[Furniture, ...] = ()
    doors_m: Array = field(default_factory=lambda: np.empty((0, 2, 2)))

    @classmethod
    def room(cls, floor_m: ArrayLike, boxes: ArrayLike = (), height_m: float = 3.0) -> "Plan":
        """A shoebox with a corner at the origin. Each box is its lowest and its highest corner."""
        air = shapely.box(0, 0, *np.asarray(floor_m))
        outlines = shapely.box(*np.reshape(boxes, (-1, 4)).T)
        return cls(air, height_m, (air,), tuple(Furniture(box, _BOX_HEIGHT_M) for box in outlines))

    @cached_property
    def floor(self) -> shapely.Geometry:
        """Where nothing stands."""
        return self.air.difference(shapely.union_all([each.outline for each in self.furniture]))

    @cached_property
    def walls(self) -> Faces:
        """What reaches the ceiling."""
        return Faces.around(self.air)

    @cached_property
    def obstacles(self) -> Faces:
        """What stands on the floor."""
        return Faces.around(self.floor)

    @property
    def corners_m(self) -> Array:
        """The corners (4, 2) of the rectangle that holds it all, from the lowest anticlockwise."""
        left, bottom, right, top = self.air.bounds
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])

    def clearance_m(self, points_m: Array) -> Array:
        """How far `points_m` (..., 2) are from all that stands on the floor; negative inside it."""
        points = shapely.points(points_m)
        side = np.where(shapely.contains(self.floor, points), 1, -1)
        return side * shapely.distance(self._edge, points)

    def room_of(self, points_m: Array) -> Array:
        """The number of the room that is nearest to each of `points_m` (..., 2)."""
        points = shapely.points(points_m)
        return np.argmin([shapely.distance(room, points) for room in self.rooms], axis=0)

    def walled_off(self, first_m: Array, second_m: Array) -> bool:
        """Whether a wall or tall furniture stands between two points."""
        return not self.air.covers(shapely.LineString([first_m[:2], second_m[:2]]))

    def in_sight(self, first_m: Array, second_m: Array) -> bool:
        """Whether the line between two points (3,) passes over all furniture and under lintels."""
        line = shapely.LineString([first_m[:2], second_m[:2]])

        def heights_m(shape: shapely.Geometry) -> Array:
            met = shapely.points(shapely.get_coordinates(line.intersection(shape)))
            shares = shapely.line_locate_point(line, met, normalized=True)
            return first_m[2] + shares * (second_m[2] - first_m[2])

        return (
            not self.walled_off(first_m, second_m)
            and all((heights_m(each.outline) > each.height_m).all() for each in self.furniture)
            and all((heights_m(shapely.LineString(d)) < DOOR_HEIGHT_M).all() for d in self.doors_m)
        )

    @cached_property
    def grid(self) -> OccupancyGrid:
        """As a lidar would map it: surfaces are occupied, and what is behind them is unknown."""
        low_m, high_m = self.corners_m[0] - 4.5 * _CELL_M, self.corners_m[2] + 4.5 * _CELL_M
        y, x = np.indices(np.ceil((high_m - low_m) / _CELL_M).astype(int)[::-1])
        x_m, y_m = low_m[0] + (x + 0.5) * _CELL_M, low_m[1] + (y + 0.5) * _CELL_M
        free = shapely.contains_xy(self.floor.buffer(-_CELL_M / 2), x_m, y_m)
        beside = ndimage.binary_dilation(free, np.ones((3, 3), bool))
        cells = np.select([free, beside], [FREE, OCCUPIED], UNKNOWN).astype(np.int8)
        return OccupancyGrid(cells, _CELL_M, np.append(low_m, 0.0))

    @cached_property
    def _edge(self) -> shapely.Geometry:
        return self.floor.boundary


def largest(area: shapely.Geometry) -> shapely.Polygon:
    """The largest connected part of an area."""
    return max(shapely.get_parts(area), key=lambda part: part.area, default=shapely.Polygon())


def points_in(area: shapely.Geometry, count: int, rng: np.random.Generator) -> Array:
    """Points (count, 2) spread evenly over an area; in a tiny one, some may repeat."""
    points_m = rng.uniform(area.bounds[:2], area.bounds[2:], (20 * count, 2))
    inside_m = points_m[shapely.contains_xy(area, *points_m.T)]
    return np.resize(np.vstack([inside_m, area.representative_point().coords]), (count, 2))
