"""Who else uses a topic."""

from typing import Any

from audition_core.ros.node import SettingsNode

# These subscribe to whatever is published, so they say nothing about the robot.
_BYSTANDERS = ("_ros2cli", "rosbag2_recorder", "rqt_", "foxglove_bridge", "plotjuggler")


def other_subscribers(node: SettingsNode, topic: str) -> list[Any]:
    """The endpoints of other nodes that act on `topic`, and do not just record or show it."""
    endpoints = node.get_subscriptions_info_by_topic(node.resolve_topic_name(topic))
    return [e for e in _others(node, endpoints) if not e.node_name.startswith(_BYSTANDERS)]


def other_publishers(node: SettingsNode, topic: str) -> list[Any]:
    """The endpoints of other nodes that publish `topic`."""
    return _others(node, node.get_publishers_info_by_topic(node.resolve_topic_name(topic)))


def _others(node: SettingsNode, endpoints: list[Any]) -> list[Any]:
    own = node.get_name(), node.get_namespace()
    return [each for each in endpoints if (each.node_name, each.node_namespace) != own]
