"""A block of audio as a table of one row. Its stamp is the time of its first sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from audition_core.acoustics import RATE_HZ
from audition_core.arrays import Array
from audition_core.codec import MalformedMessageError, decode, stamp_s

EARS = ("left", "right")
_LOUDEST = 1e6  # Far above any full scale, and far below what overflows when it is squared.


@dataclass(frozen=True)
class AudioBlock:
    """`samples` (n, channels) at 16 kHz, and their place in time and in the stream."""

    start_s: float
    first_sample: int
    samples: Array

    @property
    def end_s(self) -> float:
        """When the next block begins."""
        return self.start_s + len(self.samples) / RATE_HZ

    @property
    def next_sample(self) -> int:
        """Where the next block begins, unless one is lost."""
        return self.first_sample + len(self.samples)


def audio_table(block: AudioBlock, channels: Sequence[str] = EARS) -> Array:
    """`rate_hz`, `first_sample`, and a column that holds all the samples for each channel."""
    columns = [(name, "f4", (len(block.samples),)) for name in channels]
    dtype = np.dtype([("first_sample", "f8"), ("rate_hz", "u4"), *columns])
    return np.array([(block.first_sample, RATE_HZ, *block.samples.T)], dtype)


def read_audio_message(cloud: Any, channels: Sequence[str] = EARS) -> AudioBlock:
    """The block in a PointCloud2."""
    rows = decode(cloud)
    wanted = ("rate_hz", "first_sample", *channels)
    if len(rows) != 1 or not set(wanted) <= set(rows.dtype.names or ()):
        raise MalformedMessageError(f"audio must be one row with the columns {', '.join(wanted)}")
    rate_hz, first_sample, *columns = (rows[name].ravel() for name in wanted)
    if rate_hz.tolist() != [RATE_HZ]:
        raise MalformedMessageError(f"audio must be at {RATE_HZ} Hz, not {rate_hz}")
    if len({len(column) for column in columns}) != 1 or len(first_sample) != 1:
        raise MalformedMessageError("the audio's columns differ in length")
    samples = np.stack(columns, axis=1)
    if not ((np.abs(samples) < _LOUDEST).all() and np.isfinite(first_sample[0])):
        raise MalformedMessageError("the audio holds samples that are not finite")
    return AudioBlock(stamp_s(cloud), int(first_sample[0]), samples.astype(np.float32))
