import pytest

pytest.importorskip("rclpy")
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from active_localization.calibration.node import CalibratorNode


def test_a_start_whose_reply_is_lost_is_asked_for_again(ros):
    requests = []

    async def never_answer(request, _):
        requests.append(request)
        await Future()

    group = ReentrantCallbackGroup()
    ros.create_service(Trigger, "/lost/start", never_answer, callback_group=group)
    ros.spin_too(CalibratorNode(namespace="lost"))
    ros.wait_for(lambda: len(requests) == 2, timeout_s=60)
