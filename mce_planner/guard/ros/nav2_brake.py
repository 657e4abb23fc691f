"""Cancels the planner's goal at Nav2 from the guard's process, in case the planner cannot."""

import time
from collections import deque

from action_msgs.msg import GoalInfo
from action_msgs.srv import CancelGoal
from unique_identifier_msgs.msg import UUID

from audition_core.ros.node import SettingsNode

NAV2_ACTION = "navigate_to_pose"
GOAL_ID_TOPIC = "planner/nav2_goal"
_TRIES = 5  # A goal that is still on its way to Nav2 cannot be cancelled yet.
_EVERY_S = 0.2
_KEPT = 4  # If Nav2 turns a goal down, it drives on to the one before.


class Nav2Brake:
    """It goes by ids, so it leaves other clients' goals alone, and needs no nav2_msgs."""

    def __init__(self, node: SettingsNode) -> None:
        self._client = node.create_client(CancelGoal, f"{NAV2_ACTION}/_action/cancel_goal")
        self._goals: deque[UUID] = deque(maxlen=_KEPT)
        self._tries, self._tried_s = 0, -float("inf")

    def note(self, goal: UUID) -> None:
        """Take the planner's newest goal. An id of zeros would mean every goal."""
        if any(goal.uuid):
            self._goals.append(goal)
            self._tries, self._tried_s = _TRIES, -float("inf")

    def apply(self) -> None:
        """Call this again and again for as long as Nav2 should not drive for us."""
        due = self._tries and time.monotonic() - self._tried_s > _EVERY_S
        if due and self._client.service_is_ready():  # While Nav2 is out of reach, no try is spent.
            self._tries, self._tried_s = self._tries - 1, time.monotonic()
            for goal in self._goals:
                self._client.call_async(CancelGoal.Request(goal_info=GoalInfo(goal_id=goal)))

    def close(self) -> None:
        """Cancel, and see it delivered before the process ends."""
        if self._tries:
            for _ in range(2):
                self._tried_s = -float("inf")
                self.apply()
                time.sleep(0.1)

    @property
    def problem(self) -> str | None:
        """That Nav2 is not there, if it is not."""
        return None if self._client.service_is_ready() else f"Nav2 does not serve {NAV2_ACTION}"
