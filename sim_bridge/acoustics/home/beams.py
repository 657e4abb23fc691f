"""Beam tracing in plan: where each mirror image of an emitter can be heard.

A fan of rays is traced, and neighbours that meet the same faces in turn make one beam.
"""

from dataclasses import dataclass

import numpy as np

from audition_core.geometry import wrap
from audition_core.typing import Array
from sim_bridge.acoustics.home.surfaces import BANDS_HZ, Surfaces
from sim_bridge.world.faces import Faces, angles_of, cross, headings
from sim_bridge.world.plan import DOOR_HEIGHT_M, Plan

SCREENS = 6  # The most that are kept for a path.
_MOST_LEGS = 16
_NARROWEST_SCREEN_M = 0.3  # Sound goes round the legs of a chair.
_PAST_M = 1e-4
_ASKEW = 1e-3  # Points often line up with the axes, and must not fall between two beams.
_RAY = np.dtype(
    [
        ("emitter", int),
        ("departure", float),
        ("sector", float, 2),  # Its bounds, about `departure`.
        ("position_m", float, 2),
        ("direction", float, 2),
        ("length_m", float),
        ("mirrored", float),  # -1 after an odd number of reflections, else 1.
        ("order", int),
        ("highest_order", int),
        ("reflector", int),
        ("loss", np.float32, len(BANDS_HZ)),
        ("entry", float, 3),  # The line that it last left, as a half-plane.
        ("screens", np.float32, (SCREENS, 3)),  # Distance, the slant of the screen, and height.
    ]
)


class Scenery:
    """The walls, and then the screens: what a path in plan may pass over or under.

    A screen's height is that of furniture's top, or minus that of a lintel's underside.
    """

    def __init__(self, plan: Plan, surfaces: Surfaces) -> None:
        self.plan, self.surfaces = plan, surfaces
        ends_m, heights_m = [plan.doors_m], [np.full(len(plan.doors_m), -DOOR_HEIGHT_M)]
        for piece in plan.furniture:
            if piece.outline.area > _NARROWEST_SCREEN_M * piece.outline.length / 6:
                ends_m.append(Faces.around(piece.outline).ends_m)
                heights_m.append(np.full(len(ends_m[-1]), piece.height_m))
        screens_m = np.concatenate(ends_m)
        self.faces = Faces(np.concatenate([plan.walls.ends_m, screens_m, screens_m[:, ::-1]]))
        self.heights_m = np.concatenate([np.zeros(len(plan.walls)), *heights_m, *heights_m])


@dataclass(frozen=True)
class Arrivals:
    """The beams that hold a point, a row for each. `image_m` is the offset to its emitter's image.

    `loss` is in nepers of energy, and `screens` (n, SCREENS, 2) are distances and heights.
    """

    emitter: Array
    departure: Array
    image_m: Array
    length_m: Array
    order: Array
    reflector: Array
    loss: Array
    screens: Array


class Beams:
    """From `emitters_m` (n, 2), with up to `order` reflections."""

    def __init__(
        self, scenery: Scenery, emitters_m: Array, rays: int, order: int, open_to: Array
    ) -> None:
        """Only what leaves within `open_to` (n, 2), a first angle and a span, is reflected."""
        fan = _fan(scenery.plan.walls.ends_m[:, 0], emitters_m, rays)
        first, span = open_to[fan["emitter"]].T
        fan["highest_order"] = order * ((fan["departure"] - first) % (2 * np.pi) < span)
        # A beam is an intersection of half-planes, so it must be narrower than a half-turn.
        parted = _changes(fan["departure"] // (np.pi / 2)) | _changes(fan["highest_order"])
        beams, bounds = [fan[:0]], [np.empty((0, 4, 3))]  # A convex room has no corner to emit.
        while len(fan) and len(beams) <= _MOST_LEGS:
            reach_m, hit = scenery.faces.cast(fan["position_m"], fan["direction"])
            parted |= _changes(hit) | _changes(np.isfinite(reach_m))
            beams.append(fan[parted])
            bounds.append(_bounds(fan, parted, scenery.faces, hit[parted]))
            screened = scenery.heights_m[hit] != 0
            going = np.isfinite(reach_m) & (screened | (fan["order"] < fan["highest_order"]))
            fan, parted = fan[going], parted[going]
            _go_on(fan, scenery, reach_m[going], hit[going])
        self._beams = np.concatenate(beams)
        self._bounds = np.concatenate(bounds).astype(np.float32).T.reshape(3, -1)

    def at(self, point_m: Array) -> Arrivals:
        """What is heard at `point_m` (2,)."""
        inside = (np.array([*point_m, 1], np.float32) @ self._bounds).reshape(4, -1) > 0
        beams = self._beams.take(np.flatnonzero(inside.all(axis=0)))
        direction = beams["direction"]
        away_m = point_m - beams["position_m"] + beams["length_m"][:, None] * direction
        turn = beams["mirrored"] * wrap(angles_of(away_m) - angles_of(direction))
        screens = beams["screens"]
        slanted = np.cos(turn)[:, None] + np.sin(turn)[:, None] * screens[..., 1]
        screens[..., 0] /= slanted
        return Arrivals(
            beams["emitter"],
            beams["departure"] + turn,
            -away_m,
            np.maximum(np.hypot(*away_m.T), _PAST_M),
            beams["order"],
            beams["reflector"],
            beams["loss"],
            screens[..., ::2],
        )


def _changes(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])


def _fan(corners_m: Array, emitters_m: Array, count: int) -> Array:
    """Even sectors, split at each corner so that the first shadows are exact, and a ray in each."""
    even = np.tile(np.linspace(0, 2 * np.pi, count + 1), (len(emitters_m), 1))
    corners = (angles_of(corners_m - emitters_m[:, None]) - _ASKEW) % (2 * np.pi)
    limits = _ASKEW + np.sort(np.hstack([even, corners]), axis=1)
    emitter, sector = np.nonzero(np.diff(limits) > 1e-9)
    low, high = limits[emitter, sector], limits[emitter, sector + 1]
    fan = np.zeros(len(emitter), _RAY)
    fan["emitter"], fan["position_m"] = emitter, emitters_m[emitter]
    fan["departure"], fan["direction"] = (low + high) / 2, headings((low + high) / 2)
    fan["sector"] = np.outer(high - low, [-0.5, 0.5])
    fan["mirrored"], fan["reflector"], fan["entry"] = 1, -1, [0, 0, 1]
    return fan


def _bounds(fan: Array, parted: Array, faces: Faces, hit: Array) -> Array:
    """The half-planes (beams, 4, 3) of the beams that start at the `parted` rays."""
    first, last = fan[parted], np.roll(parted, -1)
    high = fan["departure"][last] + fan["sector"][last, 1] - first["departure"]
    sides = np.stack([first["sector"][:, 0], high], axis=1) * first["mirrored"][:, None]
    inwards = np.sort(sides, axis=1) + np.array([np.pi / 2, -np.pi / 2])
    normals = headings(angles_of(first["direction"])[:, None] + inwards)
    apex_m = first["position_m"] - first["length_m"][:, None] * first["direction"]
    wedge = np.dstack([normals, -np.sum(normals * apex_m[:, None], axis=-1)])
    return np.hstack([wedge, first["entry"][:, None], _half_planes(faces, hit)[:, None]])


def _half_planes(faces: Faces, which: Array) -> Array:
    return np.column_stack([faces.normals[which], -faces.levels_m[which]])


def _go_on(fan: Array, scenery: Scenery, reach_m: Array, hit: Array) -> None:
    """Reflect the rays at the walls that they `hit`, and take them through the screens."""
    heights_m, normals = scenery.heights_m[hit], scenery.faces.normals[hit]
    passes, direction = heights_m != 0, fan["direction"]
    fan["length_m"] += reach_m + _PAST_M * passes
    fan["position_m"] += (reach_m + _PAST_M * passes)[:, None] * direction
    fan["entry"] = _half_planes(scenery.faces, hit) * np.where(passes, -1, 1)[:, None]
    square = np.sum(direction * normals, axis=1)

    noted = np.count_nonzero(fan["screens"][..., 2], axis=1)
    rows = np.flatnonzero(passes & (noted < SCREENS))
    slant = fan["mirrored"] * cross(direction, normals) / square
    fan["screens"][rows, noted[rows]] = np.column_stack([fan["length_m"], slant, heights_m])[rows]

    rows = np.flatnonzero(~passes)
    direction[rows] -= 2 * square[rows, None] * normals[rows]
    fan["mirrored"][rows] *= -1
    fan["order"][rows] += 1
    fan["reflector"][rows] = hit[rows]
    fan["loss"][rows] += scenery.surfaces.walls[hit[rows]] + scenery.surfaces.scattering
