"""The sounds of a site: songs cut from recordings, or synthesized."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from audition_core.audio.files import AudioFile, audio_files_in
from audition_core.audio.resampling import resample
from audition_core.errors import InputError
from audition_core.files import user_path
from audition_core.typing import Array
from sim_bridge.site.layout import RATE_HZ

_LONGEST_S = 300
_SONG_GAP_S = 0.5
_SONG_S = (0.4, 6.0)


@lru_cache(maxsize=6)
def recording(path: Path) -> Array:
    """The first channel, or its first five minutes."""
    file = replace(AudioFile.of(path), channels=[0])
    return resample(np.vstack(list(file.blocks(0, _LONGEST_S)))[:, 0], file.rate_hz, to_hz=RATE_HZ)


def repertoires(songs: str, rng: np.random.Generator) -> list[list[Array]]:
    """The songs of each species, with a power of 1."""
    if not songs:
        return [[_call(rng, low_hz) for _ in range(4)] for low_hz in (2200, 4000, 8200)]
    path = user_path(songs)
    files = audio_files_in(path) if path.is_dir() else [path]
    files = [file for file in files if file.parent == path] or files
    return [_songs_in(file) for file in files]


def _songs_in(path: Path) -> list[Array]:
    """Loud stretches above 1.8 kHz. Below that a field recording holds mostly its own rumble."""
    sound = signal.sosfiltfilt(
        signal.butter(6, 1800, "high", fs=RATE_HZ, output="sos"), recording(path)
    )
    power = ndimage.uniform_filter1d(sound**2, RATE_HZ // 50)
    loud = power > max(np.percentile(power, 99) / 30, 4 * np.percentile(power, 10))
    gap = round(_SONG_GAP_S * RATE_HZ)
    joined = ndimage.minimum_filter1d(ndimage.maximum_filter1d(np.pad(loud, gap), gap), gap)
    songs = [
        sound[part] * signal.windows.tukey(part.stop - part.start, 0.02)
        for (part,) in ndimage.find_objects(ndimage.label(joined[gap:-gap])[0])
        if _SONG_S[0] < (part.stop - part.start) / RATE_HZ < _SONG_S[1]
    ]
    if not songs:
        raise InputError(f"{path}: no song of {_SONG_S[0]} to {_SONG_S[1]} s stands out in it")
    return [(song / song.std()).astype(np.float32) for song in songs]


def _call(rng: np.random.Generator, low_hz: float) -> Array:
    """A few whistled sweeps."""
    notes = []
    for _ in range(rng.integers(4, 9)):
        count = round(rng.uniform(0.06, 0.2) * RATE_HZ)
        knots_hz = low_hz + rng.uniform(0, 2200, 3)
        pitch_hz = np.interp(np.linspace(0, 2, count), range(3), knots_hz)
        note = np.sin(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ) * signal.windows.tukey(count, 0.4)
        notes += [note, np.zeros(round(rng.uniform(0.02, 0.1) * RATE_HZ))]
    song = np.concatenate(notes[:-1])
    return (song / song.std()).astype(np.float32)


def rushing(count: int, rng: np.random.Generator) -> Array:
    """Noise that falls off above 2 kHz, like running water."""
    return signal.lfilter(*signal.butter(1, 2000, fs=RATE_HZ), rng.standard_normal(count))
