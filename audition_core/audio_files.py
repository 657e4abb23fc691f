"""Audio files at any rate, read as 16 kHz."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from audition_core.acoustics import RATE_HZ
from audition_core.arrays import Array
from audition_core.errors import InputError

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus", ".w64")
_CHUNK_S = 2


def resample(samples: Array, rate_hz: int, axis: int = 0) -> Array:
    """A whole signal at 16 kHz."""
    if rate_hz == RATE_HZ:
        return samples
    low_pass = _low_pass(rate_hz).astype(samples.dtype)
    return signal.resample_poly(samples, RATE_HZ, rate_hz, axis=axis, window=low_pass)


@lru_cache(maxsize=8)
def _low_pass(rate_hz: int) -> Array:
    """SciPy's own design, which takes longer to make than to use."""
    factor = max(rate_hz, RATE_HZ) // math.gcd(rate_hz, RATE_HZ)
    return signal.firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0))


def resample_blocks(blocks: Iterable[Array], rate_hz: int) -> Iterator[Array]:
    """The same as `resample` on blocks (samples, channels), in bounded memory."""
    if rate_hz == RATE_HZ:
        yield from blocks
        return
    # Cut only where the two sample grids meet, with a margin longer than the filter.
    period = rate_hz // math.gcd(rate_hz, RATE_HZ)
    margin = period * math.ceil(rate_hz / 200 / period)
    skip = margin * RATE_HZ // rate_hz
    held = None
    for block in blocks:
        held = np.pad(block, ((margin, 0), (0, 0))) if held is None else np.vstack([held, block])
        ready = (len(held) - 2 * margin) // period * period
        if ready > 0:
            yield resample(held[: ready + 2 * margin], rate_hz)[skip:-skip]
            held = held[ready:]
    if held is not None:
        yield resample(held, rate_hz)[skip:]


@contextmanager
def open_audio(path: Path) -> Iterator[soundfile.SoundFile]:
    """Open a file that holds some audio; whatever fails in reading it becomes an `InputError`."""
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    try:
        with soundfile.SoundFile(path) as file:
            if not file.frames:
                raise InputError(f"{path}: the file holds no samples")
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: not readable as audio: {error.error_string}") from error


def audio_blocks(path: Path) -> Iterator[Array]:
    """Stream a file as float32 blocks (samples, channels) at 16 kHz."""
    with open_audio(path) as file:

        def raw() -> Iterator[Array]:
            while len(block := file.read(_CHUNK_S * file.samplerate, "float32", always_2d=True)):
                if not np.isfinite(block).all():
                    raise InputError(f"{path}: holds samples that are not finite")
                yield block

        yield from resample_blocks(raw(), file.samplerate)


def read_audio(path: Path) -> Array:
    """A whole file as (samples, channels) at 16 kHz."""
    return np.vstack(list(audio_blocks(path)))
