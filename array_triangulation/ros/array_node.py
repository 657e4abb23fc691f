"""One array as a node: a device or `<array>/audio` in, `<array>/doa` out, and perhaps its sound."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2

from array_triangulation.doa_table import envelopes_of
from array_triangulation.listener.stream import ArrayStream, separated_table
from array_triangulation.settings import ArrayNodeSettings, ListenerSettings
from array_triangulation.site_file.live import live_array
from array_triangulation.stft import HOP_S
from audition_core.audio.faults import MUTED, MuteDetector
from audition_core.audio.sources import SourceThread, from_device
from audition_core.audio_table import (
    AudioBlock,
    AudioTopicSettings,
    audio_table,
    numbered,
    read_audio_message,
)
from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError
from audition_core.ros.messages import table_message
from audition_core.ros.meters import LevelMeter
from audition_core.ros.node import SettingsNode

_MAX_WAITING = 20  # Blocks.


class ArrayNode(SettingsNode):
    """Publishes on `doa` every 100 ms, also when it hears nothing, stamped with their beginning.

    What a device hears stays in this process unless `publish_audio` is set: there is no `audio` or
    `separated`, and `doa` gives only each sound's loudness. Audio from a topic is public already.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("array_listener", **options)
        self._array = array = live_array(self.settings(ArrayNodeSettings))
        self._stream = ArrayStream(array.microphones, self.settings(ListenerSettings))
        self._doa = self.publisher(PointCloud2, f"{array.name}/doa")
        public = self.settings(AudioTopicSettings).publish_audio or not array.device
        self._separated = self.publisher(PointCloud2, f"{array.name}/separated") if public else None
        self._mute = MuteDetector(len(array.channels))
        self._meter = LevelMeter()
        self._steps, self._problem = 0, ""
        self._thread: SourceThread | None = None
        if array.device:
            self._audio = self.publisher(PointCloud2, f"{array.name}/audio") if public else None
            self._waiting: deque[AudioBlock | str] = deque(maxlen=_MAX_WAITING)
            source = partial(
                from_device, array.device, array.channels, array.rate_hz, 0, self.now_s
            )
            self._thread = SourceThread(source, self._waiting.append)
            self.every(0.05, self._drain)
        else:
            self.subscribe(PointCloud2, f"{array.name}/audio", self._on_audio)
        self.every(1.0, self._report)

    def close(self) -> None:
        """Let go of the device."""
        if self._thread:
            self._thread.close()

    def _drain(self) -> None:
        for item in [self._waiting.popleft() for _ in range(len(self._waiting))]:
            if isinstance(item, str):
                self._problem = item
                continue
            if self._audio and self._audio.get_subscription_count():
                table = audio_table(item, numbered(self._array.channels))
                self._audio.publish(table_message(table, item.start_s, self._array.name))
            self._hear(item)

    def _on_audio(self, message: PointCloud2) -> None:
        try:
            self._hear(read_audio_message(message, numbered(self._array.channels), any_rate=True))
        except (InputError, MalformedMessageError) as error:
            self._problem = str(error)
            raise MalformedMessageError(error) from error

    def _hear(self, block: AudioBlock) -> None:
        name, separated = self._array.name, self._separated
        self._mute.add(block.samples, block.rate_hz)
        if len(block.samples):
            power = np.mean(np.square(block.samples), keepdims=True, dtype=float)[0]
            self._meter.add(10 * np.log10(power + 1e-20), len(block.samples) / block.rate_hz)
        for step in self._stream.push(block):
            self._steps, self._problem = self._steps + 1, ""
            rows = step.rows[:0] if self._mute.muted.all() else step.rows
            rows = rows if separated else envelopes_of(rows)
            self._doa.publish(table_message(rows, step.time_s, name))
            if self._stream.listener and separated and separated.get_subscription_count():
                table = separated_table(step.sounds, self._stream.listener.sound_rate_hz)
                separated.publish(table_message(table, step.time_s - HOP_S, name))

    def _report(self) -> None:
        if self._thread:
            self._thread.check()
        problem = self._problem or (self._fault() if self._steps else "no audio")
        listener = self._stream.listener
        deaf = not (self._steps and listener and (listener.live & ~self._mute.muted).sum() > 1)
        values = {"gaps": self._stream.continuity.gaps, **self._meter.read()}
        self.diagnose(not problem, problem or "listening", values, broken=deaf)
        if problem:
            self.get_logger().warning(problem, throttle_duration_sec=30.0, skip_first=True)
        self._steps = 0

    def _fault(self) -> str:
        muted, listener = self._mute.muted, self._stream.listener
        if muted.all():
            return MUTED
        dead = np.compress(muted | ~listener.live if listener else muted, self._array.channels)
        return f"channel {', '.join(map(str, dead))} is dead" if len(dead) else ""
