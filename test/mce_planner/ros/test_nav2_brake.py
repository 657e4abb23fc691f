import pytest

pytest.importorskip("rclpy")
from action_msgs.srv import CancelGoal
from unique_identifier_msgs.msg import UUID

from audition_core.ros.node import SettingsNode
from mce_planner.guard.ros import nav2_brake


def test_a_goal_is_cancelled_however_long_nav2_was_out_of_reach(ros, monkeypatch):
    monkeypatch.setattr(nav2_brake, "_EVERY_S", -1.0)  # Each call is due.
    ros.spin_too(node := SettingsNode("guard", namespace="braked"))
    brake, cancelled = nav2_brake.Nav2Brake(node), []
    brake.note(UUID(uuid=[7] * 16))
    for _ in range(50):
        brake.apply()
    assert brake.problem

    def cancel(request, response):
        cancelled.append(list(request.goal_info.goal_id.uuid))
        return response

    ros.create_service(CancelGoal, "/braked/navigate_to_pose/_action/cancel_goal", cancel)
    ros.wait_for(lambda: not brake.problem)
    monkeypatch.undo()
    ros.wait_for(lambda: brake.apply() or cancelled)
    assert cancelled[0] == [7] * 16
