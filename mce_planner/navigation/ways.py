"""The cheapest ways from the robot to every place near it, by Dijkstra's algorithm on a lattice."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from audition_core.geometry import azimuth_and_distance
from audition_core.geometry.occupancy import UNKNOWN, OccupancyGrid
from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles

CELL_M, COARSE_M = 0.1, 0.3
_REACH_M = 10.0
_COMFORT_M = 0.2  # Keeping this much farther off leaves room to steer.
# What a metre costs more: beside an obstacle, through one, and where nothing has been seen.
_CRAMPED, _BLOCKED, _UNEXPLORED = 2.0, 1000.0, 1.0
_BEHIND, _TURNING_M = 3.0, 0.45  # The same straight behind the robot, and how far that reaches.
_OPEN_M = 2.0  # So much of a way through the unexplored takes a factor of e off its chance.


class Ways:
    """Over the box from `low_m` to `high_m` (2,)."""

    def __init__(
        self, low_m: Array, high_m: Array, obstacles: Obstacles, grid: OccupancyGrid | None = None
    ) -> None:
        # In steps of nine cells, so that the lattice stays put and its shape seldom changes.
        self._low_m = np.floor(low_m / (9 * CELL_M)) * (9 * CELL_M)
        self._shape = tuple(9 * np.ceil((high_m - self._low_m) / (9 * CELL_M)).astype(int) + 1)
        self.places_m: Array = self._low_m + CELL_M * np.indices(self._shape).reshape(2, -1).T
        room_m = obstacles.room_m(self.places_m, _COMFORT_M)
        self._blocked = room_m < 0
        self._cost = 1 + _CRAMPED * (1 - room_m / _COMFORT_M) + _BLOCKED * self._blocked
        self._unexplored = grid.at(self.places_m) == UNKNOWN if grid else np.zeros(len(room_m))
        self._cost += _UNEXPLORED * self._unexplored
        self._previous: Array = np.empty(0, int)

    @classmethod
    def around(
        cls,
        here_m: Array,
        spanned_m: Array,
        margin_m: float,
        obstacles: Obstacles,
        grid: OccupancyGrid | None = None,
    ) -> "Ways":
        """Over the robot and `spanned_m` (n, 2) with a margin, as far as that is within reach."""
        spanned_m = np.vstack([spanned_m, here_m])
        low_m = np.maximum(spanned_m.min(axis=0) - margin_m, here_m - _REACH_M)
        high_m = np.minimum(spanned_m.max(axis=0) + margin_m, here_m + _REACH_M)
        return cls(low_m, high_m, obstacles, grid)

    def avoid(self, points_m: Array, radius_m: float, cost: float) -> None:
        """Make each metre dearer by `cost` for each of `points_m` (n, 2) within `radius_m`."""
        reach = int(radius_m / CELL_M)
        disc = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T * CELL_M
        disc = disc[np.linalg.norm(disc, axis=1) <= radius_m]
        cells = (
            np.rint((points_m[:, None] + disc - self._low_m) / CELL_M).astype(int).reshape(-1, 2)
        )
        cells = cells[((cells >= 0) & (cells < self._shape)).all(axis=1)]
        np.add.at(self._cost, np.ravel_multi_index(tuple(cells.T), self._shape), cost)

    def mind_heading(self, pose: Array) -> None:
        """Charge for the time that it takes to turn round."""
        near = np.flatnonzero(cdist(pose[None, :2], self.places_m)[0] < _TURNING_M)
        azimuths = azimuth_and_distance(pose, self.places_m[near])[0]
        self._cost[near] += _BEHIND * np.abs(azimuths) / np.pi

    def set_out(self, start_m: Array) -> Array:
        """The effort of getting to each of `places_m`, in metres of open floor.

        It is infinite beyond an obstacle, though `to` still gives a way that goes through as little
        as it can. A robot that starts too near to one may leave.
        """
        steps = _steps(*self._shape).copy()
        steps.data *= self._cost[steps.indices]
        efforts_m, self._previous = dijkstra(
            steps, indices=self.index(start_m), return_predecessors=True
        )
        efforts_m[self._blocked] = np.inf
        efforts_m -= min(efforts_m.min(), 3 * CELL_M * _BLOCKED)
        return np.where(efforts_m < 0.9 * CELL_M * _BLOCKED, efforts_m, np.inf)

    def chances(self) -> Array:
        """That each way from `set_out` is open. Many only lead round the outside of a building."""
        before = np.where(self._previous < 0, np.arange(len(self._previous)), self._previous)
        unexplored_m = CELL_M * self._unexplored * (self._previous >= 0)
        for _ in range(9):  # Each pass doubles how much of its way a place has summed.
            unexplored_m, before = unexplored_m + unexplored_m[before], before[before]
        return np.exp(-unexplored_m / _OPEN_M)

    def coarse(self) -> Array:
        """Which of `places_m` make up a lattice of `COARSE_M`."""
        return (np.indices(self._shape) % 3 == 0).all(axis=0).ravel()

    def index(self, place_m: Array) -> int:
        """The nearest of `places_m`."""
        cell = np.rint((place_m - self._low_m) / CELL_M).astype(int)
        return int(np.ravel_multi_index(tuple(cell), self._shape, mode="clip"))

    def to(self, index: int) -> Array:
        """The indices of the places on the way, from the start on."""
        way = [index]
        while self._previous[way[-1]] >= 0:
            way.append(self._previous[way[-1]])
        return np.array(way[::-1])


@lru_cache(maxsize=8)
def _steps(columns: int, rows: int) -> sparse.csr_matrix:
    """The distance from each place to its eight neighbours."""
    beside = [sparse.diags([1.0, 1.0], [-1, 1], (side, side)) for side in (columns, rows)]
    straight = sparse.kronsum(beside[1], beside[0], "csr")
    return sparse.csr_matrix(CELL_M * (straight + 2**0.5 * sparse.kron(*beside, "csr")))
