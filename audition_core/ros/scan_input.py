"""What the lidar sees, in the base's frame and on this machine's clock."""

from collections.abc import Callable

import numpy as np
from sensor_msgs.msg import LaserScan

from audition_core.arrays import Array
from audition_core.clock_offset import ClockOffset
from audition_core.codec import MalformedMessageError, stamp_s
from audition_core.geometry import to_world
from audition_core.ros.frames import FrameListener
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.scans import LidarSettings, scan_points


class ScanInput:
    """Calls `on_scan(time_s, points_m)`. The lidar's mount comes from TF, or else the settings."""

    def __init__(
        self,
        node: SettingsNode,
        poses: PoseInput,
        frames: FrameListener,
        on_scan: Callable[[float, Array], None],
    ) -> None:
        self._node, self._poses, self._frames, self._on_scan = node, poses, frames, on_scan
        self.settings = node.settings(LidarSettings)
        self._clock = ClockOffset(tolerance_s=0.4)  # A scan is stamped at the start of its sweep.
        node.subscribe(LaserScan, "scan", self._on_message, sensor=True)

    def _on_message(self, scan: LaserScan) -> None:
        ranges_m = np.array(scan.ranges)
        if np.isnan(ranges_m).all() or not np.isfinite(scan.angle_min + scan.angle_increment):
            raise MalformedMessageError("the scan holds no finite readings")
        # By REP 117, minus infinity is something too near to measure.
        ranges_m = np.where(np.isneginf(ranges_m), max(scan.range_min, 0.01), ranges_m)
        ranges_m[ranges_m < scan.range_min] = np.nan
        mount = self._frames.pose_of(scan.header.frame_id, self._poses.base_frame)
        points_m = scan_points(
            scan.angle_min + scan.angle_increment * np.arange(len(ranges_m)), ranges_m
        )
        points_m = to_world(self.settings.mount if mount is None else mount, points_m)
        outside = np.linalg.norm(points_m, axis=1) > self.settings.lidar_blind_m
        self._on_scan(self._node.local_time_s(self._clock, stamp_s(scan)), points_m[outside])
