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
    """Calls `on_scan(time_s, points_m, ages_s)`: the sweep's end, and how old each point was then.

    The lidar's mount comes from TF, or else the settings.
    """

    def __init__(
        self,
        node: SettingsNode,
        poses: PoseInput,
        frames: FrameListener,
        on_scan: Callable[[float, Array, Array], None],
    ) -> None:
        self._node, self._poses, self._frames, self._on_scan = node, poses, frames, on_scan
        self.settings = node.settings(LidarSettings)
        self._clock = ClockOffset(tolerance_s=0.3)
        node.subscribe(LaserScan, "scan", self._on_message, sensor=True)

    def _on_message(self, scan: LaserScan) -> None:
        ranges_m, frame, base = np.array(scan.ranges), scan.header.frame_id, self._poses.base_frame
        # By REP 117, minus infinity is something too near to measure.
        ranges_m = np.where(np.isneginf(ranges_m), max(scan.range_min, 0.01), ranges_m)
        valid = (ranges_m > 0) & (ranges_m >= scan.range_min)
        if not (
            valid.any() and np.isfinite(scan.angle_min + scan.angle_increment + scan.time_increment)
        ):
            raise MalformedMessageError("the scan holds no valid reading; is the lidar covered?")
        beams = np.flatnonzero(valid & np.isfinite(ranges_m))
        angles = scan.angle_min + scan.angle_increment * beams
        if self._frames.is_upside_down(frame, base):
            angles = -angles
        points_m = scan_points(angles, ranges_m[beams])
        mount = self._frames.pose_of(frame, base)
        points_m = to_world(self.settings.mount if mount is None else mount, points_m)
        outside = np.linalg.norm(points_m, axis=1) > self.settings.lidar_blind_m
        # A scan is stamped at the start of its sweep.
        beam_s = float(np.clip(scan.time_increment, 0, 0.5 / len(ranges_m)))
        end_s = self._node.local_time_s(self._clock, stamp_s(scan) + beam_s * len(ranges_m))
        self._on_scan(end_s, points_m[outside], beam_s * (len(ranges_m) - beams[outside]))
