"""How the user's newest order stands: the state machine behind `task/status`."""

from enum import Enum
from typing import NamedTuple

from audition_core.typing import Array
from mce_planner.guard.state import GuardState, Kind


class TaskState(Enum):
    """The values are what `task/status` says."""

    IDLE = "idle"
    SEARCHING = "searching"
    APPROACHING = "approaching"
    ARRIVED = "arrived"
    FAILED = "failed"
    CANCELLED = "cancelled"


_ACTIVE = (TaskState.SEARCHING, TaskState.APPROACHING)
_FIRST = dict.fromkeys(Kind, (TaskState.SEARCHING, "listening")) | {
    Kind.GOAL: (TaskState.APPROACHING, "driving to the goal")
}


class Progress(NamedTuple):
    """Which source a task is after, where (2,) it takes it to be, and how far off that is."""

    source_id: int
    place_m: Array
    distance_m: float


class Task:
    """Only an active task, searching or approaching, drives the base.

    any state   -- a new order -->   searching or approaching
    active      -- progress -->      searching, approaching, arrived or failed
    active      -- `stop` -->        cancelled
    active      -- the guard ends the order, or refuses it -->   failed
    """

    def __init__(self) -> None:
        self.order = GuardState()
        self.state, self._reason = TaskState.IDLE, ""
        self.progress: Progress | None = None

    @property
    def active(self) -> bool:
        """Whether it is still under way."""
        return self.state in _ACTIVE

    @property
    def may_drive(self) -> bool:
        """Whether it is under way, and the guard does not hold the base."""
        return self.active and not self.order.reason

    @property
    def reason(self) -> str:
        """Why it is in its state; or, until it ends, why the guard holds the base."""
        ended = not self.active and self.state is not TaskState.IDLE
        return self._reason if ended else self.order.reason or self._reason

    def follow(self, order: GuardState) -> bool:
        """Take the guard's state, and say whether it has a new order."""
        new, self.order = order.order not in (0, self.order.order), order
        if new:
            (self.state, self._reason), self.progress = _FIRST[order.kind], None
        if not order.live:
            self.advance(TaskState.CANCELLED if order.stopped else TaskState.FAILED, order.reason)
        return new

    def renew(self) -> None:
        """Begin the same order again, if it is still live."""
        if self.order.live:
            self.state, self._reason = _FIRST[self.order.kind]

    def advance(self, state: TaskState, reason: str) -> None:
        """Note progress. A task that has ended stays as it ended."""
        if self.active:
            self.state, self._reason = state, reason
