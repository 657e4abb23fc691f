"""The samples in the messages of the two packages that are named audio_common_msgs."""

import re
from typing import Any

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError
from audition_core.typing import Array

_PORTAUDIO_FORMATS = {1: "float32", 2: "int32", 8: "int16", 16: "int8", 32: "uint8"}
_GSTREAMER_FORMAT = re.compile(r"([SU])(8)|([SU])(16|24|32)([LB])E|(F)(32|64)([LB])E")


def from_bytes(data: Any, info: Any) -> tuple[Array, int]:
    """Samples (n, channels) and their rate, from ros-drivers' `AudioData` and its `AudioInfo`."""
    if info.coding_format.lower() not in ("wave", "wav", "pcm", "raw"):
        raise InputError(
            f"is coded as {info.coding_format!r}, which spoils the phases; "
            "start audio_capture with format:=wave"
        )
    if not (match := _GSTREAMER_FORMAT.fullmatch(info.sample_format.upper())):
        raise InputError(f"has the sample format {info.sample_format!r}; use S16LE, S32LE or F32LE")
    letter, bits, *order = filter(None, match.groups())
    size, big = int(bits) // 8, order == ["B"]
    if len(data) % size:
        raise MalformedMessageError("the audio ends in the middle of a sample")
    octets = np.frombuffer(bytes(data), np.uint8).reshape(-1, size)
    if size == 3:
        octets = np.pad(octets, ((0, 0), (0, 1) if big else (1, 0)))
    kind = {"S": "i", "U": "u", "F": "f"}[letter]
    samples = octets.ravel().view(f"{'>' if big else '<'}{kind}{octets.shape[1]}")
    return _frames(samples, info.channels), int(info.sample_rate)


def from_numbers(audio: Any) -> tuple[Array, int]:
    """The same from the `Audio` of the package that records with PortAudio."""
    if not (kind := _PORTAUDIO_FORMATS.get(audio.info.format)):
        raise MalformedMessageError(f"{audio.info.format} is none of the formats that it can hold")
    samples = np.asarray(getattr(audio.audio_data, f"{kind}_data"), kind)
    return _frames(samples, audio.info.channels), int(audio.info.rate)


def _frames(samples: Array, channels: int) -> Array:
    """With a full scale of 1."""
    if channels < 1 or len(samples) % channels:
        raise MalformedMessageError(f"{len(samples)} samples do not fill {channels} channels")
    if samples.dtype.kind != "f":
        samples = samples / 2 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    elif not (np.abs(samples) < 1e6).all():
        raise MalformedMessageError("the audio holds samples that are not finite")
    return samples.astype(np.float32).reshape(-1, channels)
