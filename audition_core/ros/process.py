"""Runs nodes in this process until one is done or a signal arrives."""

import gc
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import rclpy
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

from audition_core.ros.executor import LeanExecutor
from audition_core.ros.node import SettingsNode


def run_nodes(
    makers: Sequence[Callable[[], SettingsNode]],
    ros_args: Sequence[str] = (),
    watch: Callable[[Sequence[SettingsNode]], None] | None = None,
) -> Sequence[SettingsNode]:
    """Make and spin the nodes, calling `watch` between callbacks, and return them closed."""
    signals: list[int] = []
    with ExitStack() as stack:

        def end_on(*numbers: int) -> None:
            for number in numbers:
                before = signal.signal(number, lambda number, _: signals.append(number))
                stack.callback(signal.signal, number, before)

        # rclpy's own handler shuts the context down, after which no last command can be sent.
        end_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
        rclpy.init(args=list(ros_args), signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        stack.enter_context(threadpool_limits(1))  # The matrices are small; threads only contend.
        executor = LeanExecutor()
        stack.callback(executor.shutdown)
        nodes = []
        for make in makers:
            nodes.append(node := make())
            stack.callback(node.destroy_node)
            stack.callback(node.close)
            executor.add_node(node)
        if not all(node.simulated for node in nodes):
            end_on(signal.SIGTSTP)  # Suspended, they would leave a real base driving.
        # Or a full collection would walk through all of SciPy, and hold a belief up for 40 ms.
        gc.freeze()
        stack.callback(gc.unfreeze)
        while not signals and not any(node.done for node in nodes):
            executor.spin_once(timeout_sec=0.1)
            if watch:
                watch(nodes)
    return nodes
