"""Wait for a call, drive to the caller, and say how it went. Needs active_localization_msgs."""

import sys

import rclpy
from active_localization_msgs.action import Task
from rclpy.action import ActionClient

rclpy.init()
node = rclpy.create_node("come_here")
client = ActionClient(node, Task, "task")
if not client.wait_for_server(timeout_sec=60):
    sys.exit("nothing serves the action `task`")
goal = Task.Goal(task="approach", wait_for_call=True, stand_off_m=0.8, time_limit_s=120.0)
for _ in range(3):  # DDS may drop the reply to a client that it has only just met.
    sent = client.send_goal_async(goal, lambda update: print(update.feedback.reason))
    rclpy.spin_until_future_complete(node, sent, timeout_sec=10)
    if sent.done():
        break
if not (sent.done() and sent.result().accepted):
    sys.exit("the goal was not taken")
ended = sent.result().get_result_async()
rclpy.spin_until_future_complete(node, ended)
print(f"{ended.result().result.outcome}: {ended.result().result.reason}")
sys.exit(ended.result().result.outcome != "arrived")
