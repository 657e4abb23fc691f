"""A single-threaded executor that does not wait on what seldom happens at every wake."""

from time import monotonic
from typing import Any

from rclpy.event_handler import EventHandler
from rclpy.executors import SingleThreadedExecutor
from rclpy.service import Service

_CHORES_EVERY_S = 0.1
_BUILT_IN = ("rcl_interfaces.", "type_description_interfaces.")


class LeanExecutor(SingleThreadedExecutor):
    """Looks at parameter services and QoS warnings ten times a second, if it is spun that often.

    rclpy builds its wait set anew, in Python, for each wake, and most of the set is these chores.
    Its EventsExecutor is faster still, but can crash when a publisher is destroyed.
    """

    def __init__(self) -> None:
        super().__init__()
        self._chores_s = -float("inf")
        self._due = self._looked = False

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Run one callback. With `timeout_sec`, that is how much longer a chore may wait."""
        now_s = monotonic()
        self._due, self._looked = now_s - self._chores_s >= _CHORES_EVERY_S, False
        super().spin_once(timeout_sec)
        if self._looked:  # It was a new wait, and not a callback left over from the last.
            self._chores_s = now_s

    def can_execute(self, entity: Any) -> bool:
        """Whether `entity` joins the next wait."""
        if isinstance(entity, EventHandler) or (
            isinstance(entity, Service) and entity.srv_type.__module__.startswith(_BUILT_IN)
        ):
            if not self._due:
                return False
            self._looked = True
        return bool(super().can_execute(entity))
