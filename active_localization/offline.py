"""Locates a source in a recording, with the classes that the nodes run."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from audition_core.audio_table import AudioBlock
from audition_core.pose_track import PoseTrack
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream
from localizer.localizer import Localizer, Report
from localizer.settings import LocalizerSettings


def reports(
    blocks: Iterable[AudioBlock], track: PoseTrack, values: Mapping[str, object] | None = None
) -> Iterator[Report]:
    """A report for each 100 ms of audio that the poses cover, given settings by name."""
    settings = LocalizerSettings.pick(values or {})
    auditory_cues = settings.estimator != "evidence"
    stream = EarStream(FrontendSettings.pick(values or {}), auditory_cues=auditory_cues)
    localizer = Localizer(settings, track)
    for block in blocks:
        cues = stream.process(block)
        localizer.add_cues(cues[track.covers(cues["time_s"])])
        yield from iter(localizer.step, None)
    if report := localizer.step(flush=True):
        yield report


def last_report(
    blocks: Iterable[AudioBlock], track: PoseTrack, values: Mapping[str, object] | None = None
) -> Report | None:
    """The last of `reports`. Its state depends on all the earlier ones, as it does live."""
    last = deque(reports(blocks, track, values), maxlen=1)
    return last[0] if last else None
