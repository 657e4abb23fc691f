"""The planner's side of the guard: it follows the guard's word, and stops the base if it dies."""

from collections.abc import Callable
from time import monotonic

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from audition_core.ros.node import SettingsNode
from mce_planner.guard.base_link import BaseLink
from mce_planner.guard.settings import GuardSettings

_ZEROS = 5


class Watchdog:
    """Its publisher on `cmd_vel` stands ready, since discovery would take too long afterwards."""

    def __init__(
        self,
        node: SettingsNode,
        base_header: Callable[[], Header],
        on_start: Callable[[], None],
        on_check: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_check` shares its timer, since a wake of the process costs more than a check."""
        self._on_check = on_check
        self._node, self._base_header, self._on_start = node, base_header, on_start
        self._base = BaseLink(node, node.settings(GuardSettings).cmd_vel_type)
        self._silent_s = 0.6 * node.settings(GuardSettings).stale_after_s  # It speaks at 25 Hz.
        self._heard_s = -np.inf
        self._starts = "0"
        self._zeros_owed = 0
        self._overdue = False
        self.enabled = False
        self.reason = "the guard is not running"
        node.create_subscription(
            DiagnosticStatus, "guard/status", self._on_status, QoSProfile(depth=1)
        )
        node.every(0.04, self._check)

    def close(self) -> None:
        """The guard may have been killed in the same moment."""
        if self._zeros_owed:
            self._base.halt(self._base_header())

    def _on_status(self, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        if values.get("cmd_vel_type") not in ("twist", "twist_stamped"):
            return
        self._heard_s, self.enabled = monotonic(), status.message == "enabled"
        self._zeros_owed = _ZEROS if self.enabled or values.get("commanding") == "True" else 0
        self.reason = values.get("reason", "")
        self._base.use(values["cmd_vel_type"])
        if values.get("starts", "0") not in ("0", self._starts):
            self._on_start()
        self._starts = values.get("starts", "0")

    def _check(self) -> None:
        # After a stall of this process, the guard's news may be waiting behind this timer.
        overdue, self._overdue = self._overdue, monotonic() - self._heard_s > self._silent_s
        if overdue and self._overdue:
            self.enabled = False
            if self._zeros_owed:
                self._node.get_logger().error(
                    "the guard is silent; stopping the base", throttle_duration_sec=1.0
                )
                self._base.send(np.zeros(2), self._base_header())
                self._zeros_owed -= 1
        self._on_check()
