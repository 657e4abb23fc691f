"""`sim`: the ROS graph with a simulated robot."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from active_localization.commands.console import add_estimation, settings_from, show
from audition_core.errors import InputError

if TYPE_CHECKING:
    from active_localization.viewer.node import ViewerNode
    from audition_core.ros.node import SettingsNode

SUMMARY = "run the ROS graph with a simulated robot"


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `sim`."""
    add = command.add_argument
    add(
        "--t60",
        dest="t60_s",
        type=float,
        metavar="S",
        help="reverberation time, 0 to 1 (default: 0.5)",
    )
    add(
        "--duration",
        dest="duration_s",
        type=float,
        metavar="S",
        help="simulated time; 0 for no end (default: 60, or with --view 0)",
    )
    add(
        "--fast",
        dest="lockstep",
        action="store_true",
        default=None,
        help="run in lock-step, not in real time",
    )
    add("--view", action="store_true", help="show it in a browser, and run until stopped")
    add("--out", metavar="DIR", help="leave the result, pictures and the recording here")
    add("--overwrite", action="store_true", default=None, help="replace an earlier run in DIR")
    add(
        "--sounds",
        metavar="PATH",
        help="an audio file or a folder of them (default: bundled speech)",
    )
    add(
        "--true-head",
        metavar="FILE",
        help="the head that the simulator hears with (default: MIT KEMAR)",
    )
    add(
        "--flat",
        dest="floor_plan",
        action="store_const",
        const="flat",
        help="in a generated, furnished flat, not in the empty room",
    )
    add(
        "--map",
        dest="true_map",
        metavar="FILE",
        help="in the plan of this map_server YAML file; the robot is not given it",
    )
    add(
        "--goal",
        dest="goal_xy",
        type=float,
        nargs=2,
        metavar=("X", "Y"),
        help="drive here, in metres ahead and to the left",
    )
    add(
        "--lambda",
        dest="goal_weight",
        type=float,
        metavar="L",
        help="0 only listens, 1 only travels (default: 0.25)",
    )
    add("--namespace", help="for all topics (default: sim, or sim_2 and so on if that is in use)")
    add_estimation(command)


def run(arguments: Namespace) -> int:
    """Run to the end, or to Ctrl-C, and print the result."""
    from tqdm import tqdm

    from active_localization.graph.description import claim_sim_namespace, sim_graph, sim_viewer
    from active_localization.graph.one_process import run_graph
    from active_localization.graph.reporter.node import ReporterNode
    from sim_bridge.settings import RunSettings

    if arguments.goal_xy:
        arguments.goal = "{},{}".format(*arguments.goal_xy)
    values = settings_from(arguments)
    if arguments.view:
        values.setdefault("duration_s", 0.0)
    if RunSettings.pick(values).simulator == "gazebo":
        raise InputError("Gazebo is started by `ros2 launch active_localization sim.launch.py`")
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    namespace = claim_sim_namespace(arguments.namespace or "")
    graph = sim_graph(values, namespace) + [sim_viewer(values, namespace)] * arguments.view
    print(f"Simulating in the namespace /{namespace}", file=sys.stderr)
    total_s = RunSettings.pick(values).duration_s
    shape = "{percentage:3.0f}%|{bar:20}| {n:.1f}/{total:.0f} s" if total_s else "{n:.1f} s"
    interval_s = 0.2 if sys.stderr.isatty() else 5
    bar = tqdm(
        total=total_s,
        bar_format=shape + " [{elapsed}{postfix}]",
        mininterval=interval_s,
        miniters=0,
    )

    def watch(nodes: Sequence[SettingsNode]) -> None:
        if arguments.view:
            arguments.view = False
            bar.write(cast("ViewerNode", nodes[-1]).announcement, sys.stderr)
        record = cast(ReporterNode, nodes[0]).record
        time_s = total_s if nodes[0].done else record.time_s
        if time_s > bar.n:
            error = f", error {record.moments[-1].error_m:.2f} m" if record.moments else ""
            bar.set_postfix_str(record.state + error, refresh=False)
            bar.update(time_s - bar.n)
        if nodes[0].done:
            bar.close()

    with bar:
        reporter = cast(ReporterNode, run_graph(graph, watch, "warn")[0])
    written = "Pictures and the recording are" if reporter.record.moments else "The recording is"
    files = f"\n{written} in {values['out']}." if values.get("out") else ""
    show(arguments, reporter.record.result(), reporter.record.summary() + files)
    return 0 if reporter.done or not total_s else 130
