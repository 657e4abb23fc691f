"""A plan traced from an occupancy grid, which has no heights and names no rooms."""

from functools import partial

import numpy as np
import shapely
from scipy import ndimage

from audition_core.errors import InputError
from audition_core.geometry import to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array
from sim_bridge.world.plan import Furniture, Plan, largest

_FLOOR_M2 = (4.0, 600.0)
_MOST_FACES = 2000
_MOST_RUNS = 50_000  # Of free cells in a row; tracing takes seconds.
_ROUGHNESS_M = 0.06  # Of a wall in a lidar's map.
_FURNITURE_HEIGHT_M = 0.8
_LARGEST_FURNITURE_M2 = 6.0
_PARTITION_M = (1.5, 0.35)  # An island that is longer and thinner than this is a wall.
_HALF_OPENINGS_M = (0.55, 0.8, 1.2, 1.8)
_LEAST_CORE_M2 = 0.5


def trace_plan(grid: OccupancyGrid, height_m: float) -> Plan:
    """The largest free area, in the grid's frame.

    What is joined to its outside is wall. So is an island that is as large as a closed room, or
    long and thin. The other islands are furniture.
    """
    floor = shapely.transform(_free_area(grid), partial(to_world, grid.origin))
    islands = [shapely.Polygon(ring) for ring in floor.interiors]
    low = [island for island in islands if not _is_wall(island)]
    air = shapely.Polygon(floor.exterior, [each.exterior for each in islands if _is_wall(each)])
    air = air.simplify(max(_ROUGHNESS_M, 1.2 * grid.resolution_m))
    outlines = shapely.simplify(low, 0.75 * grid.resolution_m)
    furniture = tuple(Furniture(outline, _FURNITURE_HEIGHT_M) for outline in outlines)
    if shapely.get_num_coordinates([air, *outlines]).sum() > _MOST_FACES:
        raise InputError(f"its outlines have more than {_MOST_FACES} sides; clean or crop it")
    return Plan(air, height_m, _rooms(air), furniture)


def _free_area(grid: OccupancyGrid) -> shapely.Polygon:
    # Opening it removes the single beams that left through a window or a gap in a wall.
    labels, _ = ndimage.label(ndimage.binary_opening(grid.free, np.ones((3, 3), bool)))
    sizes = np.bincount(labels.ravel(), minlength=2)[1:]
    area_m2 = sizes.max() * grid.resolution_m**2
    if not _FLOOR_M2[0] <= area_m2 <= _FLOOR_M2[1]:
        raise InputError(
            f"its largest free area has {area_m2:.0f} m², and the simulator takes "
            f"{_FLOOR_M2[0]:.0f} to {_FLOOR_M2[1]:.0f}; check `resolution` and `negate`, or crop it"
        )
    steps = np.diff((labels == sizes.argmax() + 1).astype(np.int8), axis=1, prepend=0, append=0)
    (rows, firsts), (_, ends) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    if len(rows) > _MOST_RUNS:
        raise InputError("it is too speckled or too fine; clean it, or make its cells larger")
    cells = largest(shapely.union_all(shapely.box(firsts, rows, ends, rows + 1)))

    def scaled(points: Array) -> Array:
        return points * grid.resolution_m

    return shapely.transform(cells.simplify(0), scaled)


def _is_wall(island: shapely.Polygon) -> bool:
    short_m, long_m = np.sort(
        np.linalg.norm(
            np.diff(island.minimum_rotated_rectangle.exterior.coords[:3], axis=0), axis=1
        )
    )
    thin = long_m > _PARTITION_M[0] and short_m < _PARTITION_M[1]
    return bool(thin or island.area > _LARGEST_FURNITURE_M2)


def _rooms(air: shapely.Polygon) -> tuple[shapely.Geometry, ...]:
    """The parts that it falls into when its narrowest openings are closed."""
    for half_m in _HALF_OPENINGS_M:
        cores = [p for p in shapely.get_parts(air.buffer(-half_m)) if p.area > _LEAST_CORE_M2]
        if len(cores) > 1:
            return tuple(core.buffer(half_m, join_style="mitre") & air for core in cores)
    return (air,)
