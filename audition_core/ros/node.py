"""What all nodes share: parameters from settings, quality of service, and refusing bad messages."""

from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.utilities import get_rmw_implementation_identifier

from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError
from audition_core.ros.executor import LeanExecutor
from audition_core.ros.messages import status_message
from audition_core.runtime.clocks import ClockOffset
from audition_core.runtime.link import LinkSettings
from audition_core.settings import Declaration, Settings

S = TypeVar("S", bound=Settings)
_DEPTH = 50
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Outlet:
    """A publisher that goes round DDS while all its subscribers are in this process.

    They then get the very message, so neither side may change it afterwards.
    """

    def __init__(self, node: "SettingsNode", publisher: Publisher) -> None:
        self._node, self._publisher = node, publisher
        self.topic_name = publisher.topic_name
        self.get_subscription_count = publisher.get_subscription_count

    def publish(self, message: Any) -> None:
        """In lock-step, DDS has to keep it for those who come later."""
        executor = None if self._node.lockstep else self._node.executor
        if not (
            isinstance(executor, LeanExecutor) and executor.hand_over(self._publisher, message)
        ):
            self._publisher.publish(message)


class SettingsNode(Node):
    """A node whose parameters are settings. It sets `done` to end its process."""

    def __init__(self, name: str, *, paced: bool = False, **options: Any) -> None:
        """A `paced` node takes /clock for its steady clock too. That is for the soak alone."""
        super().__init__(name, **options)
        self._paced = paced
        self.done = False
        self.deferred: dict[Subscription, Callable[[], object]] = {}
        self._declarations: dict[str, Declaration] = {}
        self._values: dict[str, object] = {}
        self._diagnostics: Publisher | None = None
        self.lockstep = self.settings(LinkSettings).lockstep
        self.simulated = self.settings(LinkSettings).simulated
        self.replayed = not self.simulated and bool(self.get_parameter("use_sim_time").value)
        """Whether /clock comes from another program, such as a bag's player."""
        self.add_on_set_parameters_callback(self._check_parameters)

    def settings(self, kind: type[S]) -> S:
        """The present values of `kind`, which become parameters when first asked for."""
        for name, declaration in kind.declarations().items():
            if name not in self._declarations:
                descriptor = ParameterDescriptor(
                    description=declaration.help,
                    additional_constraints=f"{declaration.allowed} {declaration.unit}".strip(),
                    read_only=not declaration.live,
                    dynamic_typing=True,  # Or `1` would be refused for `1.0`.
                )
                self._values[name] = self.declare_parameter(
                    name, declaration.default, descriptor
                ).value
                self._declarations[name] = declaration
        return kind.pick(self._values)

    def values(self, *kinds: type[Settings]) -> dict[str, object]:
        """The present values of `kinds`, by name."""
        return {name: value for kind in kinds for name, value in vars(self.settings(kind)).items()}

    def publisher(self, kind: type, topic: str) -> Outlet:
        """A reliable publisher, which serves every kind of subscriber."""
        return Outlet(self, self.create_publisher(kind, topic, self._qos(sensor=False)))

    def subscribe(
        self,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        *,
        sensor: bool = False,
        depth: int = _DEPTH,
        latched: bool = False,
    ) -> Subscription:
        """A `sensor` may publish best-effort. A malformed message is logged and dropped."""

        def guarded(message: Any) -> None:
            try:
                callback(message)
            except MalformedMessageError as error:
                self.get_logger().warning(f"{topic}: {error}", throttle_duration_sec=5.0)

        return self.create_subscription(
            kind, topic, guarded, LATCHED if latched else self._qos(sensor, depth)
        )

    def defer(self, subscription: Subscription, unless: Callable[[], object] = bool) -> None:
        """Let its messages wait until the process wakes anyway, `unless` one is awaited just then.

        That takes real time, and Fast DDS, which notes when each message arrived.
        """
        real_time = not (self.simulated or self.replayed)
        if real_time and get_rmw_implementation_identifier().startswith("rmw_fastrtps"):
            self.deferred[subscription] = unless

    @property
    def waited_s(self) -> float:
        """How long the message in hand was deferred."""
        return getattr(self.executor, "waited_s", 0.0)

    def arrived_s(self) -> float:
        """When the message in hand arrived, on the steady clock."""
        return self.steady_s() - self.waited_s

    def now_s(self) -> float:
        """The time of the ROS clock."""
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def steady_s(self) -> float:
        """The time of the steady clock, which runs whether or not simulated time does."""
        return self.now_s() if self._paced else monotonic()

    def local_time_s(self, clock: ClockOffset, stamp_s: float) -> float:
        """The time here of a stamp that has just arrived from a machine with `clock`."""
        if self.simulated or not (now_s := self.now_s()):  # It is 0 until /clock has come.
            return stamp_s
        return clock.align(stamp_s, now_s - self.waited_s, replayed=self.replayed)

    def every(self, period_s: float, callback: Callable[[], None]) -> Timer:
        """A timer on the steady clock."""
        clock = self.get_clock() if self._paced else Clock(clock_type=ClockType.STEADY_TIME)
        return self.create_timer(period_s, callback, clock=clock)

    def diagnose(
        self, ok: bool, message: str, values: Mapping[str, object], *, broken: bool = False
    ) -> DiagnosticStatus:
        """Publish its status on /diagnostics: ERROR if it is `broken`, or else WARN unless `ok`."""
        if self._diagnostics is None:
            self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        report = DiagnosticArray(
            status=[status_message(self.get_fully_qualified_name(), ok, message, values)]
        )
        if broken:
            report.status[0].level = DiagnosticStatus.ERROR
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        return report.status[0]

    def on_settings(self) -> None:
        """A live setting has changed. An `InputError` refuses the change."""

    def close(self) -> None:
        """The node's last act, while it can still publish."""

    def _qos(self, sensor: bool, depth: int = _DEPTH) -> QoSProfile:
        if self.lockstep:  # One message lost before discovery would stall the loop for good.
            return QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        reliability = ReliabilityPolicy.BEST_EFFORT if sensor else ReliabilityPolicy.RELIABLE
        return QoSProfile(depth=depth, reliability=reliability)

    def _check_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {
                new.name: self._declarations[new.name].checked(new.name, new.value)
                for new in parameters
                if new.name in self._declarations
            }
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        before = self._values
        try:
            if changes:
                self._values = before | changes
                self.on_settings()
        except InputError as error:
            self._values = before
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
