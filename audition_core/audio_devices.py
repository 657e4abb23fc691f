"""Audio inputs, through PortAudio."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from audition_core.arrays import Array
from audition_core.errors import InputError

_POLL_S = 0.005
_SILENT_FOR_S = 1.0  # An unplugged device often just stops, with no error.


class DeviceError(InputError):
    """A device is absent, or has stopped. It may come back."""


@dataclass(frozen=True)
class Device:
    """An input. Its index changes when others are plugged in; its name does not."""

    index: int
    name: str
    channels: int
    rate_hz: int
    default: bool


def _portaudio() -> Any:
    """Imported late: only capture needs the library."""
    try:
        import sounddevice
    except OSError as error:
        raise InputError("audio capture needs PortAudio: apt install libportaudio2") from error
    return sounddevice


def list_inputs() -> list[Device]:
    """The inputs that are there now. No stream may be open."""
    audio = _portaudio()
    audio._terminate()  # PortAudio looks for devices only when it starts.
    audio._initialize()
    return [
        Device(
            index,
            info["name"],
            count,
            round(info["default_samplerate"]),
            index == audio.default.device[0],
        )
        for index, info in enumerate(audio.query_devices())
        if (count := info["max_input_channels"])
    ]


def choose(devices: Sequence[Device], name: str) -> Device:
    """The device called `name`, or else the only one with it in its name; the default for none."""
    exact = [d for d in devices if (d.name.casefold() == name.casefold() if name else d.default)]
    matches = exact or [d for d in devices if name and name.casefold() in d.name.casefold()]
    if not matches and (bare := re.sub(r" \(hw:\d+,\d+\)$", "", name)) != name:
        return choose(devices, bare)  # ALSA may number the card anew after a replug.
    if len(matches) != 1:
        names = ", ".join(repr(device.name) for device in matches or devices) or "none"
        problem = "several inputs match" if matches else "no input matches"
        raise DeviceError(f"{problem} {name or 'the default'!r}; there are: {names}")
    return matches[0]


def record(
    device: Device, channels: int, rate_hz: int, stop: threading.Event
) -> Iterator[tuple[Array, bool]]:
    """Blocks (samples, channels) as they arrive, each with whether samples were lost before it."""
    if channels > device.channels:
        raise DeviceError(
            f"{device.name!r} has {device.channels} channels, and {channels} are needed"
        )
    audio = _portaudio()
    try:
        with audio.InputStream(
            rate_hz, device=device.index, channels=channels, latency=0.1, blocksize=rate_hz // 100
        ) as stream:
            heard_s = time.monotonic()
            # Polled, because a blocking read on a vanished device may never return.
            while not stop.wait(_POLL_S):
                if available := stream.read_available:
                    heard_s = time.monotonic()
                    yield stream.read(available)
                elif time.monotonic() - heard_s > _SILENT_FOR_S:
                    raise DeviceError(f"{device.name!r} has stopped sending")
    except audio.PortAudioError as error:
        raise DeviceError(f"{device.name!r}: {error}") from error
