"""An array's recording, read at its own rate."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from array_triangulation.listener import Listener
from array_triangulation.microphones import Microphones
from array_triangulation.microphones.channel_map import channel_map
from array_triangulation.settings import ListenerSettings
from array_triangulation.stft import STEP_S
from audition_core.audio.files import open_audio
from audition_core.errors import InputError
from audition_core.typing import Array

_LOOK_AHEAD_S = 8
_BLOCK_SAMPLES = 2**19  # Of all channels together.


def channel_list(text: str) -> tuple[int, ...]:
    """From `1,2,3,4` or `1-4`, counted from 0. Empty for all."""
    channels: list[int] = []
    for part in filter(None, re.split(r"[\s,;]+", text)):
        if not (match := re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part)) or int(match[1]) > int(
            match[2] or match[1]
        ):
            raise InputError(f"channels must be like 1,2,3,4 or 1-4, not {text!r}")
        channels += range(int(match[1]), int(match[2] or match[1]) + 1)
    if len(set(channels)) < len(channels):
        raise InputError(f"the channels {text} name one twice")
    return tuple(channels)


@dataclass(frozen=True)
class ArrayFile:
    """A file whose `channels` are the `microphones`."""

    path: Path
    microphones: Microphones
    channels: list[int]
    rate_hz: int
    frames: int

    @classmethod
    def open(cls, path: Path, microphones: Microphones, wanted: Sequence[int]) -> "ArrayFile":
        """Reads only the header."""
        with open_audio(path) as file:
            present, rate_hz, frames = file.channels, file.samplerate, file.frames
        try:
            channels = channel_map(microphones, wanted, present)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        return cls(path, microphones, channels, rate_hz, frames)

    @property
    def duration_s(self) -> float:
        """How long it plays."""
        return self.frames / self.rate_hz

    def blocks(self, start_s: float, duration_s: float) -> Iterator[Array]:
        """Samples (n, microphones), as far as the file has them."""
        first = min(max(round(start_s * self.rate_hz), 0), self.frames)
        left = min(math.ceil(duration_s * self.rate_hz), self.frames - first)
        with open_audio(self.path) as file:
            file.seek(first)
            while len(block := file.read(min(left, _BLOCK_SAMPLES // file.channels), "float32")):
                left -= len(block)
                if not np.isfinite(block := block[:, self.channels]).all():
                    raise InputError(f"{self.path}: holds samples that are not finite")
                yield block

    def listen(
        self, settings: ListenerSettings, start_s: float, duration_s: float
    ) -> tuple[Listener, Iterator[Array]]:
        """A listener that knows the background, and its DoA rows, timed from `start_s`."""
        try:
            listener = Listener(self.microphones, self.rate_hz, settings)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        listener.prime(map(self._distinct, self.blocks(start_s, _LOOK_AHEAD_S)))

        def rows() -> Iterator[Array]:
            for block in self.blocks(start_s, duration_s + STEP_S / 2):  # The last frame's tail.
                yield from (step.rows for step in listener.push(block))

        return listener, rows()

    def _distinct(self, block: Array) -> Array:
        """A copied channel would put every sound on the plane between two microphones."""
        seen: dict[bytes, int] = {}
        for channel, samples in zip(self.channels, block.T, strict=True):
            first = seen.setdefault(samples.tobytes(), channel)
            if first != channel and np.count_nonzero(np.diff(samples)) > 1000:
                raise InputError(f"{self.path}: channels {first} and {channel} are identical")
        return block
