"""Recordings of a robot's ears or microphones."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from audition_core.audio import RATE_HZ
from audition_core.audio.faults import EarStatistics
from audition_core.audio.files import AudioFile, audio_blocks
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError


def ear_blocks(path: Path, channel_map: Callable[[int], list[int]]) -> Iterator[AudioBlock]:
    """Stream the channels that `channel_map` picks of the file's, with time from its start."""
    present, first = len(AudioFile.of(path).channels), 0
    try:
        channels = channel_map(present)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for samples in audio_blocks(path):
        yield AudioBlock(first / RATE_HZ, first, samples[:, channels])
        first += len(samples)


def highest_hz(path: Path) -> float:
    """The top of the band that a file holds. Above it there are only the resampler's images."""
    rate_hz = AudioFile.of(path).rate_hz
    return 7800.0 if rate_hz >= RATE_HZ else 0.42 * rate_hz


def live_ears(blocks: Iterable[AudioBlock], source: Path | str) -> Iterator[AudioBlock]:
    """Pass `blocks` on, and fail at their end if they could not tell a direction."""
    statistics = None
    for block in blocks:
        statistics = statistics or EarStatistics(block.samples.shape[1])
        statistics.add(block.samples)
        yield block
    if fault := statistics and statistics.fault():
        raise InputError(f"{source}: {fault}")
