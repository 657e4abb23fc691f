"""What the lidar sees, in the base's frame and on this machine's clock."""

from collections.abc import Callable

from sensor_msgs.msg import LaserScan

from audition_core.codec import stamp_s
from audition_core.geometry.scans import LidarSettings, Scan, ScanClock
from audition_core.ros.frames import FrameListener
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.runtime.clocks import AGREE_S


class ScanInput:
    """Calls `on_scan(time_s, scan)` with the time at which the sweep ended.

    The lidar's mount comes from TF, or else the settings.
    """

    def __init__(
        self,
        node: SettingsNode,
        poses: PoseInput,
        frames: FrameListener,
        on_scan: Callable[[float, Scan], None],
    ) -> None:
        self._node, self._poses, self._frames, self._on_scan = node, poses, frames, on_scan
        self.settings = node.settings(LidarSettings)
        self.assumption: str | None = None
        """What is assumed about the mount, while TF does not give it."""
        self._clock = ScanClock()
        node.defer(node.subscribe(LaserScan, "scan", self._on_message, sensor=True))

    def _on_message(self, message: LaserScan) -> None:
        frame, base = message.header.frame_id, self._poses.base_frame
        mount, self.assumption = self._frames.pose_of(frame, base), None
        if mount is None:
            mount = self.settings.mount
            self.assumption = (
                f"TF does not lead from {frame!r} to {base!r}, so the lidar's mount is assumed: "
                f"lidar_x_m {self.settings.lidar_x_m:g}, "
                f"lidar_yaw_deg {self.settings.lidar_yaw_deg:g}"
            )
        scan = Scan.of(message, self.settings, mount, self._frames.is_upside_down(frame, base))
        if self._node.simulated:  # Its clock's messages may lag behind the scans.
            self._on_scan(stamp_s(message) + scan.duration_s, scan)
            return
        now_s = self._node.now_s() - self._node.waited_s
        if self._node.replayed:  # /clock comes in steps, so it may be behind a new scan.
            ahead_s = stamp_s(message) + self._poses.clock.offset_s - now_s
            now_s += ahead_s if 0 < ahead_s < AGREE_S else 0
        clocks_s = now_s, now_s - self._poses.clock.offset_s
        age_s = self._clock.age_s(
            stamp_s(message), scan.duration_s, self._node.arrived_s(), clocks_s
        )
        self._on_scan(now_s - age_s, scan)
