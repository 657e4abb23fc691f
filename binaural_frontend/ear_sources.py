"""Where live ear audio comes from: a device, or a file played in its place."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from audition_core.acoustics import RATE_HZ
from audition_core.audio_devices import DeviceError, choose, list_inputs, record
from audition_core.audio_files import audio_blocks, open_audio
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError
from binaural_frontend.capture import BLOCK, Capture
from binaural_frontend.settings import CaptureSettings

_RETRY_S = 0.5
Clock = Callable[[], float]


def ear_source(
    settings: CaptureSettings, now_s: Clock, stop: threading.Event
) -> Iterator[AudioBlock | str]:
    """Blocks in real time, or why there are none, until `stop`. An unusable file raises at once."""
    if not settings.wav:
        return _from_device(settings, now_s, stop)
    path = Path(settings.wav).expanduser()
    with open_audio(path) as file:
        if file.channels <= max(settings.channel_map()):
            raise InputError(
                f"{path}: has {file.channels} channels, too few for the ears {settings.channels}"
            )
    return _from_file(path, settings.channel_map(), now_s, stop)


def _from_device(
    settings: CaptureSettings, now_s: Clock, stop: threading.Event
) -> Iterator[AudioBlock | str]:
    """Reopens by name. Each break leaves a gap in the sample numbers."""
    ears, first_sample = settings.channel_map(), 0
    while not stop.is_set():
        try:
            device = choose(list_inputs(), settings.device)
            rate_hz = settings.device_rate_hz or device.rate_hz
            capture = Capture(rate_hz, first_sample)
            for samples, lost in record(device, max(ears) + 1, rate_hz, stop):
                if lost:
                    capture = Capture(rate_hz, first_sample)
                for block in capture.push(samples[:, ears], now_s()):
                    first_sample = block.next_sample + BLOCK
                    yield block
        except DeviceError as error:
            yield str(error)
            stop.wait(_RETRY_S)


def _from_file(
    path: Path, ears: list[int], now_s: Clock, stop: threading.Event
) -> Iterator[AudioBlock]:
    """Over and over."""
    capture, due_s = Capture(RATE_HZ), time.monotonic()
    while True:
        for chunk in audio_blocks(path):
            for samples in np.array_split(chunk[:, ears], len(chunk) // (BLOCK // 5) + 1):
                due_s += len(samples) / RATE_HZ
                if stop.wait(max(due_s - time.monotonic(), 0)):
                    return
                yield from capture.push(samples, now_s())
