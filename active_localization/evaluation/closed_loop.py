"""The simulated loop without ROS, on the classes that the nodes run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from active_localization.pipeline import Perception
from audition_core.audio_table import AudioBlock
from audition_core.drive import DriveSettings
from audition_core.geometry import to_world
from audition_core.heads.mount import MountSettings
from audition_core.typing import Array
from localizer.localizer import Report, State
from mce_planner.planner import Planner
from mce_planner.settings import PlannerSettings
from sim_bridge.settings import SceneSettings
from sim_bridge.simulator import TICK_S, Sensed, Simulator
from sim_bridge.world import lidar
from sim_bridge.world.placement import Placement


@dataclass(frozen=True)
class Tick:
    """One tick's readings, the localizer's newest report, and the truth (n, 2) in its frame."""

    sensed: Sensed
    report: Report | None
    talkers_m: Array


class ClosedLoop:
    """Simulator, perception and planner, from one mapping of settings."""

    def __init__(
        self,
        values: Mapping[str, object],
        placement: Placement | None = None,
        assumed: Mapping[str, object] | None = None,
    ) -> None:
        """`assumed` is where the robot's idea of itself differs from the simulator's."""
        drive = DriveSettings.pick(values)
        self.simulator = Simulator(SceneSettings.pick(values), drive, placement)
        values = {**values, **(assumed or {})}
        self._perception = Perception(values)
        self._perception.track.append(0.0, self.simulator.base.odometry)
        self.localizer = self._perception.localizer
        self.planner = Planner(PlannerSettings.pick(values), drive, MountSettings.pick(values))
        self._report: Report | None = None

    def step(self, twist: Array) -> Tick:
        """Drive `twist` for one tick, and listen."""
        sensed = self.simulator.step(twist)
        self._perception.track.append(sensed.time_s, sensed.odometry)
        block = AudioBlock(sensed.time_s - TICK_S, sensed.first_sample, sensed.ears)
        for report in self._perception.hear(block):
            self._report = report
        talkers_m = self.simulator.in_odometry_frame(self.simulator.talkers_m[:, :2])
        return Tick(sensed, self._report, talkers_m)

    def command(self, tick: Tick) -> Array:
        """What the planner does after `tick`."""
        sensed, report = tick.sensed, tick.report
        self.planner.see(to_world(sensed.odometry, lidar.returns(sensed.ranges_m)))
        state, particles_m, weights = State.SILENT, np.empty((0, 3)), np.empty(0)
        if report and report.belief:
            state, particles_m, weights = (
                report.state,
                report.belief.particles_m,
                report.belief.weights,
            )
        return self.planner.command(sensed.time_s, sensed.odometry, state, particles_m, weights)

    def run(self, duration_s: float) -> Iterator[Tick]:
        """Let the planner drive."""
        twist: Array = np.zeros(2)
        for _ in range(round(duration_s / TICK_S)):
            tick = self.step(twist)
            yield tick
            twist = self.command(tick)
