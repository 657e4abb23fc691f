"""What a bag shows of the walls: `scan`, and `map` where TF places it."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from active_localization.recordings.bag_messages import read
from active_localization.recordings.transforms import Transforms
from audition_core.codec import stamp_s
from audition_core.geometry import inverse
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import LidarSettings, Scan
from audition_core.typing import Array

T = TypeVar("T")
_SAME_CLOCK_S = 1.0


@dataclass(frozen=True)
class BagWalls:
    """`clocks_s` (n, 3) has each odometry message's arrival, stamp, and time in the track."""

    paths: Sequence[Path]
    types: dict[str, str]
    odometry: str
    clocks_s: Array

    def sights(
        self, lidar: LidarSettings, given: OccupancyGrid | None
    ) -> Iterator[tuple[float, Scan | OccupancyGrid]]:
        """Scans and maps in the odometry's frame, by time. A `given` map replaces the bag's."""
        return heapq.merge(self._scans(lidar), self._maps(given), key=lambda sight: sight[0])

    @cached_property
    def _frames(self) -> tuple[str, str]:
        """The odometry's and the base's."""
        first = next(read(self.paths, self.odometry, lambda message: message))[1]
        return first.header.frame_id, first.child_frame_id

    @cached_property
    def _transforms(self) -> Transforms:
        transforms = Transforms()
        for name in "tf_static", "tf":
            for arrival_s, message in self._read(name, "tf2_msgs/msg/TFMessage", lambda each: each):
                transforms.add(arrival_s, message)
        return transforms

    def _read(self, name: str, kind: str, convert: Callable[[Any], T]) -> Iterator[tuple[float, T]]:
        """The topic `name` in the odometry's namespace, or in the nearest one above it."""
        topics = [
            topic
            for topic, its_kind in self.types.items()
            if its_kind == kind
            and topic.endswith(f"/{name}")
            and self.odometry.startswith(topic.removesuffix(name))
        ]
        return read(self.paths, max(topics, key=len), convert) if topics else iter(())

    def _scans(self, lidar: LidarSettings) -> Iterator[tuple[float, Scan]]:
        def convert(message: Any) -> tuple[float, Scan]:
            mount = self._transforms.pose_of(message.header.frame_id, self._frames[1], 0)
            return stamp_s(message), Scan.of(message, lidar, *(mount or (lidar.mount, False)))

        arrivals_s, stamps_s, times_s = self.clocks_s.T
        for arrival_s, (scan_s, scan) in self._read("scan", "sensor_msgs/msg/LaserScan", convert):
            newest = min(np.searchsorted(arrivals_s, arrival_s), len(arrivals_s) - 1)
            age_s = np.interp(arrival_s, arrivals_s, stamps_s) - scan_s
            if abs(age_s) > _SAME_CLOCK_S:
                yield float(np.interp(arrival_s, arrivals_s, times_s)), scan
            else:  # As in `ScanClock`: one that came this soon was stamped at its last beam.
                end_s = scan_s + scan.duration_s * (age_s > 0.75 * scan.duration_s)
                yield float(end_s + times_s[newest] - stamps_s[newest]), scan

    def _maps(self, given: OccupancyGrid | None) -> Iterator[tuple[float, OccupancyGrid]]:
        """The newest map, each second. Unless TF places it, a given one is in the poses' frame."""
        maps = self._read("map", "nav_msgs/msg/OccupancyGrid", _framed_grid)
        newest, coming = ("map", given) if given else None, None if given else next(maps, None)
        seconds = np.unique(self.clocks_s[:, 2].astype(int), return_index=True)[1]
        for arrival_s, _, time_s in self.clocks_s[seconds]:
            while coming and (coming[0] <= arrival_s or not newest):
                newest, coming = coming[1], next(maps, None)
            if not newest:
                return
            frame, grid = newest
            if odometry := self._transforms.pose_of(self._frames[0], frame, arrival_s):
                yield time_s, grid.in_frame(inverse(odometry[0]))
            elif given:
                yield time_s, given


def _framed_grid(message: Any) -> tuple[str, OccupancyGrid]:
    return message.header.frame_id, OccupancyGrid.of(message)
