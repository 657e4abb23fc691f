"""Subscribes to another package's topic as its publisher has it, once there is one."""

from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from audition_core.ros.node import SettingsNode

_EVERY_S = 1.0


class LateSubscription:
    """`take` gets the type's name, one of `kinds`, and the message. `problem` says why not."""

    def __init__(
        self, node: SettingsNode, topic: str, kinds: Sequence[str], take: Callable[[str, Any], None]
    ) -> None:
        self._node, self._topic, self._kinds, self._take = node, topic, kinds, take
        self.problem = ""
        self._timer = node.every(_EVERY_S, self._look)

    def _look(self) -> None:
        node, topic = self._node, self._topic
        if not (publishers := node.get_publishers_info_by_topic(node.resolve_topic_name(topic))):
            return
        kind, profiles = publishers[0].topic_type, [each.qos_profile for each in publishers]
        if kind not in self._kinds:
            self.problem = f"{topic} has the type {kind}, which is none of {', '.join(self._kinds)}"
            return
        self._timer.cancel()
        package, _, name = kind.split("/")
        try:
            message_type = resolve_name(f"{package}.msg:{name}")
        except (ImportError, AttributeError):
            self.problem = f"{topic} has the type {kind}; source its workspace, and start again"
            return
        self.problem = ""
        node.subscribe(
            message_type,
            topic,
            partial(self._take, kind),
            sensor=any(each.reliability == ReliabilityPolicy.BEST_EFFORT for each in profiles),
            latched=name.endswith("Info")
            and all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in profiles),
        )
