"""Sends the planner's waypoints to Nav2's `navigate_to_pose`, and reports how they end."""

import os
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from unique_identifier_msgs.msg import UUID

from audition_core.errors import InputError
from audition_core.ros.messages import header, pose_message
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array
from mce_planner.guard.ros.nav2_brake import GOAL_ID_TOPIC, NAV2_ACTION, Nav2Brake
from mce_planner.navigation.waypoints import Waypoints

_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)


class Nav2Link:
    """A new goal preempts the last. Nav2 then reports that one as aborted, which is ignored."""

    def __init__(self, node: SettingsNode) -> None:
        try:
            from nav2_msgs.action import NavigateToPose
        except ImportError as error:
            raise InputError("driver nav2 needs nav2_msgs, which comes with Nav2") from error
        self._action = NavigateToPose
        self._client = ActionClient(node, NavigateToPose, NAV2_ACTION)
        self._brake = Nav2Brake(node)
        self._ids = node.publisher(UUID, GOAL_ID_TOPIC)
        self._mark = os.urandom(8)  # With which the ids of our goals begin.
        self._foreign: set[bytes] = set()
        self._waypoints = Waypoints()
        self._sent: Array | None = None
        node.subscribe(
            GoalStatusArray, f"{NAV2_ACTION}/_action/status", self._on_status, latched=True
        )

    def drive(self, waypoints: Waypoints, frame: str) -> None:
        """Send their goal if it is new, or cancel ours if they have none."""
        self._waypoints, goal = waypoints, waypoints.goal
        if goal is None:
            self._brake.apply()
        elif goal is not self._sent:
            self._sent, goal_id = goal, UUID(uuid=list(self._mark + os.urandom(8)))
            self._ids.publish(goal_id)
            self._brake.note(goal_id)
            # With no stamp, Nav2 takes the newest transform.
            pose = PoseStamped(header=header(0, frame), pose=pose_message(goal))
            future = self._client.send_goal_async(self._action.Goal(pose=pose), goal_uuid=goal_id)
            future.add_done_callback(partial(self._on_reply, goal))

    def close(self) -> None:
        """Leave Nav2 with no goal of ours."""
        self._brake.close()

    def _on_reply(self, goal: Array, future: Any) -> None:
        handle = future.result()
        if goal is not self._waypoints.goal:
            if handle.accepted and goal is self._sent:  # It was dropped before Nav2 took it.
                handle.cancel_goal_async()
        elif handle.accepted:
            handle.get_result_async().add_done_callback(partial(self._on_result, goal))
        else:
            self._waypoints.failed("Nav2 refused the goal")

    def _on_result(self, goal: Array, future: Any) -> None:
        if goal is not self._waypoints.goal:
            return
        status, result = future.result().status, future.result().result
        if status == GoalStatus.STATUS_SUCCEEDED:
            self._waypoints.succeeded()
        elif status == GoalStatus.STATUS_CANCELED:
            self._waypoints.end("Nav2's goal was cancelled by another node")
        else:  # Humble's result is empty.
            why = getattr(result, "error_msg", "") or getattr(result, "error_code", "")
            self._waypoints.failed("Nav2 aborted the goal" + f": {why}" * bool(why))

    def _on_status(self, message: GoalStatusArray) -> None:
        """A task that has not yet driven leaves Nav2 to others, as while it waits for a call."""
        ids = {bytes(s.goal_info.goal_id.uuid) for s in message.status_list if s.status in _ACTIVE}
        foreign = {each for each in ids if not each.startswith(self._mark)}
        if foreign - self._foreign and self._waypoints.begun:
            self._waypoints.end("another client sent Nav2 a goal")
        self._foreign = foreign
