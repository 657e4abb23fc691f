"""Generated flats: rooms, the doors between them, and furniture."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from shapely import affinity

from audition_core.typing import Array
from sim_bridge.world.faces import Faces, angles_of
from sim_bridge.world.plan import Furniture, Plan, largest

_ROOM_M2 = (14.0, 22.0)  # The mean of a flat's rooms.
_NARROWEST_M = 2.2
_WALL_M = (0.1, 0.2)
_DOOR_M = (0.8, 1.0)
_JAMB_M = 0.15  # The least wall beside a door.
_APPROACH_M = 0.8  # Kept free before a door.
_PASSAGE_M = 0.75  # Every door can be reached by a way as wide as this.
_SECOND_WAY = 0.3  # The chance of a door between rooms that are already connected.
_M2_A_PIECE = 4.5
_FREE_STANDING = 0.3
_SKIRTING_M = 0.03
_TALL = np.inf
# Width, depth and height.
_PIECES_M = {
    "sofa": (2.0, 0.9, 0.85),
    "armchair": (0.8, 0.8, 0.95),
    "bed": (1.4, 2.0, 0.55),
    "chest": (0.9, 0.5, 0.45),
    "sideboard": (1.4, 0.45, 0.8),
    "counter": (1.8, 0.6, 0.9),
    "chest of drawers": (0.8, 0.5, 1.25),
    "wardrobe": (1.2, 0.6, _TALL),
    "bookcase": (1.0, 0.35, _TALL),
    "fridge": (0.6, 0.65, _TALL),
}


def generate_flat(count: int, height_m: float, rng: np.random.Generator) -> Plan:
    """A furnished flat of `count` rooms that are all connected. Its largest room is L-shaped."""
    while True:
        wall_m = rng.uniform(*_WALL_M)
        rooms = _rooms(count, wall_m, rng)
        if rooms and (doors_m := _doors(rooms, wall_m, rng)) is not None:
            break
    doors = shapely.linestrings(doors_m)
    openings = shapely.buffer(doors, wall_m / 2 + 0.01, cap_style="flat")
    air = shapely.union_all([*rooms, *openings]).simplify(1e-6)
    taken = shapely.union_all(shapely.buffer(doors, _APPROACH_M, cap_style="flat"))
    floor, furniture = air, []
    for room in rooms:
        wanted, within = round(room.area / _M2_A_PIECE), room.buffer(1e-5, join_style="mitre")
        for piece in _candidates(room, rng):
            if (
                not wanted
                or not within.covers(piece.outline)
                or piece.outline.distance(taken) < 0.05
            ):
                continue
            left = floor.difference(piece.outline)
            passable = largest(left.buffer(-_PASSAGE_M / 2, quad_segs=3))
            open_rooms = all(passable.intersection(each).area > 1 for each in rooms)
            if open_rooms and shapely.intersects(passable, doors).all():
                floor, taken, wanted = left, taken.union(piece.outline), wanted - 1
                if piece.height_m < height_m:
                    furniture.append(piece)
                else:
                    air = air.difference(piece.outline)
    return Plan(air, height_m, tuple(rooms), tuple(furniture), doors_m)


def _rooms(count: int, wall_m: float, rng: np.random.Generator) -> list[shapely.Polygon]:
    """Split a rectangle, the largest part each time. There are none if one is too narrow."""
    area_m2, aspect = (count + 0.3) * rng.uniform(*_ROOM_M2), rng.uniform(1, 1.8)
    cells = [np.array([[0, 0], np.sqrt([area_m2 * aspect, area_m2 / aspect])])]
    while len(cells) < count:
        first = cells.pop()
        second, axis = first.copy(), np.argmax(first[1] - first[0])
        middle_m = first[0, axis] + rng.uniform(0.3, 0.7) * np.ptp(first[:, axis])
        first[1, axis], second[0, axis] = middle_m - wall_m / 2, middle_m + wall_m / 2
        cells = sorted([*cells, first, second], key=lambda cell: float(np.prod(cell[1] - cell[0])))
    if np.diff(cells, axis=1).min() < _NARROWEST_M:
        return []
    rooms = [shapely.box(*cell.ravel()) for cell in cells]
    # A closed room, such as a bathroom, takes a corner of the largest.
    corner_m = cells[-1][rng.integers(2, size=2), [0, 1]]
    reach_m = (cells[-1][1] - cells[-1][0]) * rng.uniform(0.3, 0.5, 2)
    rooms[-1] = rooms[-1].difference(shapely.box(*corner_m - reach_m, *corner_m + reach_m))
    return rooms


def _doors(rooms: list[shapely.Polygon], wall_m: float, rng: np.random.Generator) -> Array | None:
    """Segments (n, 2, 2) along the middle of the walls, if they can connect every room."""
    grown = shapely.buffer(rooms, wall_m / 2 + 1e-4, join_style="mitre")
    joined, doors_m = DisjointSet(range(len(rooms))), []
    pairs = list(combinations(range(len(rooms)), 2))
    for first, second in (pairs[index] for index in rng.permutation(len(pairs))):
        shared = grown[first].intersection(grown[second])
        width_m, margin_m = rng.uniform(*_DOOR_M), wall_m + _JAMB_M
        if shared.length / 2 < width_m + 2 * margin_m:
            continue
        if joined.merge(first, second) or rng.random() < _SECOND_WAY:
            low_m, high_m = np.reshape(shared.bounds, (2, 2))
            length_m, along = (high_m - low_m).max(), np.eye(2)[np.argmax(high_m - low_m)]
            aside_m = rng.uniform(-1, 1) * ((length_m - width_m) / 2 - margin_m)
            ends_m = aside_m + width_m * np.array([[-0.5], [0.5]])
            doors_m.append((low_m + high_m) / 2 + ends_m * along)
    return np.reshape(doors_m, (-1, 2, 2)) if joined.n_subsets == 1 else None


def _candidates(room: shapely.Polygon, rng: np.random.Generator) -> Iterator[Furniture]:
    """Pieces with their backs to a wall, or anywhere at any angle. They may not fit."""
    walls, sizes_m = Faces.around(room), list(_PIECES_M.values())
    for _ in range(40):
        width_m, depth_m, height_m = sizes_m[rng.integers(len(sizes_m))] * rng.uniform(0.9, 1.1, 3)
        wall = rng.choice(len(walls), p=walls.lengths_m / walls.lengths_m.sum())
        back_m = walls.ends_m[wall, 0] + rng.random() * walls.lengths_m[wall] * walls.along[wall]
        yaw, gap_m = float(angles_of(walls.along[wall])), _SKIRTING_M
        if rng.random() < _FREE_STANDING:
            back_m = rng.uniform(*np.reshape(room.bounds, (2, 2)))
            yaw, gap_m = rng.uniform(-np.pi, np.pi), -depth_m / 2
        # Nothing slips behind tall furniture, so it is made one with the wall.
        built_in = height_m == _TALL and gap_m > 0
        outline = shapely.box(
            -width_m / 2, -1e-6 if built_in else gap_m, width_m / 2, gap_m + depth_m
        )
        outline = affinity.translate(affinity.rotate(outline, yaw, (0, 0), True), *back_m)
        yield Furniture(outline, height_m)
