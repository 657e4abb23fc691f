"""Audio files at any rate, read as 16 kHz."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from audition_core.audio.resampling import Resampler
from audition_core.audio.unclosed_wav import mended
from audition_core.errors import InputError, NoAudioError
from audition_core.typing import Array

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus", ".w64")
_CHUNK_S = 2
_RATES_HZ = (8000, 768_000)
_MOST_CHANNELS = 64
_NO_LENGTH = 2**63 - 1  # libsndfile's count of frames when it has none.
_LOUDEST = 1e10  # Floats may be scaled like 32-bit integers, but louder ones overflow when squared.


@contextmanager
def open_audio(path: Path) -> Iterator[soundfile.SoundFile]:
    """Open a file that holds some audio; whatever fails in reading it becomes an `InputError`."""
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    if not path.stat().st_size:
        raise NoAudioError(f"{path}: the file is empty")
    try:
        with ExitStack() as stack:
            try:
                raw = stack.enter_context(path.open("rb"))
                name = str(path) if os.name == "nt" else os.fsencode(path)  # In any encoding.
                file = stack.enter_context(soundfile.SoundFile(mended(raw) or name))
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from error
            except TypeError as error:  # soundfile asks for the rate of a .raw file.
                raise InputError(f"{path}: has no header to give its rate; use WAV") from error
            if not file.frames:
                raise NoAudioError(f"{path}: the file holds no samples")
            if file.frames == _NO_LENGTH:
                raise NoAudioError(
                    f"{path}: its header gives no length, as when a recorder is cut off; "
                    "convert it to WAV"
                )
            if fault := _fault(file):
                raise InputError(f"{path}: {fault}")
            yield file
    except soundfile.LibsndfileError as error:
        raise NoAudioError(f"{path}: not readable as audio: {error.error_string}") from error


def _fault(file: soundfile.SoundFile) -> str | None:
    if not _RATES_HZ[0] <= file.samplerate <= _RATES_HZ[1]:
        return "its rate is {} Hz, and must be {} to {} Hz".format(file.samplerate, *_RATES_HZ)
    if file.channels > _MOST_CHANNELS:
        return f"has {file.channels} channels, and at most {_MOST_CHANNELS} are read"
    return None


def audio_blocks(path: Path) -> Iterator[Array]:
    """Stream a file as float32 blocks (samples, channels) at 16 kHz."""
    with open_audio(path) as file:
        resampler = Resampler(file.samplerate, file.channels)
        while len(block := file.read(_CHUNK_S * file.samplerate, "float32", always_2d=True)):
            if not np.abs(block).max() < _LOUDEST:
                raise InputError(f"{path}: holds samples that are not finite, or far too large")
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
