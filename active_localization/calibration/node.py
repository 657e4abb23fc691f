"""Drives the calibration routine in the planner's place, behind the guard, and records it."""

import time
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from active_localization.calibration.routine import LONGEST_S, Routine
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError
from audition_core.pose_track import PoseTrack
from audition_core.ros.messages import header, twist_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.pose_input import PoseInput
from audition_core.typing import Array
from binaural_frontend.inputs.node import TopicInput
from binaural_frontend.stream import Heard
from mce_planner.guard.ros.watchdog import Watchdog
from mce_planner.guard.state import GuardState

_READY_WITHIN_S = 60.0
_LOST_AFTER_S = 3.0  # Fast DDS drops a reply to a client that it has not yet discovered.


class CalibratorNode(SettingsNode):
    """It asks the guard to start once, and gives up if the drive is not over in time."""

    def __init__(self, **options: Any) -> None:
        super().__init__("calibrator", **options)
        self.blocks: list[AudioBlock] = []
        self.track = PoseTrack(20_000)
        self.complete = False
        self._routine = Routine()
        self._started = False
        self._asked: Any = None
        self._asked_s = -np.inf
        self._deadline_s = time.monotonic() + _READY_WITHIN_S
        self._commands = self.publisher(TwistStamped, "planner/cmd_vel")
        self._heard = self.publisher(Header, "ears/heard")
        self._poses = PoseInput(self, self._on_pose, self._on_jump)
        self._watchdog = Watchdog(self, self._poses.base_header, self._on_guard)
        self._start = self.create_client(Trigger, "start")
        self._input = TopicInput(self, self.hear)
        self.every(0.5, self._supervise)

    def close(self) -> None:
        """Leave the base standing."""
        self._watchdog.close()

    def hear(self, block: Heard, frame: str) -> None:
        """Take a block from a topic, or from microphones in this process."""
        if not isinstance(block, AudioBlock):
            raise InputError(f"{self._input.topic} has bearings, and a calibration needs audio")
        self._heard.publish(header(block.start_s, frame))
        if self._started:
            self.blocks.append(block)

    def _on_guard(self, state: GuardState) -> None:
        if state.live and not self._started:
            self._started, self._deadline_s = True, time.monotonic() + LONGEST_S

    def _on_jump(self) -> None:
        if self._started:
            raise InputError("the odometry jumped during the calibration")

    def _on_pose(self, time_s: float, pose: Array) -> None:
        twist = None
        if self._started:
            self.track.append(time_s, pose)
            twist = self._routine.command(pose)
            self.complete = self.done = twist is None
        message = twist_message(np.zeros(2) if twist is None else twist)
        self._commands.publish(
            TwistStamped(header=header(time_s, self._poses.base_frame), twist=message)
        )

    def _supervise(self) -> None:
        if time.monotonic() > self._deadline_s:
            stage = "finish" if self._started else "start"
            why = self._input.problem or self._watchdog.state.reason or "the way is blocked"
            raise InputError(f"the drive did not {stage}: {why}")
        if self._unheeded() and self._start.service_is_ready() and not self._watchdog.state.stopped:
            self._asked, self._asked_s = self._start.call_async(Trigger.Request()), time.monotonic()

    def _unheeded(self) -> bool:
        """Only a refusal or a lost reply leads to another request, so none undoes a `stop`."""
        if self._asked and self._asked.done():
            return not self._asked.result().success
        return not self._started and time.monotonic() > self._asked_s + _LOST_AFTER_S
