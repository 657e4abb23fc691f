"""From where a listener would hear a source in each place: straight, by an echo, or round an edge.

All of it is predicted from the walls alone, before any sound is looked at. Places are the cells of
a square lattice that is centred on the listener. A path ends in an *apparent position*, which is
where a listener who knew of no walls would put the source.
"""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from audition_core.typing import Array
from localizer.walls.walls import Walls

CELL_M, SIDE = 0.16, 97
_STEPS = np.arange(SIDE) - SIDE // 2
PLACES = (CELL_M * np.add.outer(1j * _STEPS, _STEPS)).ravel()
"""The cells' centres from the listener, as complex numbers."""
RANGES_M = np.geomspace(0.4, 10, 12)
DIRECTIONS = np.exp(1j * np.radians(np.arange(0, 360, 2)))
"""Apparent positions are tabulated as (RANGES_M, DIRECTIONS)."""

_RAYS = np.exp(1j * np.radians(np.arange(360))).astype(np.complex64)
_STEP_M = 0.1
_ALONG_M = _STEP_M * np.arange(1, 81, dtype=np.float32)
_OWN_DEPTH_M = 0.1  # The lidar may see a source's own front, such as a loudspeaker's.
_WALLS_PER_M = 0.2  # In unexplored space.
_NEXT_OBSTACLE = 0.3  # The chance that sound gets over one more.
_FURNITURE_M = 3.0  # A detour that takes a factor of e off `over`.
_FURNITURE_DEPTH_M = 1.5  # The back of a bed or a counter against a wall is never seen.
_BOUNCES = 2
_KEPT_BY_A_BOUNCE = 0.5
_THROUGH_WALL = 40.0  # A shut door is as good as a detour of this many times its thickness.
_RAY_OF_PLACE = np.rint(np.angle(PLACES, deg=True)).astype(int) % len(_RAYS)
_STEP_OF_PLACE = np.clip(np.rint(np.abs(PLACES) / _STEP_M).astype(int) - 1, 0, len(_ALONG_M) - 1)


def place_of(east_m: Array, north_m: Array) -> Array:
    """The index of the place at an offset from the listener. The rim stands for all beyond it."""
    rows, columns = (
        np.clip(along_m * (1 / CELL_M) + SIDE / 2, 0, SIDE - 1).astype(np.int32)
        for along_m in (north_m, east_m)
    )
    return rows * SIDE + columns


def ring_of(ranges_m: Array) -> Array:
    """The index of the nearest of `RANGES_M`."""
    rings = np.log(ranges_m / float(RANGES_M[0]) + 1e-9) / float(np.log(RANGES_M[1] / RANGES_M[0]))
    return np.clip(rings + 0.5, 0, len(RANGES_M) - 1).astype(np.int32)


def direction_of(offsets: Array) -> Array:
    """The index of the nearest of `DIRECTIONS`."""
    return np.rint(np.angle(offsets) * (len(DIRECTIONS) / (2 * np.pi))).astype(int) % len(
        DIRECTIONS
    )


PLACE_RANGES_M = np.abs(PLACES).astype(np.float32)
APPARENT_OF_PLACE = ring_of(PLACE_RANGES_M) * len(DIRECTIONS) + direction_of(PLACES)


class Paths:
    """Arrays over the places (SIDE²,), and over the echoes.

    `in_sight` is the chance that nothing is in the way, and `over` that sound gets over what is if
    any obstacle is low. `first_leg` indexes the direction in which the shortest way sets out.

    Each echo is a row of `echo_places`, `echo_apparent` and `echo_gains`. A gain is the echo's
    power over that of the shortest way.
    """

    def __init__(self, walls: Walls, listener: complex) -> None:
        cells = walls.cells(listener + _RAYS[:, None] * _ALONG_M)
        solid = walls.solid.take(cells)
        solid &= np.logical_or.accumulate(~solid, axis=1)  # The listener may be close to a wall.
        obstacles = np.cumsum(np.diff(solid, prepend=False) & solid, axis=1)
        clear = np.exp(-_WALLS_PER_M * _STEP_M * np.cumsum(walls.unknown.take(cells), axis=1))
        at = _RAY_OF_PLACE, _STEP_OF_PLACE
        before_it = _RAY_OF_PLACE, np.maximum(at[1] - round(_OWN_DEPTH_M / _STEP_M) - 1, 0)
        passed = obstacles[before_it]
        self.in_sight: Array = (clear[at] * (passed == 0)).astype(np.float32)

        under = walls.cells(listener + PLACES)
        shortest_m, self.first_leg = _shortest_ways(obstacles[at] == 0, walls.stout.take(under))
        # Furniture takes a short detour, and a wall a long one.
        detour_m = np.maximum(shortest_m - np.abs(PLACES), 0) * ~walls.furniture.take(under)
        front_m = np.where(solid.any(axis=1), _ALONG_M[solid.argmax(axis=1)], 0)[_RAY_OF_PLACE]
        on_top = np.exp(-(((np.abs(PLACES) - front_m) / _FURNITURE_DEPTH_M) ** 4))
        low = np.maximum(np.exp(-detour_m / _FURNITURE_M), on_top)
        over = _NEXT_OBSTACLE ** (passed - 1.0) * (passed > 0) * low
        self.over: Array = over.astype(np.float32)
        places, apparent, lengths_m, gains = _echoes(walls, listener, solid)
        gains *= np.minimum(shortest_m[places] / lengths_m, 1) ** 2
        self.echo_places, self.echo_apparent = places.astype(np.int16), apparent.astype(np.int16)
        self.echo_gains: Array = gains.astype(np.float32)


def _echoes(walls: Walls, listener: complex, solid: Array) -> tuple[Array, Array, Array, Array]:
    """The places that reflections reach, and their apparent positions, lengths and gains."""
    first: Array = np.arange(len(_RAYS))
    rays: Array = _RAYS
    starts: Array = np.full(len(rays), listener)
    flown_m: Array = np.zeros(len(rays))
    gains: Array = np.ones(len(rays))
    found = []
    for _ in range(_BOUNCES):
        reach_m = _ALONG_M[solid.argmax(axis=1)]
        on_wall, normals, straightness = walls.lines(starts + rays * reach_m)
        facing = (rays * normals.conj()).real
        hit = solid.any(axis=1) & (straightness > 0.5) & (np.abs(facing) > 0.1)
        exact_m = ((on_wall - starts) * normals.conj()).real / np.where(hit, facing, 1)
        exact_m = np.clip(exact_m, reach_m - _STEP_M, reach_m + 3 * _STEP_M)
        # It goes on from as far off the wall as it last was in the open.
        inside_m, mirrored = exact_m - reach_m + _STEP_M, rays - 2 * facing * normals
        starts, flown_m = (
            starts + rays * exact_m + mirrored * inside_m,
            flown_m + exact_m + inside_m,
        )
        first, rays, starts = first[hit], mirrored[hit], starts[hit]
        flown_m, gains = flown_m[hit], gains[hit]

        points = starts[:, None] + rays[:, None] * _ALONG_M[:60]
        solid = walls.solid.take(walls.cells(points))
        ray, step = np.nonzero(~np.logical_or.accumulate(solid, axis=1))
        offsets, lengths_m = points[ray, step] - listener, flown_m[ray] + _ALONG_M[step]
        apparent = ring_of(lengths_m) * len(DIRECTIONS) + direction_of(_RAYS)[first[ray]]
        found.append((place_of(offsets.real, offsets.imag), apparent, lengths_m, gains[ray]))
        solid &= ~solid[:, :1]
        gains = gains * _KEPT_BY_A_BOUNCE
    places, apparent, lengths_m, gains = map(np.concatenate, zip(*found, strict=True))
    return places, apparent, lengths_m, gains


def _shortest_ways(seen: Array, blocked: Array) -> tuple[Array, Array]:
    """The length of the shortest way to each place, and the direction of its first leg.

    Places that are `seen` are joined straight to the listener, so the last of them on a way is the
    edge that it bends round.
    """
    listener, (starts, ends, lengths_m) = len(PLACES) // 2, _neighbours()
    hidden, straight = ~seen[ends], np.flatnonzero(seen)
    ends, costs = ends[hidden], lengths_m[hidden]
    costs = np.append(costs * (1 + _THROUGH_WALL * blocked[ends]), np.abs(PLACES[straight]) + 1e-6)
    joined = np.append(starts[hidden], np.full(len(straight), listener)), np.append(ends, straight)
    graph = sparse.csr_matrix((costs, joined), shape=(len(PLACES), len(PLACES)))
    shortest_m, edge = dijkstra(graph, indices=listener, return_predecessors=True)
    edge = np.where(seen | (edge < 0), np.arange(len(PLACES)), edge)
    for _ in range(8):  # Each pass doubles how far back along its way a place points.
        edge = edge[edge]
    return shortest_m, direction_of(PLACES[edge]).astype(np.int16)


@cache
def _neighbours() -> tuple[Array, Array, Array]:
    """Each place joined to the eight round it: starts, ends and lengths."""
    line = sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], (SIDE, SIDE))
    joined = sparse.coo_matrix(sparse.kron(line, line, "csr"))
    starts, ends = joined.row[joined.row != joined.col], joined.col[joined.row != joined.col]
    return starts, ends, np.abs(PLACES[starts] - PLACES[ends])
