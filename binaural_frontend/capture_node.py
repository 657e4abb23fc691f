"""The microphones as a node: `ears/audio` out."""

import threading
from collections.abc import Iterator
from typing import Any

from sensor_msgs.msg import PointCloud2

from audition_core.acoustics import RATE_HZ
from audition_core.audio_table import AudioBlock, audio_table
from audition_core.ear_faults import EarStatistics
from audition_core.ros.messages import table_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_alone
from binaural_frontend.ear_sources import ear_source
from binaural_frontend.settings import CaptureSettings


class CaptureNode(SettingsNode):
    """Reads in a thread of its own, so that busy nodes in the same process cost it no samples.

    Audio from a dead or duplicated channel is withheld: it would give a confident, wrong bearing.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("ear_capture", **options)
        self._audio = self.publisher(PointCloud2, "ears/audio")
        self._statistics = EarStatistics()
        self._fault: str | None = None
        self._warning: str | None = "no audio yet"
        self._said: str | None = None
        self._error: Exception | None = None
        self._next_sample: int | None = None
        self._gaps = 0
        self._stop = threading.Event()
        source = ear_source(self.settings(CaptureSettings), self.now_s, self._stop)
        self._thread = threading.Thread(target=self._read, args=[source], daemon=True)
        self._thread.start()
        self.every(0.5, self._report)

    def close(self) -> None:
        """Let go of the device."""
        self._stop.set()
        self._thread.join(2.0)

    def _read(self, source: Iterator[AudioBlock | str]) -> None:
        try:
            for item in source:
                if isinstance(item, str):
                    self._warning = item
                elif not self._stop.is_set():
                    self._send(item)
        except Exception as error:  # Raised again in the executor's thread.
            self._error = error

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
        if self._error:
            raise self._error
        problem = "; ".join(filter(None, [self._fault, self._warning]))
        self.diagnose(not problem, problem or "capturing", {"gaps": self._gaps})
        if problem not in ("", "no audio yet", self._said):
            self.get_logger().warning(problem)
        self._said = problem


def main() -> None:
    """Run the node in its own process."""
    run_alone(CaptureNode)
