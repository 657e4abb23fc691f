"""The tasks as the action `task`, where active_localization_msgs is built."""

from collections import deque
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from geometry_msgs.msg import PointStamped
from rclpy.action import ActionServer, CancelResponse
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_srvs.srv import Trigger

from audition_core.errors import InputError
from audition_core.ros.messages import header, point
from audition_core.ros.node import SettingsNode
from audition_core.settings import require_known
from mce_planner.guard.state import TASKS
from mce_planner.settings import PlannerSettings
from mce_planner.task import Task, TaskState

try:
    from active_localization_msgs import action
except ImportError:
    action = None

_STARTING_S, _ANSWER_S = 20.0, 30.0  # For a graph that has just been launched, and for the guard.
_FEEDBACK_S, _STOP_AGAIN_S = 0.2, 0.5
_NUMBERS = {
    "stand_off_m": "stand_off_m",
    "speed_m_s": "approach_speed_m_s",
    "time_limit_s": "time_limit_s",
}


@dataclass
class _Goal:
    handle: Any
    ended: Any = field(default_factory=Future)
    reply: Any = None  # Of the service that gives its order.
    asked_s: float = field(default_factory=monotonic)
    order: int = 0  # The one before its own, until it is `running`.
    running: bool = False
    set: dict[str, tuple[Any, Any]] = field(
        default_factory=dict
    )  # Parameters: before, and its own.


class TaskServer:
    """A goal sets the planner's parameters for as long as it runs, and calls the task's service,
    so the guard treats it like any other order. Goals begin one at a time, in the order they came.
    """

    def __init__(self, node: SettingsNode, task: Task) -> None:
        self._node, self._task = node, task
        self._goals: deque[_Goal] = deque()
        self._head, self._told_s = (0.0, ""), -float("inf")
        self._stopping: Any = None
        self._stopped_s = -float("inf")
        self.warm = False
        """Set this once the graph runs. Until then a goal waits, for it would be refused."""
        if action:
            self._services = {name: node.create_client(Trigger, name) for name in [*TASKS, "stop"]}
            self._server = ActionServer(
                node, action.Task, "task", self._execute, cancel_callback=self._on_cancel
            )

    def update(self, time_s: float, frame: str) -> None:
        """Call this often, with the time and the frame of the task's places."""
        self._head = time_s, frame
        while self._goals and (end := self._advance(self._goals[0])):
            self._end(self._goals.popleft(), *end)

    async def _execute(self, handle: Any) -> Any:
        goal = _Goal(handle)
        try:
            require_known(handle.request.task, TASKS, "task")
            PlannerSettings.pick(_settings(handle.request))
        except InputError as error:
            self._end(goal, TaskState.FAILED, str(error))
        else:
            self._goals.append(goal)
            self.update(*self._head)
        return await goal.ended

    def _on_cancel(self, handle: Any) -> Any:
        """The stop goes out at once. The goal ends once the guard has confirmed it."""
        if self._goals and self._goals[0].running and self._goals[0].handle is handle:
            self._stop()
        return CancelResponse.ACCEPT

    def _stop(self) -> None:
        lost = monotonic() - self._stopped_s > _STOP_AGAIN_S
        if not self._stopping or self._stopping.done() or lost:
            self._stopped_s = monotonic()
            self._stopping = self._services["stop"].call_async(Trigger.Request())

    def _advance(self, goal: _Goal) -> tuple[TaskState, str] | None:
        """How it has ended, if it has."""
        task = self._task
        end = None if goal.running else self._begin(goal)
        if not goal.running:
            return end
        if task.order.order != goal.order:
            if goal.handle.is_cancel_requested:
                self._stop()  # That order may be its own, behind another that came just before.
            goal.running = False
            return TaskState.FAILED, "another order took its place"
        if not task.active:
            return task.state, task.reason
        if goal.handle.is_cancel_requested:
            self._stop()
        elif len(self._goals) > 1:
            return TaskState.FAILED, "another goal took its place"
        elif monotonic() - self._told_s > _FEEDBACK_S:
            self._told_s = monotonic()
            said = {"state": task.state.value, "reason": task.reason, **self._progress()}
            goal.handle.publish_feedback(action.Task.Feedback(**said))
        return None

    def _begin(self, goal: _Goal) -> tuple[TaskState, str] | None:
        service, order = self._services[goal.handle.request.task], self._task.order.order
        if goal.reply is None:
            if goal.handle.is_cancel_requested:
                self._stop()  # The order of the goal before it may still be live.
                return TaskState.CANCELLED, "cancelled before it began"
            warm = self.warm or monotonic() - goal.asked_s > _STARTING_S
            stopping = self._stopping and not self._stopping.done()
            if warm and service.service_is_ready() and not stopping:
                own = _settings(goal.handle.request)
                goal.set = {key: (self._node.get_parameter(key).value, own[key]) for key in own}
                self._set(own)
                goal.order, goal.reply = order, service.call_async(Trigger.Request())
        elif goal.reply.done() and order != goal.order:
            if not goal.reply.result().success:
                return TaskState.FAILED, f"did not start: {goal.reply.result().message}"
            goal.order, goal.running = goal.order + 1, True
        if not goal.running and monotonic() - goal.asked_s > _ANSWER_S:
            self._stopping = None
            self._stop()  # In case the order does get through.
            return TaskState.FAILED, "the guard does not answer"
        return None

    def _end(self, goal: _Goal, state: TaskState, reason: str) -> None:
        """A parameter that the user has changed since stays changed."""
        value = self._node.get_parameter
        self._set({key: old for key, (old, own) in goal.set.items() if value(key).value == own})
        if state is TaskState.ARRIVED:
            goal.handle.succeed()
        elif goal.handle.is_cancel_requested:
            goal.handle.canceled()
        else:
            goal.handle.abort()
        progress = self._progress() if goal.running else {}
        goal.ended.set_result(action.Task.Result(outcome=state.value, reason=reason, **progress))

    def _set(self, values: dict[str, Any]) -> None:
        if values:
            self._node.set_parameters([Parameter(key, value=values[key]) for key in values])

    def _progress(self) -> dict[str, Any]:
        if not (progress := self._task.progress):
            return {}
        source = PointStamped(header=header(*self._head), point=point(progress.place_m))
        return {
            "source_id": progress.source_id,
            "source": source,
            "distance_m": progress.distance_m,
        }


def _settings(request: Any) -> dict[str, Any]:
    numbers = {
        name: getattr(request, own) for own, name in _NUMBERS.items() if getattr(request, own)
    }
    return {"source_id": request.source_id, "wait_for_call": request.wait_for_call, **numbers}
