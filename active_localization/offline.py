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
    return filter(None, map(Localizer.report, _steps(blocks, track, values)))


def last_report(
    blocks: Iterable[AudioBlock], track: PoseTrack, values: Mapping[str, object] | None = None
) -> Report | None:
    """The belief of the last of `reports`, sooner. Its state knows nothing of the earlier ones."""
    last = deque(_steps(blocks, track, values), maxlen=1)
    return last[0].report() if last else None


def _steps(
    blocks: Iterable[AudioBlock], track: PoseTrack, values: Mapping[str, object] | None
) -> Iterator[Localizer]:
    settings = LocalizerSettings.pick(values or {})
    auditory_cues = settings.estimator != "evidence"
    stream = EarStream(FrontendSettings.pick(values or {}), auditory_cues=auditory_cues)
    localizer = Localizer(settings, track)
    for block in blocks:
        cues = stream.process(block)
        localizer.add_cues(cues[track.covers(cues["time_s"])])
        while localizer.take():
            yield localizer
    if localizer.take(flush=True):
        yield localizer
