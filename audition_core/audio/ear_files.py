"""Recordings of two ears."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from audition_core.audio import RATE_HZ
from audition_core.audio.faults import EarStatistics
from audition_core.audio.files import AudioFile, audio_blocks
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError


def ear_blocks(path: Path) -> Iterator[AudioBlock]:
    """Stream a stereo file, left ear first, with time from its start."""
    first = 0
    for samples in audio_blocks(path):
        if samples.shape[1] != 2:
            count = "is mono" if samples.shape[1] == 1 else f"has {samples.shape[1]} channels"
            raise InputError(f"{path}: {count}; two ears are needed, the left one first")
        yield AudioBlock(first / RATE_HZ, first, samples)
        first += len(samples)


def highest_hz(path: Path) -> float:
    """The top of the band that a file holds. Above it there are only the resampler's images."""
    rate_hz = AudioFile.of(path).rate_hz
    return 7800.0 if rate_hz >= RATE_HZ else 0.42 * rate_hz


def two_live_ears(blocks: Iterable[AudioBlock], source: Path | str) -> Iterator[AudioBlock]:
    """Pass `blocks` on, and fail at their end if they could not tell a direction."""
    statistics = EarStatistics()
    for block in blocks:
        statistics.add(block.samples)
        yield block
    if fault := statistics.fault():
        raise InputError(f"{source}: {fault}")
