"""The simulation as a node: `cmd_vel` in; clock, `ears/audio`, `odom`, `scan` and truth out."""

import time
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from audition_core.codec import stamp_s
from audition_core.drive import DriveSettings
from audition_core.errors import InputError
from audition_core.ros.messages import stamp
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array
from sim_bridge.inputs import Inputs
from sim_bridge.outputs import ODOMETRY_FRAME, Outputs, odometry_message, scan_message
from sim_bridge.settings import RunSettings, SceneSettings
from sim_bridge.simulator import TICK_S, Simulator

ROOM_FRAME = "room"
_DISCOVERY_S = 5.0


class BridgeNode(SettingsNode):
    """Like a TurtleBot 3, the base keeps its last command for ever."""

    def __init__(self, **options: Any) -> None:
        super().__init__("sim_bridge", **options)
        self.simulator = Simulator(self.settings(SceneSettings), self.settings(DriveSettings))
        self._run = self.settings(RunSettings)
        self._command: Array = np.zeros(2)
        self._time = self.publisher(Clock, "/clock")
        self._odometry = self.publisher(Odometry, "odom")
        self._scan = self.publisher(LaserScan, "scan")
        self._true_odometry = self.publisher(Odometry, "truth/odom")
        self._outputs = Outputs(self, self.simulator)
        Inputs(self, self.simulator)
        self.subscribe(TwistStamped, "cmd_vel", self._on_command)
        self._started_s = time.monotonic()
        self.every(1.0, self._refuse_a_twin)
        if self.lockstep:
            self._tick()
        else:
            self.every(TICK_S, self._tick_in_real_time)

    def _on_command(self, message: TwistStamped) -> None:
        if self.lockstep and round(stamp_s(message) / TICK_S) != self.simulator.ticks:
            return
        self._command = np.array([message.twist.linear.x, message.twist.angular.z])
        if self.lockstep:
            self._tick()

    def _refuse_a_twin(self) -> None:
        """One on another machine. It is the newcomer that gives way."""
        newcomer = time.monotonic() - self._started_s < _DISCOVERY_S
        if newcomer and self.count_publishers(self._outputs.source.topic_name) > 1:
            raise InputError(
                f"another simulation runs in {self.get_namespace()}; choose another namespace"
            )

    def _tick_in_real_time(self) -> None:
        if (
            self.simulator.ticks
            or self._outputs.audio.get_subscription_count() >= self._run.listeners
        ):
            self._tick()

    def _tick(self) -> None:
        if self.simulator.ticks >= self._run.ticks:
            return
        if not self.simulator.ticks:
            self._publish_state(0.0)
        sensed = self.simulator.step(self._command)
        self._publish_state(sensed.time_s)
        self._scan.publish(scan_message(sensed.time_s, sensed.ranges_m))
        self._outputs.publish_audio(sensed)

    def _publish_state(self, time_s: float) -> None:
        base = self.simulator.base
        self._time.publish(Clock(clock=stamp(time_s)))
        self._odometry.publish(
            odometry_message(time_s, ODOMETRY_FRAME, base.odometry, base.odometry_twist)
        )
        if self._true_odometry.get_subscription_count():
            self._true_odometry.publish(odometry_message(time_s, ROOM_FRAME, base.pose, base.twist))
        self._outputs.publish_truth(time_s)
