"""A single-threaded executor whose wakes are few and cheap."""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from time import monotonic, time_ns
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy
from rclpy.subscription import Subscription
from rclpy.timer import Timer

_CHORES_EVERY_S = 0.25
_COLLECT_EVERY_S = 0.005  # At most.
_LONGEST_WAIT_S = 0.15  # More is a step of the system's clock, or a freeze of this process.
_BUILT_IN = ("rcl_interfaces.", "type_description_interfaces.")
# In the order of a WaitSet's arguments, with the names under which a node lists them.
_KINDS = {
    "subscription": "subscriptions",
    "guard_condition": "guards",
    "timer": "timers",
    "client": "clients",
    "service": "services",
}


class LeanExecutor(SingleThreadedExecutor):
    """Calls the plain callbacks of timers, subscriptions and guard conditions itself.

    rclpy wraps each in a task and a coroutine, and then waits twice on all of a node's entities,
    most of which are parameter services and QoS warnings. Here it serves those four times a second,
    and action servers and other services and clients when they are ready. Its EventsExecutor is
    faster too, but can crash when a publisher is destroyed.

    A wake starts with cold caches, which costs more than most callbacks do. So the subscriptions
    in a node's `deferred` wake no one, and are collected before whatever else runs next.
    """

    def __init__(self) -> None:
        super().__init__()
        self._chores_s = -float("inf")
        self._wait_set: Any = None
        self._members: list[tuple[Callable[[Any], None], Any]] = []
        self._action_servers: list[Any] = []
        self._deferred: dict[Any, Callable[[], object]] = {}
        self._collected_s = -float("inf")
        self._readers: dict[tuple[str, type], list[Any]] = {}
        self._handed: dict[Any, deque[Any]] = {}
        self._thread = 0
        self.waited_s = 0.0
        """How long the message in hand was deferred."""

    def add_node(self, node: Node) -> bool:
        """Serve `node` too."""
        self._wait_set = None
        return bool(super().add_node(node))

    def remove_node(self, node: Node) -> None:
        """Serve `node` no more."""
        self._wait_set = None
        super().remove_node(node)

    def wake(self) -> None:
        """A node calls this when it has made or destroyed an entity."""
        self._wait_set = None

    def can_execute(self, entity: Any) -> bool:
        """Whether `entity` joins rclpy's own wait."""
        ours = isinstance(entity, Subscription | Timer | GuardCondition)
        return not ours and bool(super().can_execute(entity))

    def hand_over(self, publisher: Publisher, message: Any) -> bool:
        """Give `message` itself to its subscribers, if they are all here; say if they were."""
        readers = self._readers.get((publisher.topic_name, type(message)))
        if not (readers and self._wait_set and get_ident() == self._thread):
            return False
        if publisher.get_subscription_count() != len(readers):
            return False
        for reader in readers:
            self._handed.setdefault(reader, deque(maxlen=reader.qos_profile.depth)).append(message)
        return True

    def spin_once(self, timeout_sec: float = _CHORES_EVERY_S) -> bool:
        """Wait, and run all that is ready, one message for each subscription; say if any was."""
        wait_set = self._wait_set = self._wait_set or self._new_wait_set()
        wait_set.clear_entities()
        resting = [each for each, is_awaited in self._deferred.items() if not is_awaited()]
        for add, entity in self._members:
            if entity not in resting:
                add(entity.handle)
        for server in self._action_servers:
            server.add_to_wait_set(wait_set)
        wait_set.wait(0 if self._handed else round(timeout_sec * 1e9))
        if any(server.is_ready(wait_set) for server in self._action_servers):
            self._chores_s = -float("inf")
        pointers = {pointer for kind in _KINDS for pointer in wait_set.get_ready_entities(kind)}
        pointers.update(reader.handle.pointer for reader in self._handed)
        ready = [each for _, each in self._members if each.handle.pointer in pointers]
        self._collect()
        for entity in ready:
            with suppress(InvalidHandle):  # An earlier callback has destroyed it.
                self._run(entity)
        if monotonic() - self._chores_s > _CHORES_EVERY_S:
            self._chores_s = monotonic()
            with suppress(TimeoutException):
                while True:
                    task, *_ = self.wait_for_ready_callbacks(timeout_sec=0)
                    task()
                    task.result()  # Raises what the callback did.
        return bool(pointers)

    def _collect(self) -> None:
        if monotonic() - self._collected_s < _COLLECT_EVERY_S:
            return
        self._collected_s = monotonic()
        for reader in self._deferred:
            with suppress(InvalidHandle), reader.handle:
                for _ in range(reader.qos_profile.depth):
                    if not self._take(reader, _LONGEST_WAIT_S):
                        break

    def _take(self, reader: Any, longest_s: float = 0.0) -> bool:
        if handed := self._handed.get(reader):
            message = handed.popleft()
            if not handed:
                del self._handed[reader]
            reader.callback(message)
        elif taken := reader.handle.take_message(reader.msg_type, reader.raw):
            waited_s = 1e-9 * (time_ns() - (taken[1]["received_timestamp"] or time_ns()))
            self.waited_s = min(max(waited_s, 0.0), longest_s)
            reader.callback(taken[0])
            self.waited_s = 0.0
        else:
            return False
        return True

    def _run(self, entity: Any) -> None:
        with entity.handle:
            if isinstance(entity, Subscription):
                self._take(entity)
            elif isinstance(entity, GuardCondition):
                entity.callback()
            elif not isinstance(entity, Timer):
                self._chores_s = -float("inf")
            elif entity.is_ready():  # Unless an earlier callback has reset it.
                entity.handle.call_timer()
                entity.callback()

    def _new_wait_set(self) -> Any:
        groups = [
            [
                entity
                for node in self.get_nodes()
                for entity in getattr(node, listed)
                if not (kind == "service" and entity.srv_type.__module__.startswith(_BUILT_IN))
            ]
            for kind, listed in _KINDS.items()
        ]
        self._thread, self._readers = get_ident(), defaultdict(list)
        for reader in groups[0]:
            if reader.qos_profile.durability == DurabilityPolicy.VOLATILE and not reader.raw:
                self._readers[reader.topic_name, reader.msg_type].append(reader)
        self._handed = {each: held for each, held in self._handed.items() if each in groups[0]}
        self._deferred = {
            reader: is_awaited
            for node in self.get_nodes()
            for reader, is_awaited in getattr(node, "deferred", {}).items()
            if reader in groups[0]
        }
        waitables = (each for node in self.get_nodes() for each in node.waitables)
        self._action_servers = [each for each in waitables if each.get_num_entities().num_services]
        counts = [each.get_num_entities() for each in self._action_servers]
        sizes = [
            len(group) + sum(getattr(count, f"num_{kind}s") for count in counts)
            for kind, group in zip(_KINDS, groups, strict=True)
        ]
        sizes_and_context: list[Any] = [*sizes, 0, self.context.handle]
        wait_set = _rclpy.WaitSet(*sizes_and_context)
        self._members = [
            (getattr(wait_set, f"add_{kind}"), entity)
            for kind, group in zip(_KINDS, groups, strict=True)
            for entity in group
        ]
        return wait_set
