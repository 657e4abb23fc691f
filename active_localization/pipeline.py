"""The robot with no ROS: `Perception` from audio and poses to a belief, `Controller` on to a twist.

`locate` and the Python API run the first, and `evaluate` and `bench` both. The ROS graph runs
their stages, `EarStream`, `Localizer`, `Pilot` and `Guard`, as a node each.
"""

from collections.abc import Iterator, Mapping

from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.scans import Scan
from audition_core.pose_track import PoseTrack
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream, Heard
from localizer.localizer import Localizer, Report
from localizer.settings import LocalizerSettings
from mce_planner.controller import Controller

Sight = tuple[float, Scan | OccupancyGrid]
"""A scan with the time at which it ended, or a map with the time from which it holds."""


class Perception:
    """The front end and the localizer, from settings by name.

    A recording gives its whole `track` at once. Live, poses are appended to `track` as they come.
    """

    def __init__(self, values: Mapping[str, object], track: PoseTrack | None = None) -> None:
        settings = LocalizerSettings.pick(values)
        self._ears = EarStream(
            FrontendSettings.pick(values), auditory_cues=settings.needs_auditory_cues
        )
        self.localizer = Localizer(settings, track)
        self.track, self._recorded = self.localizer.track, track is not None

    @property
    def faults(self) -> list[str]:
        """Warnings about the microphones that have been left out so far."""
        return self._ears.faults.warnings

    def see(self, time_s: float, scan: Scan) -> None:
        """Take a sweep of the lidar that ended at `time_s`."""
        self.localizer.surroundings.add_scan(time_s, scan)

    def see_map(self, grid: OccupancyGrid) -> None:
        """Take a map in the poses' frame. It then stands in for the walls that the scans show."""
        self.localizer.surroundings.set_map(grid)

    def hear(self, block: Heard) -> Iterator[Report]:
        """A report for each 100 ms whose audio and poses are now both known."""
        cues, track = self._ears.process(block), self.track
        if self._recorded:  # No more poses will come, so audio beyond them need not wait.
            cues = cues[(cues["time_s"] >= track.times_s[0]) & (cues["time_s"] <= track.end_s)]
        self.localizer.add_cues(cues)
        return iter(self.localizer.step, None)

    def finish(self) -> Report | None:
        """The report for what is left at the end of a recording, if anything is."""
        return self.localizer.step(flush=True)


def build(values: Mapping[str, object]) -> tuple[Perception, Controller]:
    """The whole robot, from settings by name. Each value is checked."""
    return Perception(values), Controller(values)
