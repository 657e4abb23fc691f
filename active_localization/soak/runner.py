"""Runs a soak in this process: ends and remakes nodes, and moves time on when all are idle."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from active_localization.configuration.nodes import BRIDGE, FRONTEND, LOCALIZER, PLANNER
from active_localization.graph.description import SIM_REMAPPINGS, NodeSpec
from active_localization.graph.one_process import make_node
from active_localization.soak.faults import schedule
from active_localization.soak.node import SoakNode
from active_localization.soak.record import SoakRecord
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_nodes

_SCENE = {"distance_drift": 0.01, "turn_drift": 0.02, "lidar_noise_m": 0.01}
_RUN = {"duration_s": 0.0, "simulated": True}
_PUBLISHED = {
    BRIDGE: ("ears/audio", "odom", "scan"),
    FRONTEND: ("ears/cues",),
    LOCALIZER: ("source/particles",),
    PLANNER: (),
}
_GOAL_PERIOD_S = 30.0
_SAMPLES = 12


class Soak:
    """Memory is the whole process's: the simulator's, the nodes', and the middleware's."""

    def __init__(self, duration_s: float, seed: int, namespace: str) -> None:
        self.record = SoakRecord(schedule(duration_s))
        self._duration_s, self._seed = duration_s, seed
        self._specs = {
            kind.name: NodeSpec.of(
                kind,
                namespace,
                _SCENE | _RUN | {"seed": seed, "lockstep": kind is BRIDGE},
                [*SIM_REMAPPINGS, *((topic, f"sent/{topic}") for topic in topics)],
            )
            for kind, topics in _PUBLISHED.items()
        }
        self._goal_s = 0.0

    def run(self, progress: Callable[[float], object]) -> bool:
        """Whether it ran to its end, and not to a signal."""
        bridge = self._specs.pop(BRIDGE.name)
        place = replace(bridge, remappings=SIM_REMAPPINGS).remap_arguments()
        rng = np.random.default_rng([self._seed, 6])
        nodes = run_nodes(
            [partial(SoakNode, self.record, rng, cli_args=place), partial(make_node, bridge)],
            ["--ros-args", "--log-level", "error"],
            partial(self._tick, progress),
        )
        return nodes[0].done

    def _tick(self, progress: Callable[[float], object], nodes: Sequence[SettingsNode]) -> None:
        node = cast(SoakNode, nodes[0])
        while node.executor.spin_once(0.0):
            pass
        now_s, memory = self.record.time_s, self.record.memory_mb
        progress(now_s)
        if now_s >= self._duration_s * (len(memory) + 1) / _SAMPLES - 1e-6:
            memory.append((now_s, _memory_mb()))
            node.look_at_trajectory()
            node.done = len(memory) == _SAMPLES
        node.cut = {f.target for f in self.record.faults if f.start_s <= now_s < f.end_s}
        for name, spec in self._specs.items():
            if name in node.cut:
                node.end(name)
            else:
                node.keep_running(spec)
        if now_s >= self._goal_s + _GOAL_PERIOD_S:
            self._goal_s = now_s
            node.send_goal()
        node.release_tick()


def _memory_mb() -> float:
    """Without the libraries' pages, which the kernel may take back, and so hide a leak."""
    sizes_kb = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", Path("/proc/self/status").read_text())
    return sum(map(int, sizes_kb)) * 1024 / 1e6
