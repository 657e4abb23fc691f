"""What the robot knows of its surroundings: a map if it was given one, and otherwise its scans."""

from collections import deque
from dataclasses import replace

import numpy as np

from audition_core.geometry import compose, inverse
from audition_core.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from audition_core.geometry.scans import Scan
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array
from localizer.walls.legs import Legs
from localizer.walls.local_grid import CELL_M
from localizer.walls.mapper import Mapper
from localizer.walls.walls import Walls

_MOST_WAITING = 1000
_LEGS_EVERY_S = 0.15
_ON_THE_MAP_M = 0.5  # With no free floor this near, a map is of no use, and the scans serve.
_HALF_WIDTH_M, _RECENTRE_M = 12.0, 3.0


class Surroundings:
    """The estimator works in the frame of the scans' own grid. Without scans that is odometry's."""

    def __init__(self) -> None:
        self._mapper = Mapper()
        self.legs = Legs()
        self._scans: deque[tuple[float, Scan]] = deque(maxlen=_MOST_WAITING)
        self._given: OccupancyGrid | None = None
        self._part: tuple[Array, OccupancyGrid] | None = None  # Its centre in the map, and it.
        self._walls: tuple[OccupancyGrid, Walls] | None = None
        self._on_the_map = False
        self._placed: OccupancyGrid | None = None
        self.reliance: Array = np.ones(2)
        """The shares of odometry's errors in heading and in distance that the scans leave."""

    @property
    def origin(self) -> Array:
        """The pose of the odometry's frame in the estimator's."""
        return self._mapper.origin

    @property
    def mismounted(self) -> bool:
        """Whether the scans have been given up, and with them the frame that they gave."""
        return self._mapper.mismounted

    def add_scan(self, time_s: float, scan: Scan) -> None:
        """Queue a scan that ended at `time_s`."""
        self._scans.append((time_s, scan))

    def set_map(self, grid: OccupancyGrid) -> None:
        """Take a map, placed as it now lies in the odometry's frame."""
        if not self._given or grid.cells is not self._given.cells:
            self._part = None
        self._given, self._placed = grid.in_frame(self.origin), None

    def advance(self, time_s: float, track: PoseTrack) -> None:
        """Take in the scans up to `time_s`."""
        origin, mismounted = self.origin, self.mismounted
        while self._scans and self._scans[0][0] <= time_s:
            scan_s, scan = self._scans.popleft()
            if track.covers(np.array([scan_s]))[0]:
                self._mapper.see(scan_s, scan, track)
                last = self.legs.newest
                if not self.mismounted and (not last or scan_s - last.time_s > _LEGS_EVERY_S):
                    self.legs.see(
                        scan_s, scan, compose(self.origin, track.at(scan_s - scan.ages_s))
                    )
        if self._given and self.mismounted and not mismounted:
            self.set_map(self._given.in_frame(inverse(origin)))
        self.reliance = self._mapper.reliance(time_s)
        if given := self._given:
            cell = given.cells_of(compose(self.origin, track.at(np.array([time_s]))[0])[:2])
            if (
                not self._part
                or np.abs(cell - self._part[0]).max() * given.resolution_m > _RECENTRE_M
            ):
                self._part, self._placed = (cell, _part_round(given, cell)), None
            reach = round(_ON_THE_MAP_M / given.resolution_m) + 1
            low, high = np.maximum(cell - reach, 0), np.maximum(cell + reach, 0)
            near = replace(given, cells=given.cells[low[0] : high[0], low[1] : high[1]])
            self._on_the_map = bool(near.free.any())

    def grid(self) -> OccupancyGrid | None:
        """In the estimator's frame, with cells of about 5 cm. It is the same until it changes."""
        if not (self._given and self._part and self._on_the_map):
            return self._mapper.grid()
        part = self._part[1]
        self._placed = self._placed or part.in_frame(self._given.origin)
        return self._placed

    @property
    def last_walls(self) -> Walls | None:
        """What `walls` last gave, for uses that are not worth working them out anew."""
        return self._walls[1] if self._walls else None

    def walls(self) -> Walls | None:
        """`grid` as sound meets it."""
        if not (grid := self.grid()):
            return None
        if not (self._walls and self._walls[0] is grid):
            self._walls = grid, Walls(grid)
        return self._walls[1]


def _part_round(grid: OccupancyGrid, cell: Array) -> OccupancyGrid:
    """The cells round one, merged or split to about `CELL_M`, in the grid's own frame."""
    half, shape = round(_HALF_WIDTH_M / grid.resolution_m), np.array(grid.cells.shape)
    low, high = np.clip(cell - half, 0, shape - 1), np.clip(cell + half, 1, shape)
    part = replace(grid, cells=grid.cells[low[0] : high[0], low[1] : high[1]])
    cells = np.where(part.occupied, OCCUPIED, np.where(part.free, FREE, UNKNOWN)).astype(np.int8)
    merged, split = (
        max(round(by), 1) for by in (CELL_M / grid.resolution_m, grid.resolution_m / CELL_M)
    )
    for axis in 0, 1:
        blocks = np.arange(0, cells.shape[axis], merged)
        cells = np.maximum.reduceat(cells, blocks, axis).repeat(split, axis)
    origin = np.append(low[::-1] * grid.resolution_m, 0)
    return OccupancyGrid(cells, grid.resolution_m * merged / split, origin)
