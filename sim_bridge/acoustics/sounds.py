"""What a simulated source plays."""

from functools import lru_cache

import numpy as np
from scipy import signal

from audition_core.audio import RATE_HZ
from audition_core.audio.files import audio_files_in, duration_s, read_audio
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.heads.files import BUNDLED_HEAD
from audition_core.typing import Array

BUILT_IN_SOUNDS = ("speech", "beep", "alarm", "smoke_alarm")
_FADE = 80
_LONGEST_S = 4 * 3600  # All clips are kept in memory.


@lru_cache(maxsize=4)
def load_sounds(name: str) -> tuple[Array, ...]:
    """Mono clips of unit RMS from a file, a folder tree or a built-in name."""
    if name in ("beep", "alarm"):
        return (_levelled(_buzzer(0.25 if name == "beep" else 600.0)),)
    if name == "smoke_alarm":
        return (_levelled(_smoke_alarm()),)
    path = BUNDLED_HEAD.parent / "speech" if name == "speech" else user_path(name)
    files = audio_files_in(path) if path.is_dir() else [path]
    if sum(map(duration_s, files)) > _LONGEST_S:
        raise InputError(
            f"{path}: holds more than {_LONGEST_S // 3600} hours of sound; choose less"
        )
    clips = (_loudest_channel(read_audio(file)) for file in files)
    audible = tuple(_levelled(clip) for clip in clips if len(clip) > 2 * _FADE and clip.std() > 0)
    if not audible:
        raise InputError(f"{path}: holds only silence")
    return audible


def another_voice(clips: tuple[Array, ...], rng: np.random.Generator) -> tuple[Array, ...]:
    """The clips, up to a fifth faster or slower, so that two sources never play the same wave."""
    speed = int(rng.choice([*range(34, 39), *range(42, 49)]))
    return tuple(_levelled(signal.resample_poly(clip, 40, speed)) for clip in clips)


def _loudest_channel(audio: Array) -> Array:
    """A mix of the channels could cancel."""
    return audio[:, np.argmax(audio.std(axis=0))]


def _buzzer(length_s: float) -> Array:
    """A 950 Hz tone with the odd harmonics of a square wave."""
    phase = 2 * np.pi * 950 * np.arange(int(length_s * RATE_HZ)) / RATE_HZ
    return np.sum([np.sin(order * phase) / order for order in (1, 3, 5, 7)], axis=0)


def _smoke_alarm() -> Array:
    """Three half-second beeps of a 3.1 kHz piezo, half a second apart."""
    phase = 2 * np.pi * 3100 * np.arange(RATE_HZ // 2) / RATE_HZ
    beep = _levelled(np.sin(phase) + 0.1 * np.sin(2 * phase))
    return np.concatenate([beep, 0 * beep, beep, 0 * beep, beep])


def _levelled(clip: Array) -> Array:
    faded = (clip - clip.mean()) * signal.windows.tukey(len(clip), 2 * _FADE / len(clip))
    return np.asarray(faded / np.sqrt(np.mean(faded**2)), np.float32)


class Playlist:
    """An endless stream of random clips with pauses between them."""

    def __init__(
        self, clips: tuple[Array, ...], pause_s: tuple[float, float], rng: np.random.Generator
    ) -> None:
        self._clips = clips
        self._pause_s = pause_s
        self._rng = rng
        self._queued: Array = np.zeros(int(min(pause_s[0], 0.5) * RATE_HZ), np.float32)

    def read(self, samples: int) -> Array:
        """The next `samples` of the stream."""
        while len(self._queued) < samples:
            clip = self._clips[self._rng.integers(len(self._clips))]
            pause = np.zeros(int(self._rng.uniform(*self._pause_s) * RATE_HZ), np.float32)
            self._queued = np.concatenate([self._queued, clip, pause])
        block, self._queued = self._queued[:samples], self._queued[samples:]
        return block


class Fan:
    """Endless noise of unit RMS that falls by 6 dB an octave above 500 Hz."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._state = np.zeros(1)

    def read(self, samples: int) -> Array:
        """The next `samples` of the stream."""
        pole = np.exp(-2 * np.pi * 500 / RATE_HZ)
        white = self._rng.standard_normal(samples)
        noise, self._state = signal.lfilter(
            [np.sqrt(1 - pole**2)], [1, -pole], white, zi=self._state
        )
        return noise.astype(np.float32)
