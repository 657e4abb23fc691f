"""The way round obstacles that rollouts, a metre or two deep, would not see past."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from audition_core.typing import Array
from mce_planner.navigation.obstacles import Obstacles

_CELL_M = 0.08
_REACH_M = 4.5  # Beyond the lidar's. What has not been seen is taken to be free.
_MEMORY_S = 30.0  # People move on, and odometry drifts.
_LEEWAY_M = 0.03
_COMFORT_M = 0.1  # Keeping this much farther off leaves the rollouts room to steer.
_NEAREST_WAYPOINT_M = 0.4


class Route:
    """The way to one goal. Once that is blocked, it remembers what the lidar has seen of late."""

    def __init__(self, radius_m: float) -> None:
        self._radius_m = radius_m
        self._seen: Array = np.empty((0, 3))  # Rows of x, y and time.

    def next_waypoint(
        self, time_s: float, pose: Array, goal_m: Array, points_m: Array
    ) -> tuple[Array, float]:
        """The farthest place in sight on the shortest way, and the way left from there."""
        self._seen = self._seen[self._seen[:, 2] > time_s - _MEMORY_S]
        known = np.vstack([np.insert(points_m, 2, time_s, axis=1), self._seen])
        obstacles = Obstacles(known[:, :2], self._radius_m)
        hidden = _hidden(pose, goal_m[None], obstacles, _LEEWAY_M)[0]
        if hidden or len(self._seen):
            cells = np.rint(known[:, :2] / _CELL_M * 2)
            self._seen = known[np.unique(cells[:, 0] + 1j * cells[:, 1], return_index=True)[1]]
        return _detour(pose, goal_m, obstacles) if hidden else (goal_m, 0.0)


def _detour(pose: Array, goal_m: Array, obstacles: Obstacles) -> tuple[Array, float]:
    side = 2 * int(_REACH_M / _CELL_M) + 1
    cells_m = pose[:2] + _CELL_M * (np.indices((side, side)).reshape(2, -1).T - side // 2)
    room_m = obstacles.room_m(cells_m, _COMFORT_M)
    cost = 1 + 2 * np.clip(1 - room_m / _COMFORT_M, 0, 1) + 200 * (room_m < 0)
    way, previous = dijkstra(_grid(cost, side), False, side * side // 2, return_predecessors=True)
    left_m = np.linalg.norm(cells_m - goal_m, axis=1)
    at_edge = np.abs(cells_m - pose[:2]).max(axis=1) > _REACH_M - _CELL_M
    path = [int(np.where(at_edge | (left_m < _CELL_M), way + left_m, np.inf).argmin())]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    places_m = cells_m[path]
    near = np.linalg.norm(places_m - pose[:2], axis=1) < _NEAREST_WAYPOINT_M
    index = int(np.argmax(near | ~_hidden(pose, places_m, obstacles, 0.0)))
    return places_m[index], float(_CELL_M * index + left_m[path[0]])


def _hidden(pose: Array, places_m: Array, obstacles: Obstacles, leeway_m: float) -> Array:
    offsets_m = places_m - pose[:2]
    offsets_m *= np.minimum(_REACH_M / (np.linalg.norm(offsets_m, axis=1, keepdims=True) + 1e-9), 1)
    lines_m = pose[:2] + np.linspace(0, 1, 40)[1:, None, None] * offsets_m
    return np.max(obstacles.blocked(pose, lines_m, leeway_m), axis=0)


def _grid(cost: Array, side: int) -> sparse.csr_matrix:
    """Each cell joined to its eight neighbours."""
    index = np.arange(side * side, dtype=np.int32).reshape(side, side)
    pairs: list[tuple[Array, Array, float]] = [
        (index[1:], index[:-1], 1.0),
        (index[:, 1:], index[:, :-1], 1.0),
        (index[1:, 1:], index[:-1, :-1], 2**0.5),
        (index[1:, :-1], index[:-1, 1:], 2**0.5),
    ]
    first = np.concatenate([pair[0].ravel() for pair in pairs])
    second = np.concatenate([pair[1].ravel() for pair in pairs])
    lengths = np.concatenate([np.full(pair[0].size, _CELL_M * pair[2]) for pair in pairs])
    weights = lengths * (cost[first] + cost[second]) / 2
    return sparse.csr_matrix((weights, (first, second)), shape=(side * side, side * side))
