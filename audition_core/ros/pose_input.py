"""The base's pose, from odometry, on this machine's clock."""

from collections.abc import Callable

from nav_msgs.msg import Odometry
from std_msgs.msg import Header

from audition_core.codec import stamp_s
from audition_core.geometry.quaternions import planar_pose
from audition_core.pose_track import has_restarted, is_jump
from audition_core.ros.messages import header
from audition_core.ros.node import SettingsNode
from audition_core.runtime.clocks import STARTED_OVER_S, ClockOffset, Latency, Timeline
from audition_core.typing import Array


class PoseInput:
    """Calls `on_pose(time_s, pose)`, after `on_jump()` if the earlier poses no longer hold."""

    def __init__(
        self,
        node: SettingsNode,
        on_pose: Callable[[float, Array], None],
        on_jump: Callable[[], None],
        is_awaited: Callable[[], object] = lambda: True,
    ) -> None:
        """Unless a pose `is_awaited`, it waits until the process wakes for something else."""
        self._node, self._on_pose, self._on_jump = node, on_pose, on_jump
        self._last: tuple[float, Array] | None = None
        self._timeline = Timeline()
        self._latency = Latency()
        self.clock = ClockOffset()
        self.age_s = 0.0
        """How old the newest pose is known to have been when it arrived."""
        self.frame = self.base_frame = ""
        node.defer(node.subscribe(Odometry, "odom", self._on_odometry, sensor=True), is_awaited)

    def base_header(self) -> Header:
        """Now, in the base's clock: diff_drive_controller drops a command that it takes for old."""
        return header(self._node.now_s() - self.clock.offset_s, self.base_frame)

    def _on_odometry(self, message: Odometry) -> None:
        pose, frame = planar_pose(message.pose.pose), message.header.frame_id
        if not self._timeline.admits(stamp_s(message)):
            return
        time_s = self._node.local_time_s(self.clock, stamp_s(message))
        if self._last:
            elapsed_s, before = time_s - self._last[0], self._last[1]
            if (
                elapsed_s < -STARTED_OVER_S
                or frame != self.frame
                or is_jump(pose - before, abs(elapsed_s))
                or has_restarted(before, pose, elapsed_s)
            ):
                self._on_jump()
            elif elapsed_s <= 0:
                return
        now_s = self._node.now_s() - self._node.waited_s
        late_s = self._latency.update(stamp_s(message), self._node.arrived_s(), now_s)
        self.age_s = max(late_s, now_s - time_s)
        self._last = time_s, pose
        self.frame, self.base_frame = frame, message.child_frame_id
        self._on_pose(time_s, pose)
