"""The microphones as a node: `ears/audio` out."""

import threading
from pathlib import Path
from typing import Any

from sensor_msgs.msg import PointCloud2

from audition_core.acoustics import RATE_HZ
from audition_core.audio_files import open_audio
from audition_core.audio_sources import Source, SourceThread, from_device, from_file
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.ear_faults import EarStatistics
from audition_core.errors import InputError
from audition_core.ros.messages import table_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_alone
from binaural_frontend.settings import CaptureSettings


class CaptureNode(SettingsNode):
    """Audio from a dead or duplicated channel is withheld: it would give a wrong bearing."""

    def __init__(self, **options: Any) -> None:
        super().__init__("ear_capture", **options)
        self._audio = self.publisher(PointCloud2, "ears/audio")
        self._statistics = EarStatistics()
        self._fault: str | None = None
        self._warning: str | None = "no audio yet"
        self._said: str | None = None
        self._next_sample: int | None = None
        self._gaps = 0
        self._thread = SourceThread(self._open, self._take)
        self.every(0.5, self._report)

    def close(self) -> None:
        """Let go of the device."""
        self._thread.close()

    def _open(self, stop: threading.Event) -> Source:
        settings = self.settings(CaptureSettings)
        ears, rate_hz = settings.channel_map(), settings.device_rate_hz
        if not settings.wav:
            return from_device(settings.device, ears, rate_hz, RATE_HZ, self.now_s, stop)
        path = Path(settings.wav).expanduser()
        with open_audio(path) as file:
            if file.channels <= max(ears):
                raise InputError(
                    f"{path}: has {file.channels} channels, "
                    f"too few for the ears {settings.channels}"
                )
        return from_file(path, ears, self.now_s, stop)

    def _take(self, item: AudioBlock | str) -> None:
        if isinstance(item, str):
            self._warning = item
        else:
            self._send(item)

    def _send(self, block: AudioBlock) -> None:
        self._gaps += self._next_sample not in (None, block.first_sample)
        self._next_sample = block.next_sample
        self._statistics.add(block.samples)
        if self._statistics.count >= RATE_HZ:
            self._fault, self._warning = self._statistics.fault(), self._statistics.clipping()
            self._statistics = EarStatistics()
        if not (self._fault or self._statistics.fault()):
            self._audio.publish(table_message(audio_table(block), block.start_s, "head"))

    def _report(self) -> None:
        self._thread.check()
        problem = "; ".join(filter(None, [self._fault, self._warning]))
        self.diagnose(not problem, problem or "capturing", {"gaps": self._gaps})
        if problem not in ("", "no audio yet", self._said):
            self.get_logger().warning(problem)
        self._said = problem


def main() -> None:
    """Run the node in its own process."""
    run_alone(CaptureNode)
