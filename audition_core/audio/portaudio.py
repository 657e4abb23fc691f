"""PortAudio, shared between threads.

It looks for devices only when it starts, and stopping it frees every stream in the process. So
while one is open, another process does the looking, and a restart waits until all have closed.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from audition_core.errors import DeviceError, InputError

_PATIENCE_S = 20.0
_LIST = "import json, sounddevice as s; print(json.dumps([s.query_devices(), s.default.device[0]]))"
_turn = threading.Condition()
_streams: list[object] = []
restarting = threading.Event()
"""While it is set, whoever has a stream must close it, and may then open it again."""


def _library() -> Any:
    """Imported late: only capture needs it."""
    try:
        import sounddevice
    except OSError as error:
        raise InputError("audio capture needs PortAudio: apt install libportaudio2") from error
    return sounddevice


def query_devices() -> tuple[list[dict[str, Any]], int]:
    """What it says of each device that is there now and not busy, and the default input's index."""
    with _my_turn():
        if not _streams:
            audio = _restarted()
            return list(audio.query_devices()), audio.default.device[0]
        try:
            command = [sys.executable, "-c", _LIST]
            listed = subprocess.run(command, capture_output=True, check=True, timeout=_PATIENCE_S)
        except subprocess.SubprocessError as error:
            raise DeviceError("the audio inputs could not be listed") from error
        devices, default = json.loads(listed.stdout.splitlines()[-1])
        return devices, default


@contextmanager
def input_stream(name: str, channels: int, rate_hz: int) -> Iterator[Any]:
    """A running stream from the input with just this name. What fails is a `DeviceError`."""
    audio = _library()
    try:
        with _my_turn():
            if (index := _index(audio, name)) is None:  # It came after PortAudio had started.
                index = _index(_restarted(), name)
            if index is None:
                raise DeviceError(f"{name!r} is gone, or in use")
            stream = audio.InputStream(
                rate_hz, device=index, channels=channels, latency=0.1, blocksize=rate_hz // 100
            )
            _streams.append(stream)
        try:
            stream.start()
            yield stream
        finally:
            with _turn:
                _streams.remove(stream)
                _turn.notify_all()
                stream.close()
    except audio.PortAudioError as error:
        raise DeviceError(f"{name!r}: {error}") from error


@contextmanager
def _my_turn() -> Iterator[None]:
    with _turn:
        _turn.wait_for(lambda: not restarting.is_set())
        yield


def _index(audio: Any, name: str) -> int | None:
    devices = enumerate(audio.query_devices())
    return next((i for i, d in devices if d["name"] == name and d["max_input_channels"]), None)


def _restarted() -> Any:
    audio = _library()
    restarting.set()
    try:
        if not _turn.wait_for(lambda: not _streams, _PATIENCE_S):
            raise DeviceError("another input does not let go of PortAudio")
        audio._terminate()
        audio._initialize()
    finally:
        restarting.clear()
        _turn.notify_all()
    return audio
