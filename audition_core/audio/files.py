"""Audio files: finding them, and reading them at their own rate or at 16 kHz."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from audition_core.audio.resampling import Resampler
from audition_core.audio.unclosed_wav import mended
from audition_core.errors import InputError, NoAudioError
from audition_core.typing import Array

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus", ".w64")
_BLOCK_S = 2
_MOST_SAMPLES = 2**20  # In a block, of all channels together.
_RATES_HZ = (8000, 768_000)
_MOST_CHANNELS = 64
_NO_LENGTH = 2**63 - 1  # libsndfile's count of frames when it has none.
_STDERR = threading.Lock()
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


@contextmanager
def _hushed() -> Iterator[None]:
    """After each seek, libmpg123 prints errors about the frames that it only decodes to warm up."""
    with _STDERR, Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def _fault(file: soundfile.SoundFile) -> str | None:
    if not _RATES_HZ[0] <= file.samplerate <= _RATES_HZ[1]:
        return "its rate is {} Hz, and must be {} to {} Hz".format(file.samplerate, *_RATES_HZ)
    if file.channels > _MOST_CHANNELS:
        return f"has {file.channels} channels, and at most {_MOST_CHANNELS} are read"
    return None


@dataclass(frozen=True)
class AudioFile:
    """What a file's header says, and which of its `channels` are read."""

    path: Path
    channels: list[int]
    rate_hz: int
    frames: int

    @staticmethod
    def of(path: Path) -> "AudioFile":
        """With all its channels."""
        with open_audio(path) as file:
            return AudioFile(path, list(range(file.channels)), file.samplerate, file.frames)

    @property
    def duration_s(self) -> float:
        """How long it plays."""
        return self.frames / self.rate_hz

    def unchecked_blocks(self, first: int, count: int) -> Iterator[Array]:
        """Float32 blocks (n, channels) of `count` frames from `first`, as far as it has them."""
        with open_audio(self.path) as file:
            size = min(_BLOCK_S * self.rate_hz, _MOST_SAMPLES // file.channels)
            # NumPy converts several times faster than libsndfile.
            kind, scale = ("int16", 2**-15) if file.subtype == "PCM_16" else ("float32", 1)
            own = slice(None) if self.channels == [*range(file.channels)] else self.channels
            while count > 0:
                with _hushed() if file.format == "MP3" else nullcontext():
                    if first:  # Some codecs cannot seek at all.
                        file.seek(min(first, self.frames))
                    block = file.read(min(count, size), kind, always_2d=True)
                if not len(block):
                    return
                first, count = 0, count - len(block)
                yield np.multiply(block[:, own], np.float32(scale), order="C")

    def blocks(self, start_s: float = 0.0, duration_s: float | None = None) -> Iterator[Array]:
        """The same by time. Samples that are not finite or would overflow are refused."""
        count = self.frames if duration_s is None else math.ceil(duration_s * self.rate_hz)
        for block in self.unchecked_blocks(max(round(start_s * self.rate_hz), 0), count):
            if not -_LOUDEST < block.min() <= block.max() < _LOUDEST:
                raise InputError(
                    f"{self.path}: holds samples that are not finite, or far too large"
                )
            yield block


def audio_blocks(path: Path) -> Iterator[Array]:
    """Stream a file as float32 blocks (samples, channels) at 16 kHz."""
    file = AudioFile.of(path)
    resampler = Resampler(file.rate_hz, len(file.channels))
    blocks = file.blocks()
    if (first := next(blocks, None)) is None:
        raise NoAudioError(f"{path}: the file holds none of the samples that its header counts")
    yield from filter(len, map(resampler.push, chain([first], blocks)))
    if len(rest := resampler.finish()):
        yield rest


def read_audio(path: Path) -> Array:
    """A whole file as (samples, channels) at 16 kHz."""
    return np.vstack(list(audio_blocks(path)))


def duration_s(path: Path) -> float:
    """How long a file plays."""
    return AudioFile.of(path).duration_s


def files_in(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """In order, from it and below, without what macOS and Windows leave on a card."""

    def hidden(file: Path) -> bool:
        parts = file.relative_to(folder).parts
        return any(part.startswith((".", "$")) or part == "__MACOSX" for part in parts)

    return sorted(file for file in folder.rglob("*") if not hidden(file) and wanted(file))


def audio_files_in(folder: Path) -> list[Path]:
    """The same of audio files, of which there must be some."""
    if files := files_in(folder, is_audio):
        return files
    raise InputError(f"{folder}: holds no audio files ({', '.join(AUDIO_SUFFIXES)})")


def is_audio(path: Path) -> bool:
    """By its suffix."""
    return path.suffix.lower() in AUDIO_SUFFIXES and path.is_file()
