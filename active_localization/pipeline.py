"""From audio and poses to a belief, with no ROS.

`locate`, the Python API, `evaluate` and `bench` run `Perception`. The ROS graph runs its two
stages, `EarStream` and `Localizer`, as a node each.
"""

from collections.abc import Iterator, Mapping

from audition_core.audio_table import AudioBlock
from audition_core.pose_track import PoseTrack
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream
from localizer.localizer import Localizer, Report
from localizer.settings import LocalizerSettings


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

    def hear(self, block: AudioBlock) -> Iterator[Report]:
        """A report for each 100 ms whose audio and poses are now both known."""
        cues, track = self._ears.process(block), self.track
        if self._recorded:  # No more poses will come, so audio beyond them need not wait.
            cues = cues[(cues["time_s"] >= track.times_s[0]) & (cues["time_s"] <= track.end_s)]
        self.localizer.add_cues(cues)
        return iter(self.localizer.step, None)

    def finish(self) -> Report | None:
        """The report for what is left at the end of a recording, if anything is."""
        return self.localizer.step(flush=True)
