"""What all tasks share: the target, the wait for a call, and the time limit."""

from abc import ABC, abstractmethod

import numpy as np

from audition_core.typing import Array
from localizer.localizer import State
from mce_planner.behaviours.aim import Aim, Aiming
from mce_planner.planner import Planner
from mce_planner.target import Target
from mce_planner.task import Progress, Task, TaskState

_UNLISTED_S = 3.0


class Behaviour(ABC):
    """One order's progress. The planner does the driving, and its settings may change meanwhile."""

    _person_odds = 1.0

    def __init__(self, planner: Planner, task: Task, time_s: float) -> None:
        self._planner, self._task = planner, task
        self._ordered_s = self._begun_s = self._listed_s = time_s
        self._called = False
        self._aiming, self._source_id = Aiming(self._person_odds), 0

    @property
    def explores(self) -> bool:
        """Whether a sound that gives no direction may be what it is after."""
        return self._called and not self._planner.settings.source_id

    def command(self, time_s: float, pose: Array, main: Target) -> Array:
        """The twist (2,) to drive now. It advances the task."""
        settings, task = self._planner.settings, self._task
        if not (target := main.source(settings.source_id) if settings.source_id else main):
            lost = time_s - self._listed_s > _UNLISTED_S
            state = TaskState.FAILED if lost else TaskState.SEARCHING
            return self._stand(state, f"no source has the id {settings.source_id}")
        self._listed_s = time_s
        if settings.wait_for_call and not self._called:
            self._begun_s = time_s
            new = target.last_s > self._ordered_s if target.id else target.state is not State.SILENT
            if not new:
                return self._stand(TaskState.SEARCHING, "waiting for a call")
        self._called = True
        if settings.time_limit_s and time_s - self._begun_s > settings.time_limit_s:
            return self._stand(*self._out_of_time())
        if not len(target.weights):
            if target.state is State.SILENT:
                return self._stand(TaskState.SEARCHING, target.activity)
            return self._listen(time_s, pose, target, target.activity)
        # The localizer may give a walker a new id, but their legs are the same.
        same = self._aiming.on_a_walker and not settings.source_id
        if target.id and self._source_id not in (0, target.id) and not same:
            self._aiming = Aiming(self._person_odds)
        self._source_id = target.id or self._source_id
        aim = self._aiming.update(
            time_s, target, self._planner.people.confirmed, self._planner.grid
        )
        task.progress = Progress(target.id, aim.place_m, float(np.hypot(*aim.place_m - pose[:2])))
        return self._act(time_s, pose, target, aim)

    @abstractmethod
    def _act(self, time_s: float, pose: Array, target: Target, aim: Aim) -> Array:
        """The twist, once there is a belief."""

    def _out_of_time(self) -> tuple[TaskState, str]:
        return TaskState.FAILED, f"out of time while {self._task.reason}"

    def _stand(self, state: TaskState, reason: str) -> Array:
        self._task.advance(state, reason)
        self._planner.halt()
        return np.zeros(2)

    def _listen(self, time_s: float, pose: Array, target: Target, why: str = "listening") -> Array:
        self._task.advance(TaskState.SEARCHING, why)
        return self._planner.command(time_s, pose, State.SEARCHING, *target.belief[1:])
