"""Where live audio comes from: a device, or a file played in its place."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from audition_core.audio import RATE_HZ
from audition_core.audio.capture import Capture
from audition_core.audio.devices import POLL_S, TwinError, choose, list_inputs, record
from audition_core.audio.faults import MUTED, flat
from audition_core.audio.files import audio_blocks
from audition_core.audio_table import AudioBlock
from audition_core.errors import DeviceError

_RETRY_S = (0.5, 2.0)  # At first, and at most: listing the devices is not cheap.
Clock = Callable[[], float]
Source = Iterator[AudioBlock | str]
"""Blocks in real time, or why there are none."""


def from_device(
    name: str, channels: list[int], rate_hz: int, to_hz: int, now_s: Clock, stop: threading.Event
) -> Source:
    """Reopens it after a break, which leaves a gap in the sample numbers. Rate 0 is its own."""
    first_sample, retry_s = 0, _RETRY_S[0]
    while not stop.is_set():
        try:
            device = choose(list_inputs(), name)
            open_hz, capture = rate_hz or device.rate_hz, None
            for samples, lost in record(device, max(channels) + 1, open_hz, stop):
                if lost or not capture:
                    capture = Capture(open_hz, first_sample, len(channels), to_hz or open_hz)
                    retry_s = _RETRY_S[0]
                for block in capture.push(samples[:, channels], now_s()):
                    first_sample = block.next_sample + len(block.samples)
                    yield block
                stop.wait(capture.pause_s - POLL_S)
        except TwinError as error:  # For good: unplugging one would not settle which was meant.
            yield str(error)
            return
        except DeviceError as error:
            yield str(error)
            stop.wait(retry_s)
            retry_s = min(2 * retry_s, _RETRY_S[1])


def from_file(path: Path, channels: list[int], now_s: Clock, stop: threading.Event) -> Source:
    """Over and over, at 16 kHz. One with no sound at all stands for a muted input."""
    if all(flat(chunk[:, channels]).all() for chunk in audio_blocks(path)):
        yield MUTED
        return
    capture, due_s = Capture(RATE_HZ, channels=len(channels)), time.monotonic()
    while True:
        for chunk in audio_blocks(path):
            rest = chunk[:, channels]
            while len(rest):
                count = round(capture.pause_s * RATE_HZ)
                samples, rest = rest[:count], rest[count:]
                due_s += len(samples) / RATE_HZ
                if stop.wait(max(due_s - time.monotonic(), 0)):
                    return
                yield from capture.push(samples, now_s())


class SourceThread:
    """Reads in a thread of its own, so that busy nodes in the same process cost it no samples."""

    def __init__(
        self,
        open_source: Callable[[threading.Event], Source],
        take: Callable[[AudioBlock | str], None],
    ) -> None:
        self._stop = threading.Event()
        self._error: Exception | None = None
        arguments = [open_source(self._stop), take]
        self._thread = threading.Thread(target=self._read, args=arguments, daemon=True)
        self._thread.start()

    def check(self) -> None:
        """Raise here what has ended the thread, if anything has."""
        if self._error:
            raise self._error

    def close(self) -> None:
        """Let go of the device."""
        self._stop.set()
        self._thread.join(2.0)

    def _read(self, source: Source, take: Callable[[AudioBlock | str], None]) -> None:
        try:
            for item in source:
                if not self._stop.is_set():
                    take(item)
        except Exception as error:
            self._error = error
