"""Audio files at any rate, read as 16 kHz."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from audition_core.arrays import Array
from audition_core.errors import InputError
from audition_core.resampling import Resampler

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus", ".w64")
_CHUNK_S = 2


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
        resampler = Resampler(file.samplerate, file.channels)
        while len(block := file.read(_CHUNK_S * file.samplerate, "float32", always_2d=True)):
            if not np.isfinite(block).all():
                raise InputError(f"{path}: holds samples that are not finite")
            if len(ready := resampler.push(block)):
                yield ready
        yield resampler.finish()


def read_audio(path: Path) -> Array:
    """A whole file as (samples, channels) at 16 kHz."""
    return np.vstack(list(audio_blocks(path)))


def duration_s(path: Path) -> float:
    """How long a file plays."""
    with open_audio(path) as file:
        return float(file.frames / file.samplerate)
