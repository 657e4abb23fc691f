"""Tracks people by their legs."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from audition_core.geometry import azimuth_and_distance, wrap
from audition_core.geometry.legs import STRIDE_M, legs_in
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.typing import Array

_CORNER = 1.4  # Of a leg's radius, from its middle to the edges of a flat one.
_OUTLINE = 16
_REACH_M = 3.3  # Farther off, a leg gets under two beams of one degree.
_FIXED_M = 0.6  # What the grid shows as longer than this is a wall or furniture.
_BODY_M, _STEP_M = 0.25, 0.35
_SWING_M = 0.1  # How far a leg comes on while the base brakes.
_SQUEEZE_M = 0.15
_SIGHTINGS, _PAIRS = 4, 3
_PACE_M, _PACE_S = 0.25, 5.0  # More than the middle shifts by when a leg is hidden.
_GLIMPSE_S, _MEMORY_S = 0.5, 15.0


@dataclass(eq=False)
class Person:
    """`legs_m` (k, 3) has the x, y and radius of each leg that was seen at `seen_s`.

    `outline_m` (n, 2) are some of the returns from them.
    """

    legs_m: Array
    outline_m: Array
    seen_s: float
    sightings: int = 1
    pairs: int = 0  # The scans that showed two legs.
    walks: bool = False  # They were on the move, if only to and fro, when last seen.
    _path: list[tuple[float, Array]] = field(default_factory=list)

    @property
    def place_m(self) -> Array:
        """Between the legs."""
        return self.legs_m[:, :2].mean(axis=0)

    @property
    def on_two_legs(self) -> bool:
        """In several scans. In one, noise can break a wall that the beams graze into two."""
        return self.pairs >= _PAIRS

    def move_to(self, seen: "Person") -> None:
        """Take a new sighting."""
        self._path = [each for each in self._path if each[0] > seen.seen_s - _PACE_S]
        self._path.append((self.seen_s, self.place_m))
        self.legs_m, self.seen_s = seen.legs_m, seen.seen_s
        self.sightings += 1
        path_m = np.array([at_m for _, at_m in self._path])
        self.walks = bool(np.hypot(*(path_m - self.place_m).T).max() > _PACE_M)


class People:
    """A bin or a lamp's foot may pass for one. Someone who stood, and is hidden, is remembered."""

    def __init__(self) -> None:
        self._tracks: list[Person] = []
        self._grid: OccupancyGrid | None = None
        self._fixed: Array = np.zeros((1, 1), bool)
        self._here_m: Array = np.zeros(2)

    @property
    def confirmed(self) -> list[Person]:
        """Those who were in several scans."""
        return [person for person in self._tracks if person.sightings >= _SIGHTINGS]

    def discs_m(self, berth_m: float) -> Array:
        """Circles (n, 3) of that radius along each leg. With no grid, one may be a doorpost.

        So may two lone legs that hem the robot in. It has to get out before the grid can show that.
        """
        tracks = [each for each in self._tracks if each.on_two_legs or self._grid]
        posts = [
            each
            for each in tracks
            if not (each.on_two_legs or each.walks)
            and cdist(each.outline_m, self._here_m[None]).min(initial=np.inf) < berth_m
        ]
        discs_m = []
        for each in tracks:
            spare_m = _SWING_M * each.walks - _SQUEEZE_M * (len(posts) > 1 and each in posts)
            discs_m.append(np.insert(each.outline_m, 2, berth_m + spare_m, axis=1))
        return np.vstack([np.empty((0, 3)), *discs_m])

    def walker_within(self, place_m: Array, reach_m: float) -> bool:
        """Whether a leg of someone who walks is so near to `place_m` (2,)."""
        legs_m = (leg_m for each in self.confirmed if each.walks for leg_m in each.legs_m)
        return any(math.dist(leg_m[:2], place_m) - leg_m[2] < reach_m for leg_m in legs_m)

    def see(self, time_s: float, pose: Array, points_m: Array, grid: OccupancyGrid | None) -> None:
        """Take a scan's returns (n, 2), in the order of its beams."""
        self._here_m, legs_m = pose[:2], legs_in(pose[:2], points_m)
        legs_m = legs_m[np.linalg.norm(legs_m[:, :2] - pose[:2], axis=1) < _REACH_M]
        # A walker's trail in the grid may join up with a wall.
        walkers_m = np.reshape([each.place_m for each in self.confirmed if each.walks], (-1, 2))
        walking = (cdist(legs_m[:, :2], walkers_m) < _STEP_M).any(axis=1)
        legs_m = legs_m[walking | ~self._is_fixed(legs_m[:, :2], grid)]
        unseen, self._tracks = self._tracks, []
        while len(legs_m):
            own = np.linalg.norm(legs_m[:, :2] - legs_m[0, :2], axis=1) < STRIDE_M
            person = Person(legs_m[own], points_m[:0], time_s)
            legs_m = legs_m[~own]
            gaps_m = [np.linalg.norm(each.place_m - person.place_m) for each in unseen]
            if min(gaps_m, default=np.inf) < STRIDE_M:
                known = unseen.pop(int(np.argmin(gaps_m)))
                known.move_to(person)
                person = known
            person.pairs += len(person.legs_m) == 2
            person.outline_m = _outline_m(person, points_m)
            self._tracks.append(person)
        self._tracks += [each for each in unseen if self._remains(each, time_s, pose, points_m)]

    def _remains(self, person: Person, time_s: float, pose: Array, points_m: Array) -> bool:
        if (unseen_s := time_s - person.seen_s) < _GLIMPSE_S:
            return True
        if person.sightings < _SIGHTINGS or person.walks or unseen_s > _MEMORY_S:
            return False
        azimuth, distance_m = azimuth_and_distance(pose, person.place_m)
        beams, ranges_m = azimuth_and_distance(pose, points_m)
        covering = (np.abs(wrap(beams - azimuth)) * distance_m < _BODY_M / 2) & (
            ranges_m < distance_m + _BODY_M / 2
        )
        hidden = distance_m > _REACH_M or covering.any()
        return bool(hidden and not self._is_fixed(person.legs_m[:, :2], self._grid).all())

    def _is_fixed(self, places_m: Array, grid: OccupancyGrid | None) -> Array:
        """A wall's end looks like a leg from the doorway, but the grid has the rest of it."""
        if not (grid and len(places_m)):
            return np.zeros(len(places_m), bool)
        if grid is not self._grid:
            labels = ndimage.label(grid.occupied, np.ones((3, 3)))[0]
            sides = [max(labels[box].shape) for box in ndimage.find_objects(labels)]
            long = np.append(0, sides) * grid.resolution_m > _FIXED_M
            self._grid, self._fixed = grid, ndimage.maximum_filter(long[labels], 5)
        cells = np.clip(grid.cells_of(places_m), 0, np.array(self._fixed.shape) - 1)
        return self._fixed[tuple(cells.T)]


def _outline_m(person: Person, points_m: Array) -> Array:
    """A walker's other leg may be too close to furniture to pass for one."""
    legs_m, halved = person.legs_m, person.walks and len(person.legs_m) == 1
    near = cdist(points_m, legs_m[:, :2]) < (STRIDE_M if halved else _CORNER * legs_m[:, 2])
    outline_m = points_m[near.any(axis=1)]
    return outline_m[:: 1 + len(outline_m) // _OUTLINE]
