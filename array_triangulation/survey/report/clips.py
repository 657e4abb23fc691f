"""A short MP3 and a spectrogram of a sound event, small enough to put into a page."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from PIL import Image, ImageOps
from scipy import fft

from array_triangulation.survey.exports.separation import Excerpt
from audition_core.audio.resampling import resample
from audition_core.typing import Array

LONGEST_S = 6.0
_RATES_HZ = (16_000, 24_000, 32_000, 48_000)
_HEADROOM = 1.1
_FRAME = 256
_PIXELS_A_SECOND = 100
_RANGE_DB = 45


@dataclass(frozen=True)
class Clip:
    """The picture spans the clip's time, and frequencies from 0 to `top_hz`."""

    mp3: bytes
    jpeg: bytes
    duration_s: float
    top_hz: int


def make_clip(excerpt: Excerpt, high_hz: float) -> Clip | None:
    """At the lowest rate that holds `high_hz`, if known. None if the recording has no sound."""
    if not (found := excerpt.sound()):
        return None
    samples, own_hz = found
    needed_hz = min(_HEADROOM * 2 * (high_hz or own_hz), own_hz)
    rate_hz = next((rate for rate in _RATES_HZ if rate >= needed_hz), _RATES_HZ[-1])
    if len(samples) * rate_hz < 2 * _FRAME * own_hz:
        return None
    sound = resample(samples, own_hz, to_hz=rate_hz)
    mp3 = io.BytesIO()
    soundfile.write(mp3, sound, rate_hz, format="MP3")
    return Clip(mp3.getvalue(), _spectrogram(sound, rate_hz), len(sound) / rate_hz, rate_hz // 2)


def _spectrogram(sound: Array, rate_hz: int) -> bytes:
    frames = np.lib.stride_tricks.sliding_window_view(sound, _FRAME)[:: rate_hz // _PIXELS_A_SECOND]
    levels_db = 20 * np.log10(np.abs(fft.rfft(frames * np.hanning(_FRAME)))[:, :0:-1].T + 1e-9)
    floor_db = max(levels_db.max() - _RANGE_DB, np.median(levels_db))
    shades = np.clip((levels_db - floor_db) / (levels_db.max() - floor_db + 1e-9), 0, 1)
    jpeg = io.BytesIO()
    ImageOps.invert(Image.fromarray((255 * shades).astype(np.uint8))).save(jpeg, "JPEG", quality=60)
    return jpeg.getvalue()
