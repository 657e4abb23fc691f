"""A block of audio as a table of one row. Its stamp is the time of its first sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.codec import MalformedMessageError, decode, stamp_s
from audition_core.runtime.clocks import STARTED_OVER_S
from audition_core.settings import Settings, setting
from audition_core.typing import Array

EARS = ("left", "right")
RATES_HZ = (8000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)
_LOUDEST = 1e6  # Far above any full scale, and far below what overflows when it is squared.


@dataclass(frozen=True)
class AudioTopicSettings(Settings):
    """Whether the microphones' sound leaves the process that captures it."""

    publish_audio: bool = setting(
        False, "Publish the microphones' audio, which any machine in the ROS domain can then hear."
    )


@dataclass(frozen=True)
class AudioBlock:
    """`samples` (n, channels), and their place in time and in the stream."""

    start_s: float
    first_sample: int
    samples: Array
    rate_hz: int = RATE_HZ

    @property
    def end_s(self) -> float:
        """When the next block begins."""
        return self.start_s + len(self.samples) / self.rate_hz

    @property
    def next_sample(self) -> int:
        """Where the next block begins, unless one is lost."""
        return self.first_sample + len(self.samples)


class Continuity:
    """Follows a stream whose blocks may be lost, come late or twice, or start over."""

    def __init__(self) -> None:
        self._last: AudioBlock | None = None
        self.gaps = 0
        """How often a block that was admitted did not continue the one before."""

    def admits(self, block: AudioBlock) -> bool:
        """False if both its samples and its stamp are a little behind: it is late, or a repeat."""
        if (last := self._last) and block.first_sample != last.next_sample:
            behind_s = (last.next_sample - block.first_sample) / block.rate_hz
            if 0 < behind_s <= STARTED_OVER_S and block.start_s < (last.start_s + last.end_s) / 2:
                return False
            self.gaps += 1
        self._last = block
        return True


def numbered(channels: Iterable[int]) -> list[str]:
    """The columns of an array's channels."""
    return [f"ch{channel}" for channel in channels]


def in_order(count: int) -> list[str]:
    """The columns of a robot's microphones, which follow the rows of their table."""
    return [f"mic{index}" for index in range(count)]


def audio_table(block: AudioBlock, channels: Sequence[str] = EARS) -> Array:
    """`rate_hz`, `first_sample`, and a column that holds all the samples for each channel."""
    columns = [(name, "f4", (len(block.samples),)) for name in channels]
    dtype = np.dtype([("first_sample", "f8"), ("rate_hz", "u4"), *columns])
    return np.array([(block.first_sample, block.rate_hz, *block.samples.T)], dtype)


def read_audio_message(
    cloud: Any, channels: Sequence[str] = EARS, *, any_rate: bool = False
) -> AudioBlock:
    """The block in a PointCloud2, which must be at 16 kHz unless `any_rate` will do."""
    rows = decode(cloud)
    wanted = ("rate_hz", "first_sample", *channels)
    if len(rows) != 1 or not set(wanted) <= set(rows.dtype.names or ()):
        raise MalformedMessageError(f"audio must be one row with the columns {', '.join(wanted)}")
    rate_hz, first_sample, *columns = (rows[name].ravel() for name in wanted)
    allowed = RATES_HZ if any_rate else (RATE_HZ,)
    if len(rate_hz) != 1 or rate_hz[0] not in allowed:
        rates = " or ".join(map(str, allowed))
        raise MalformedMessageError(f"audio must be at {rates} Hz, not {rate_hz}")
    if len({len(column) for column in columns}) != 1 or len(first_sample) != 1:
        raise MalformedMessageError("the audio's columns differ in length")
    samples = np.stack(columns, axis=1)
    if not ((np.abs(samples) < _LOUDEST).all() and np.isfinite(first_sample[0])):
        raise MalformedMessageError("the audio holds samples that are not finite")
    return AudioBlock(
        stamp_s(cloud), int(first_sample[0]), samples.astype(np.float32), int(rate_hz[0])
    )
