"""The planner's side of the guard: it follows the guard's word, and stops the base if it dies."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from audition_core.codec import decode_as
from audition_core.ros.node import SettingsNode
from mce_planner.guard.ros.base_link import BaseLink
from mce_planner.guard.settings import GuardSettings
from mce_planner.guard.state import STATE_ROW, GuardState

_ZEROS = 5
_SOON_NS = 40_000_000


class Watchdog:
    """Its publisher on `cmd_vel` stands ready, since discovery would take too long afterwards."""

    def __init__(
        self,
        node: SettingsNode,
        base_header: Callable[[], Header],
        on_state: Callable[[GuardState], None],
    ) -> None:
        """`on_state` is called with each of the guard's reports, and while they are overdue."""
        self._node, self._base_header, self._on_state = node, base_header, on_state
        settings = node.settings(GuardSettings)
        self._base = BaseLink(node, settings.cmd_vel_type) if settings.driver == "own" else None
        self._silent_ns = round(0.6e9 * settings.stale_after_s)  # It speaks every 0.1 s.
        self._gone_s = settings.stale_after_s + settings.hiccup_s
        self._heard_s = -np.inf
        self._zeros_owed = 0
        self._overdue = False
        self.state = GuardState()
        self._news: tuple[object, GuardState] = None, self.state
        node.defer(node.subscribe(PointCloud2, "guard/state", self._on_message, depth=1))
        self._timer = node.every(self._silent_ns / 1e9, self._on_silence)

    def close(self) -> None:
        """The guard may have been killed in the same moment."""
        if self._base and self._zeros_owed:
            self._base.halt(self._base_header())

    def _on_message(self, message: PointCloud2) -> None:
        if message.data != self._news[0]:
            self._news = message.data, GuardState.of(decode_as(message, STATE_ROW))
        self.state = state = self._news[1]
        self._heard_s, self._overdue = self._node.arrived_s(), False
        self._timer.timer_period_ns = max(
            self._silent_ns - round(1e9 * self._node.waited_s), _SOON_NS
        )
        self._timer.reset()
        self._zeros_owed = _ZEROS if state.commanding or not state.reason else 0
        if self._base:
            self._base.use("twist_stamped" if state.stamped else "twist")
        self._on_state(state)

    def _on_silence(self) -> None:
        self._timer.timer_period_ns = _SOON_NS
        self._timer.reset()
        # After a stall of this process, the guard's news may still be on its way in.
        overdue, self._overdue = self._overdue, True
        if not overdue:
            return
        live = self.state.live and self._node.steady_s() - self._heard_s < self._gone_s
        self.state = replace(self.state, live=live, reason=GuardState.reason)
        self._on_state(self.state)
        if self._base and self._zeros_owed:
            self._node.get_logger().error(
                "the guard is silent; stopping the base", throttle_duration_sec=1.0
            )
            self._base.send(np.zeros(2), self._base_header())
            self._zeros_owed -= 1
