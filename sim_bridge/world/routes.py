"""Where a round base can get to in a plan, and how far it must drive."""

import numpy as np
import shapely
from scipy.sparse import csgraph

from audition_core.typing import Array
from sim_bridge.world.faces import headings
from sim_bridge.world.plan import Plan

_BESIDE_M = 1.0


def reachable(plan: Plan, start_m: Array, radius_m: float) -> shapely.Polygon:
    """Where the middle of a disc can get to from `start_m` (2,). It is empty if that is blocked."""
    parts = shapely.get_parts(plan.floor.buffer(-radius_m, quad_segs=4))
    return next(iter(parts[shapely.contains_xy(parts, *start_m)]), shapely.Polygon())


def shortest_drive_m(plan: Plan, start_m: Array, source_m: Array, radius_m: float) -> float:
    """To within 1 m of the source with no wall between, or as near as it gets.

    It is infinite if the source cannot be seen from anywhere.
    """
    area = reachable(plan, start_m, radius_m)
    around_m = source_m + 0.999 * _BESIDE_M * headings(np.radians(np.arange(0, 360, 10)))
    nodes_m, legs_m = _graph(
        area, np.vstack([start_m, around_m[shapely.contains_xy(area, *around_m.T)]])
    )
    drives_m = csgraph.dijkstra(legs_m, directed=False, indices=0)
    seen = np.array([not plan.walled_off(node_m, source_m) for node_m in nodes_m])
    apart_m = np.where(seen, np.linalg.norm(nodes_m - source_m, axis=1), np.inf)
    return float(drives_m[seen & (apart_m <= max(_BESIDE_M, apart_m.min()))].min(initial=np.inf))


def tour(area: shapely.Polygon, stops_m: Array) -> Array:
    """The shortest polyline (points, 2) within an area that visits `stops_m` (n, 2) in turn."""
    nodes_m, legs_m = _graph(area, stops_m)
    _, towards = csgraph.dijkstra(legs_m, False, range(len(stops_m)), return_predecessors=True)
    route = [0]
    for stop in range(1, len(stops_m)):
        while towards[stop, route[-1]] >= 0:
            route.append(towards[stop, route[-1]])
    return nodes_m[route]


def _graph(area: shapely.Polygon, places_m: Array) -> tuple[Array, Array]:
    """The visibility graph: the places and then the area's corners, and the legs between them."""
    corners_m = np.unique(shapely.get_coordinates(area.simplify(0.01)), axis=0)
    nodes_m, area = np.vstack([places_m, corners_m]), area.buffer(0.02)
    shapely.prepare(area)
    first, second = np.triu_indices(len(nodes_m), 1)
    lines = shapely.linestrings(np.stack([nodes_m[first], nodes_m[second]], axis=1))
    legs_m = np.zeros((len(nodes_m), len(nodes_m)))
    legs_m[first, second] = shapely.covers(area, lines) * shapely.length(lines)
    return nodes_m, legs_m
