"""Runs a graph on a real base: the guard in a process of its own, and the rest in this one."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, cast

from active_localization.calibration.node import CalibratorNode
from active_localization.configuration.nodes import CALIBRATOR, GUARD
from active_localization.graph.description import NodeSpec, robot_graph
from active_localization.graph.one_process import run_graph
from active_localization.recordings.recording import Recording
from audition_core.errors import InputError
from audition_core.ros.node import SettingsNode
from mce_planner.guard.settings import PARENT_VARIABLE


def run_on_robot(graph: Sequence[NodeSpec]) -> Sequence[SettingsNode]:
    """Run until a node is done or a signal arrives, and return the nodes of this process."""
    environment = os.environ | {PARENT_VARIABLE: str(os.getpid())}
    command = [sys.executable, "-m", GUARD.target.partition(":")[0]]
    # In a session of its own, where no key of the terminal can freeze or kill it with the rest.
    guards = [
        subprocess.Popen([*command, *spec.ros_arguments()], env=environment, start_new_session=True)
        for spec in graph
        if spec.kind is GUARD
    ]

    def watch(_: Sequence[SettingsNode]) -> None:
        if any(guard.poll() is not None for guard in guards):
            raise InputError("the guard has ended, so the base was stopped")

    try:
        return run_graph([spec for spec in graph if spec.kind is not GUARD], watch, "info")
    finally:
        for guard in guards:
            guard.terminate()
            guard.wait()


def record_calibration(values: Mapping[str, Any], namespace: str) -> Recording:
    """Drive the calibration routine."""
    print("The robot will now turn on the spot and drive 0.4 m ahead, for 80 s.", file=sys.stderr)
    nodes = run_on_robot(robot_graph({**values, "driver": "own"}, namespace, (CALIBRATOR, GUARD)))
    node = cast(CalibratorNode, nodes[0])
    if not node.complete:
        raise KeyboardInterrupt
    return Recording(node.blocks, node.track, node.track.end_s - node.track.times_s[0])
