"""`cmd_vel` in whichever type the base takes."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Header

from audition_core.ros.messages import twist_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.peers import other_publishers, other_subscribers
from audition_core.typing import Array

_TYPES = {"twist": Twist, "twist_stamped": TwistStamped}
_NAMES = {"geometry_msgs/msg/Twist": "twist", "geometry_msgs/msg/TwistStamped": "twist_stamped"}
# These two send only if the guard dies. DDS may not have told a publisher's name.
_NO_RIVALS = {"mce_planner", "calibrator", "_NODE_NAME_UNKNOWN_"}
_ECHO_S = 2.0


class BaseLink:
    """Calls `on_foreign` for each command on the topic that it did not send itself."""

    def __init__(
        self, node: SettingsNode, kind: str, on_foreign: Callable[[], None] | None = None
    ) -> None:
        self._node, self._on_foreign = node, on_foreign
        self._sent: deque[tuple[float, Any]] = deque(maxlen=200)
        self._open(kind)

    def use(self, kind: str) -> None:
        """Change the type. One node cannot hold two on one topic."""
        if kind != self.kind:
            self._node.destroy_publisher(self._publisher)
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._open(kind)

    def send(self, twist: Array, head: Header) -> None:
        """Command the base."""
        message = twist_message(twist)
        message.linear.z = -0.0  # Zero to the base, but it tells our stop from a teleop's.
        if self.kind == "twist_stamped":
            message = TwistStamped(header=head, twist=message)
        self._sent.appendleft((time.monotonic(), message))
        self._publisher.publish(message)

    def halt(self, head: Header) -> None:
        """Send a last zero, and see it delivered before the process ends."""
        for _ in range(3):
            self.send(np.zeros(2), head)
            time.sleep(0.03)

    def listeners(self) -> dict[str, str]:
        """For each type that others subscribe with, the name of one of them."""
        return {
            _NAMES[info.topic_type]: info.node_name
            for info in other_subscribers(self._node, "cmd_vel")
            if info.topic_type in _NAMES
        }

    def rivals(self) -> list[str]:
        """The names of the other nodes that may command the base."""
        names = {info.node_name for info in other_publishers(self._node, "cmd_vel")}
        return sorted(names - _NO_RIVALS)

    def _open(self, kind: str) -> None:
        self.kind = kind
        self._publisher = self._node.create_publisher(_TYPES[kind], "cmd_vel", 10)
        self.topic = self._publisher.topic_name
        self._subscription = self._on_foreign and self._node.create_subscription(
            _TYPES[kind], "cmd_vel", self._on_message, qos_profile_sensor_data
        )
        if self._subscription:
            self._node.defer(self._subscription)

    def _on_message(self, message: Any) -> None:
        """Rclpy does not say who sent a message, so our own are known by their content."""
        since_s = time.monotonic() - _ECHO_S
        marked = math.copysign(1, getattr(message, "twist", message).linear.z) < 0
        own = marked and any(at_s > since_s and sent == message for at_s, sent in self._sent)
        if self._on_foreign and not own:
            self._on_foreign()
