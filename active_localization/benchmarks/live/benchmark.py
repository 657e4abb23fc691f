"""All on-robot nodes as real processes, in real time: CPU, memory, and the delay of the belief."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from active_localization.benchmarks.drive import (
    CROWD,
    LIDAR_REACH_M,
    RESTLESS,
    Drive,
    recorded_drive,
)
from active_localization.benchmarks.live.isolation import isolated
from active_localization.benchmarks.live.meters import Usage, belief_delays_s
from active_localization.benchmarks.live.node import ReplayedBase, replay
from active_localization.benchmarks.live.robot import PROFILE, replayed_graph
from active_localization.benchmarks.table import Check, Line, figure
from active_localization.benchmarks.timing import timed
from active_localization.configuration.loading import configure
from active_localization.pipeline import build
from audition_core.audio_table import AudioBlock
from audition_core.geometry.scans import Scan
from mce_planner.controller import Target
from sim_bridge.acoustics.renderer import BLOCK
from sim_bridge.simulator import TICK_S
from sim_bridge.world import lidar

Layout = Callable[[dict[str, object], str], list[list[str]]]  # Settings and namespace to commands.
# Each one's title, and its targets: percent of a core, and MB.
_CASES = {
    "robot": ("Live, by `robot`", 18, 200),
    "launch": ("Live, by `launch`", 18, 400),
    "crowd": (f"Live, with {CROWD}", 35, None),
}
_PARTING_S = 5.0
_MOST_IDLE = 15  # Percent. Nodes that are starved of CPU stop the base, and so seem frugal.
_IN_FLIGHT = 10  # Blocks. With more, the nodes have fallen behind.


def measure(duration_s: float = 30.0) -> list[Line]:
    """Both ways to start the robot, one after the other, on the same drive; then the crowd."""
    drive = recorded_drive(duration_s)
    return [
        *run("robot", as_the_command, drive),
        *run("launch", as_the_launch_file, drive),
        *run("crowd", as_the_command, recorded_drive(duration_s, crowd=True)),
    ]


def as_the_command(given: dict[str, object], namespace: str) -> list[list[str]]:
    """`robot`, which starts the guard beside itself."""
    return [[sys.executable, "-m", replayed_graph.__module__, json.dumps(given), namespace]]


def as_the_launch_file(given: dict[str, object], namespace: str) -> list[list[str]]:
    """The processes of robot.launch.py, without `ros2 launch` itself."""
    return [spec.command() for spec in replayed_graph(given, namespace)]


def run(name: str, layout: Layout, drive: Drive) -> list[Line]:
    """Measure from when the guard lets the base move to the drive's end."""
    with ExitStack() as stack:
        namespace = stack.enter_context(isolated())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context((folder / "log").open("wb"))
        # The nodes must keep BLAS to one thread by themselves, as under `ros2 launch`.
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
        environment["ROS_LOG_DIR"] = str(folder)
        processes: list[subprocess.Popen[bytes]] = []
        stack.callback(_end, processes)
        given = {**RESTLESS, **drive.settings, "wav": str(drive.write_ears(folder))}
        for command in layout(given, namespace):
            processes.append(subprocess.Popen(command, env=environment, stdout=log, stderr=log))
        meter = _Meter(processes)
        base = replay(drive, namespace, meter.watch)
        lines = _lines(name, meter, base, drive)
        if not all(line.agrees for line in lines):
            print((folder / "log").read_text(errors="replace"), file=sys.stderr)
        return lines


class _Meter:
    """Its figures stay NaN unless the nodes get going and last to the end."""

    def __init__(self, processes: Sequence[subprocess.Popen[bytes]]) -> None:
        self._processes = processes
        self._usage: Usage | None = None
        self.count, self.core_share, self.memory_mb = 0, np.nan, np.nan

    def watch(self, base: ReplayedBase) -> None:
        if any(process.poll() is not None for process in self._processes):
            base.done = True
        elif self._usage is None:
            if base.orders:
                self._usage = Usage([process.pid for process in self._processes])
        elif base.done:
            usage = self._usage
            self.count, self.core_share = len(usage), usage.core_share()
            self.memory_mb = usage.memory_mb()


def _lines(name: str, meter: _Meter, base: ReplayedBase, drive: Drive) -> list[Line]:
    ends_s, commanded = np.reshape(base.blocks, (-1, 2)).T
    delays_ms = 1e3 * belief_delays_s(ends_s, *np.reshape(base.beliefs, (-1, 2)).T)
    median_ms, worst_ms, idle, unanswered = np.full(4, np.nan)
    if meter.count and len(delays_ms):
        median_ms, worst_ms = np.percentile(delays_ms, [50, 99])
        idle = 100 * (1 - commanded.mean())
        unanswered = len(ends_s) - len(delays_ms)
    ratio = meter.core_share / _bare_share(drive)
    position, (work, most_cpu, most_mb) = drive.check(base.position_m), _CASES[name]
    return [
        Line(
            f"live_{name}_cpu",
            f"{work}: share of one core",
            100 * meter.core_share,
            "%",
            f"{meter.count} processes; {figure(ratio, '×')} the work without ROS or pauses",
            [
                position,
                Check("standing still", idle, _MOST_IDLE, "%"),
                Check("orders ended by the guard", base.orders - 1, 0),
            ],
            at_most=most_cpu,
        ),
        Line(
            f"live_{name}_memory",
            f"{work}: memory",
            meter.memory_mb,
            "MB",
            "PSS at the end",
            [position],
            at_most=most_mb,
        ),
        Line(
            f"live_{name}_latency",
            f"{work}: audio to belief, 99th percentile",
            worst_ms,
            "ms",
            f"{len(delays_ms)} blocks, median {figure(median_ms, 'ms')}",
            [Check("blocks unanswered at the end", unanswered, _IN_FLIGHT)],
            at_most=50,
        ),
    ]


def _bare_share(drive: Drive) -> float:
    """The share of a core that the pipeline takes for the same drive, with the same inputs."""
    perception, controller = build(
        configure("default", None, {**RESTLESS, **drive.settings}, PROFILE)
    )
    if drive.grid:
        perception.see_map(drive.grid)

    def work() -> None:
        report = None
        for tick, ranges_m in enumerate(drive.ranges_m):
            time_s, pose = drive.track.times_s[tick + 1], drive.track.poses[tick + 1]
            perception.track.append(time_s, pose)
            controller.add_pose(time_s, pose)
            if not tick % 2:
                scan = Scan(np.zeros(2), lidar.BEAMS, ranges_m, 0 * lidar.BEAMS, LIDAR_REACH_M)
                perception.see(time_s, scan)
                controller.add_scan(time_s, scan)
            block = AudioBlock(time_s - TICK_S, tick * BLOCK, drive.ears[tick * BLOCK :][:BLOCK])
            *_, report = report, *perception.hear(block)
            controller.add_map(report.grid if report else None)
            if not controller.task.active:
                controller.start()
            controller.command(Target.of(report))

    return timed(work)[0] / drive.track.end_s


def _end(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(_PARTING_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
