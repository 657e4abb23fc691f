"""Locates a source in a recording, with the classes that the nodes run."""

from collections.abc import Iterable, Mapping

from audition_core.audio_table import AudioBlock
from audition_core.pose_track import PoseTrack
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream
from localizer.localizer import Localizer, Report
from localizer.settings import LocalizerSettings


def locate(
    blocks: Iterable[AudioBlock], track: PoseTrack, values: Mapping[str, object] | None = None
) -> Report | None:
    """The report at the end of the audio, given settings by name. Nothing if no pose covers it."""
    settings = LocalizerSettings.pick(values or {})
    auditory_cues = settings.estimator != "evidence"
    stream = EarStream(FrontendSettings.pick(values or {}), auditory_cues=auditory_cues)
    localizer = Localizer(settings, track)
    last = None
    for block in blocks:
        cues = stream.process(block)
        localizer.add_cues(cues[track.covers(cues["time_s"])])
        while report := localizer.step():
            last = report
    return localizer.step(flush=True) or last
