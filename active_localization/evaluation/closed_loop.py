"""The simulated loop without ROS, on the classes that the nodes run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from active_localization.pipeline import build
from audition_core.audio_table import AudioBlock
from audition_core.drive import DriveSettings
from audition_core.geometry.scans import Scan
from audition_core.typing import Array
from localizer.localizer import Report
from mce_planner.controller import Target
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

    @property
    def scan(self) -> Scan:
        """The lidar's sweep, which takes no time."""
        ranges_m = self.sensed.ranges_m.astype(float)
        return Scan(np.zeros(2), lidar.BEAMS, ranges_m, np.zeros(len(ranges_m)), lidar.MAX_RANGE_M)


class ClosedLoop:
    """Simulator, perception and controller, from one mapping of settings."""

    def __init__(
        self,
        values: Mapping[str, object],
        placement: Placement | None = None,
        assumed: Mapping[str, object] | None = None,
    ) -> None:
        """`assumed` is where the robot's idea of itself differs from the simulator's."""
        drive = DriveSettings.pick(values)
        self.simulator = Simulator(SceneSettings.pick(values), drive, placement)
        self.perception, self.controller = build({**values, **(assumed or {})})
        self.perception.track.append(0.0, self.simulator.base.odometry)
        self.localizer = self.perception.localizer
        self.planner = self.controller.planner
        self._report: Report | None = None

    def step(self, twist: Array, *, looking: bool = True) -> Tick:
        """Drive `twist` for one tick, listen, and if `looking` give the localizer the scan."""
        sensed = self.simulator.step(twist)
        self.perception.track.append(sensed.time_s, sensed.odometry)
        block = AudioBlock(sensed.time_s - TICK_S, sensed.first_sample, sensed.ears)
        for report in self.perception.hear(block):
            self._report = report
        talkers_m = self.simulator.in_odometry_frame(self.simulator.talkers_m[:, :2])
        tick = Tick(sensed, self._report, talkers_m)
        if looking:
            self.perception.see(sensed.time_s, tick.scan)
        return tick

    def command(self, tick: Tick) -> Array:
        """What the controller does after `tick`."""
        sensed = tick.sensed
        self.controller.add_pose(sensed.time_s, sensed.odometry)
        self.controller.add_scan(sensed.time_s, tick.scan)
        self.controller.add_map(tick.report.grid if tick.report else None)
        return self.controller.command(Target.of(tick.report))

    def run(self, duration_s: float) -> Iterator[Tick]:
        """Let the controller drive."""
        twist: Array = np.zeros(2)
        for _ in range(round(duration_s / TICK_S)):
            tick = self.step(twist)
            yield tick
            twist = self.command(tick)
