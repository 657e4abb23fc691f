"""Recordings of two ears."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from audition_core.acoustics import RATE_HZ
from audition_core.audio_files import audio_blocks, open_audio
from audition_core.audio_table import AudioBlock
from audition_core.errors import InputError

_DEAD_DB = 35.0  # No head shadows a whole recording this much.
_SAME_DB = 60.0
_LOWEST_RATE_HZ = 8000
_AUDIBLE_POWER = 1e-9  # About one step of 16 bits.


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
    with open_audio(path) as file:
        if file.samplerate < _LOWEST_RATE_HZ:
            raise InputError(
                f"{path}: its rate of {file.samplerate} Hz is below {_LOWEST_RATE_HZ} Hz"
            )
        return 7800.0 if file.samplerate >= RATE_HZ else 0.42 * file.samplerate


def two_live_ears(blocks: Iterable[AudioBlock], source: Path) -> Iterator[AudioBlock]:
    """Pass `blocks` on, and fail at their end if they could not tell a direction."""
    products, sums, count = np.zeros((2, 2)), np.zeros(2), 0
    for block in blocks:
        samples = block.samples.astype(float)
        products += samples.T @ samples
        sums += samples.sum(axis=0)
        count += len(samples)
        yield block
    mean = sums / max(count, 1)
    (left, cross), (_, right) = products / max(count, 1) - np.outer(mean, mean)
    if max(left, right) < _AUDIBLE_POWER:
        return
    if min(left, right) < max(left, right) * 10 ** (-_DEAD_DB / 10):
        raise InputError(f"{source}: the {'left' if left < right else 'right'} ear is dead")
    if 1 - cross**2 / (left * right) < 10 ** (-_SAME_DB / 10):
        raise InputError(
            f"{source}: both channels hold the same signal, as in mono saved as stereo"
        )
