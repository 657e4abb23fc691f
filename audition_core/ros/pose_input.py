"""The base's pose, from odometry, on this machine's clock and in the frame that was asked for."""

from collections.abc import Callable

from nav_msgs.msg import Odometry
from std_msgs.msg import Header

from audition_core.arrays import Array
from audition_core.clock_offset import ClockOffset
from audition_core.codec import MalformedMessageError, stamp_s
from audition_core.geometry import compose
from audition_core.link import PoseSettings
from audition_core.pose_track import STARTED_OVER_S, is_jump
from audition_core.quaternions import planar_pose
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import header
from audition_core.ros.node import SettingsNode
from audition_core.timeline import Timeline


class PoseInput:
    """Calls `on_pose(time_s, pose)`, after `on_jump()` if the earlier poses no longer hold."""

    def __init__(
        self,
        node: SettingsNode,
        on_pose: Callable[[float, Array], None],
        on_jump: Callable[[], None],
        frames: FrameListener | None = None,
    ) -> None:
        """With `frames`, poses are in `map_frame` if that is set."""
        self._node, self._on_pose, self._on_jump, self._frames = node, on_pose, on_jump, frames
        self._map_frame = node.settings(PoseSettings).map_frame if frames else ""
        if frames and self._map_frame:
            frames.require(f"map_frame {self._map_frame!r}")
        self._last: tuple[float, Array] | None = None
        self._timeline = Timeline()
        self.clock = ClockOffset()
        self.frame = self.base_frame = ""
        node.subscribe(Odometry, "odom", self._on_odometry, sensor=True)

    def base_header(self) -> Header:
        """Now, in the base's clock: diff_drive_controller drops a command that it takes for old."""
        return header(self._node.now_s() - self.clock.offset_s, self.base_frame)

    def _on_odometry(self, message: Odometry) -> None:
        pose, frame = planar_pose(message.pose.pose), message.header.frame_id
        if not self._timeline.admits(stamp_s(message)):
            return
        if self._frames and self._map_frame:
            correction = self._frames.pose_of(frame, self._map_frame)
            if correction is None:
                raise MalformedMessageError(
                    f"TF does not lead from {frame!r} to {self._map_frame!r}"
                )
            pose, frame = compose(correction, pose), self._map_frame
        time_s = self._node.local_time_s(self.clock, stamp_s(message))
        if self._last:
            elapsed_s, step = time_s - self._last[0], pose - self._last[1]
            if elapsed_s < -STARTED_OVER_S or frame != self.frame or is_jump(step, abs(elapsed_s)):
                self._on_jump()
            elif elapsed_s <= 0:
                return
        self._last = time_s, pose
        self.frame, self.base_frame = frame, message.child_frame_id
        self._on_pose(time_s, pose)
