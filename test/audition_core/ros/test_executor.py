"""Messages that go round DDS, and messages that wait for the next wake."""

import os
import threading
import time

import pytest

pytest.importorskip("rclpy")

from std_msgs.msg import Header

from audition_core.ros.executor import LeanExecutor
from audition_core.ros.node import SettingsNode


@pytest.fixture
def node(ros):
    node, executor = SettingsNode("lean", namespace=f"lean_{os.getpid()}"), LeanExecutor()
    executor.add_node(node)
    node.spin_until = lambda done: ros.wait_for(lambda: [executor.spin_once(0.01), done()][1], 60)
    yield node
    executor.shutdown()
    node.destroy_node()


def test_messages_go_round_dds_only_until_someone_outside_listens(ros, node):
    inside, out = [], node.publisher(Header, "news")
    sent = [Header(frame_id=name) for name in "abcd"]
    node.subscribe(Header, "news", inside.append)
    node.spin_until(out.get_subscription_count)
    for message in sent[:2]:
        out.publish(message)
    outside = ros.record(Header, out.topic_name)
    ros.wait_for(lambda: out.get_subscription_count() == 2)
    for message in sent[2:]:
        out.publish(message)
    node.spin_until(lambda: len(inside) == 4 and len(outside) == 2)
    assert inside == sent and outside == sent[2:]
    assert [got is own for got, own in zip(inside, sent, strict=True)] == [True, True, False, False]


def test_another_threads_message_takes_dds_which_wakes_the_executor(node):
    inside, out, message = [], node.publisher(Header, "news"), Header(frame_id="a")
    node.subscribe(Header, "news", inside.append)
    node.spin_until(out.get_subscription_count)
    threading.Thread(target=out.publish, args=[message]).start()
    node.spin_until(lambda: inside)
    assert inside == [message] and inside[0] is not message


@pytest.mark.parametrize("awaited", [False, True])
def test_a_deferred_message_wakes_only_if_awaited_and_keeps_its_time_of_arrival(ros, node, awaited):
    waits_s = []
    reader = node.subscribe(Header, "news", lambda _: waits_s.append(node.waited_s))
    node.defer(reader, lambda: awaited)
    out = ros.create_publisher(Header, reader.topic_name, 10)
    node.spin_until(out.get_subscription_count)
    before_s = time.monotonic()
    for _ in range(3):
        out.publish(Header())  # Within a process, DDS has delivered it when this returns.
    ros.wait_for(lambda: time.monotonic() > before_s + 0.05)
    assert node.executor.spin_once(0) == awaited
    assert len(waits_s) == 3 and 0 < min(waits_s) <= max(waits_s) < time.monotonic() - before_s
    assert node.waited_s == 0
