"""Runs a soak in this process: ends and remakes nodes, and moves time on when all are idle."""

import ctypes
import gc
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from active_localization.benchmarks.soak.faults import schedule
from active_localization.benchmarks.soak.node import WHEELS_TOPIC, SoakNode
from active_localization.benchmarks.soak.record import SoakRecord
from active_localization.configuration.nodes import BRIDGE, FRONTEND, GUARD, LOCALIZER, PLANNER
from active_localization.graph.description import SIM_REMAPPINGS, NodeSpec
from active_localization.graph.one_process import make_node
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_nodes
from sim_bridge.node import BridgeNode
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import TICK_S

_SCENE = {
    **{"floor_plan": "flat", "rooms": 1, "more_talkers": 2},
    **{"distance_drift": 0.01, "turn_drift": 0.02, "lidar_noise_m": 0.01},
}
_SIMULATOR = {"duration_s": 0.0, "simulated": True, "lockstep": True}
_ROBOT = {"use_sim_time": True, "simulated": False, "lockstep": False}
_PUBLISHED = {
    BRIDGE: ("ears/audio", "odom", "scan"),
    FRONTEND: ("ears/cues",),
    LOCALIZER: ("source/particles",),
    PLANNER: ("planner/cmd_vel",),
    GUARD: (),
}
_SAMPLES = 12


class Soak:
    """Memory is the whole process's: the simulator's, the nodes', and the middleware's."""

    def __init__(self, duration_s: float, values: Mapping[str, Any], namespace: str) -> None:
        """`values` are settings of the robot, and of the scene in place of the usual ones."""
        self.record = SoakRecord(schedule(duration_s))
        self._duration_s, self._seed = duration_s, SceneSettings.pick({**_SCENE, **values}).seed
        self._specs = {
            kind.name: NodeSpec.of(
                kind,
                namespace,
                {**_SCENE, **values, **(_SIMULATOR if kind is BRIDGE else _ROBOT)},
                [*SIM_REMAPPINGS, *((topic, f"sent/{topic}") for topic in topics)],
            )
            for kind, topics in _PUBLISHED.items()
        }
        self._released = 0

    def run(self, progress: Callable[[float], object]) -> bool:
        """Whether it ran to its end, and not to a signal."""
        spec = self._specs.pop(BRIDGE.name)
        spec.remappings.append(("cmd_vel", WHEELS_TOPIC))
        place = replace(spec, remappings=SIM_REMAPPINGS).remap_arguments()
        bridge = cache(lambda: cast(BridgeNode, make_node(spec)))
        rng = np.random.default_rng([self._seed, 6])
        nodes = run_nodes(
            [bridge, lambda: SoakNode(self.record, bridge().simulator, rng, cli_args=place)],
            ["--ros-args", "--log-level", "error"],
            partial(self._tick, progress),
        )
        return nodes[1].done

    def _tick(self, progress: Callable[[float], object], nodes: Sequence[SettingsNode]) -> None:
        world, node = cast(BridgeNode, nodes[0]).simulator, cast(SoakNode, nodes[1])
        while node.executor.spin_once(0.0):
            pass
        if world.ticks == self._released:
            return
        self._released, memory = world.ticks, self.record.memory_mb
        self.record.time_s = now_s = round(world.ticks * TICK_S, 3)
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
        node.release_tick()


def _memory_mb() -> float:
    """Without the libraries' pages, which the kernel may take back, and so hide a leak."""
    gc.collect()  # Ended nodes hold cycles.
    ctypes.CDLL(None).malloc_trim(0)  # The allocator keeps free pages, up to its busiest moment's.
    sizes_kb = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", Path("/proc/self/status").read_text())
    return sum(map(int, sizes_kb)) * 1024 / 1e6
