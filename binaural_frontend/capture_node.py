"""The microphones as a node: audio out, in memory or on `ears/audio`."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import PointCloud2

from audition_core.audio import RATE_HZ
from audition_core.audio.faults import EarMonitor
from audition_core.audio.files import AudioFile
from audition_core.audio.sources import Source, SourceThread, from_device, from_file
from audition_core.audio_table import AudioBlock, AudioTopicSettings, audio_table
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.ros.messages import table_message
from audition_core.ros.node import SettingsNode
from binaural_frontend.settings import CaptureSettings

_FRAME = "head"
_MAX_WAITING = 50  # Blocks, as on a topic.


class CaptureNode(SettingsNode):
    """Audio that is muted, mono or from one live channel is withheld: it gives a wrong bearing."""

    def __init__(
        self, hear: Callable[[AudioBlock, str], None] = lambda *_: None, **options: Any
    ) -> None:
        """`hear` takes each block and its frame, unless they go to `ears/audio`."""
        super().__init__("ear_capture", **options)
        self._hear, self._audio = hear, None
        if self.settings(AudioTopicSettings).publish_audio:
            self._audio = self.publisher(PointCloud2, "ears/audio")
            self.get_logger().warning(
                f"any machine in this ROS domain can listen to {self._audio.topic_name}"
            )
        self._waiting: deque[AudioBlock] = deque(maxlen=_MAX_WAITING)
        self._wake = self.create_guard_condition(self._hand_over)
        settings = self.settings(CaptureSettings)
        self._columns = settings.columns()
        self._ears = EarMonitor(len(self._columns), recording=bool(settings.wav))
        self._warning: str | None = "no audio yet"
        self._said: str | None = None
        self._next_sample: int | None = None
        self._gaps = 0
        self._first_sample_s = float("nan")
        self._thread = SourceThread(self._open, self._take)
        self.every(0.5, self._report)

    def close(self) -> None:
        """Let go of the device."""
        self._thread.close()

    def _open(self, stop: threading.Event) -> Source:
        settings = self.settings(CaptureSettings)
        if not settings.wav:
            ears, rate_hz = settings.channel_map(), settings.device_rate_hz
            return from_device(settings.device, ears, rate_hz, RATE_HZ, self.now_s, stop)
        path = user_path(settings.wav)
        present = len(AudioFile.of(path).channels)
        try:  # As from a device, the ears are the first two channels unless others are listed.
            ears = settings.channel_map(
                present if settings.mics or settings.channels else min(present, 2)
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        return from_file(path, ears, self.now_s, stop)

    def _take(self, item: AudioBlock | str) -> None:
        if isinstance(item, str):
            self._warning = item
        else:
            self._send(item)

    def _send(self, block: AudioBlock) -> None:
        self._gaps += self._next_sample not in (None, block.first_sample)
        self._next_sample = block.next_sample
        self._first_sample_s = block.start_s - block.first_sample / block.rate_hz
        self._warning = None
        if not self._ears.usable(block.samples):
            return
        if self._audio:
            self._audio.publish(
                table_message(audio_table(block, self._columns), block.start_s, _FRAME)
            )
        else:  # This is the device's thread, and the listener belongs to the executor's.
            self._waiting.append(block)
            self._wake.trigger()

    def _hand_over(self) -> None:
        while self._waiting:
            self._hear(self._waiting.popleft(), _FRAME)

    def _report(self) -> None:
        self._thread.check()
        problem = "; ".join(filter(None, [self._ears.fault, self._ears.clipping, self._warning]))
        values = {"gaps": self._gaps, "first_sample_s": f"{self._first_sample_s:.4f}"}
        broken = bool(self._ears.fault or self._warning not in (None, "no audio yet"))
        self.diagnose(not problem, problem or "capturing", values, broken=broken)
        if problem not in ("", "no audio yet", self._said):
            self.get_logger().warning(problem)
        self._said = problem
