"""How loud a source is and what it sounds like: its level and its spectral fingerprint."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from audition_core.audio import RATE_HZ
from audition_core.audio.files import duration_s, read_audio
from audition_core.errors import InputError
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME
from binaural_frontend.cues.spectrum import BANDS, EDGES_HZ, spectra_db

CLEARLY_OWN = 0.85  # A share of a frame.
_FRAMES = 300
_LONGEST_EXAMPLE_S = 120
_LOWEST_TONE = int(np.searchsorted(EDGES_HZ, 750))  # Below that, so is any voice.
_TONAL, _PROMINENT = 0.6, 10.0  # Of a frame's power, and of the neighbouring bands'.
_FALL = 0.7  # Of a band's power in one frame, as reverberation dies away.
_OVER_RECENT = 2.5
_LOUD = 0.75  # A quantile: the loudest frames may be mostly another source's.
_LESS_ENVELOPE = np.eye(BANDS) - ndimage.gaussian_filter1d(np.eye(BANDS), 2, mode="nearest")
_REVERBERANT_M = 1.4  # Beyond this, the first echoes bring more than the direct sound.


def powers_of(levels_db: Array) -> Array:
    """From a frame's `spectrum_db`."""
    return 10 ** (np.clip(levels_db, -200, 200).astype(float) / 10)


def tones_of(powers: Array) -> Array:
    """The band (n,) that holds most of each frame's power, if that is a tone; otherwise 0."""
    pairs = (powers[:, 1:] + powers[:, :-1])[:, _LOWEST_TONE - 1 :]
    tonal = pairs.max(axis=1) > _TONAL * powers.sum(axis=1)
    return tonal * powers.argmax(axis=1)


def standing_out(counts: Array) -> Array:
    """How far `counts` (BANDS,) of `tones_of` rise above a voice's, which spread over bands."""
    tones = np.pad(counts[1:], (4, 3))
    beside = np.max([tones[first : first + BANDS] for first in (0, 1, 5, 6)], axis=0)
    return tones[3:-3] - 2 * beside


def held_tone(powers: Array, wanted: Array) -> Array | None:
    """The part (BANDS,) of `powers` (n, BANDS) that is a lasting tone in a `wanted` band."""
    held = np.median(powers, axis=0)
    band = int(np.argmax(held * wanted))
    apart = np.abs(np.arange(BANDS) - band)
    if band < _LOWEST_TONE or held[band] < _PROMINENT * held[(apart > 1) & (apart < 4)].mean():
        return None
    return held * np.where(apart > 1, 1e-4, 1)


class Rises:
    """What each frame adds to the sound before it, which is what its onsets stand for."""

    def __init__(self) -> None:
        self._recent: Array = np.zeros(BANDS)

    def of(self, powers: Array) -> Array:
        """For the next frames' `powers` (n, BANDS)."""
        rises = np.empty_like(powers)
        for rise, power in zip(rises, powers, strict=True):
            self._recent *= _FALL
            rise[:] = np.maximum(power - _OVER_RECENT * self._recent, 1e-4 * power)
            np.maximum(self._recent, power, out=self._recent)
        return rises


class Voice:
    """The newest frames that were mostly one source's.

    `detail` (BANDS,) is the mean of its frames' fine structure, such as a voice's harmonics. The
    head and the room tilt a spectrum, but leave that.
    """

    def __init__(self) -> None:
        self.detail: Array = np.zeros(BANDS)
        self._count = 0.0
        self._powers: Array = np.zeros((0, BANDS))
        self._listeners_m: Array = np.zeros((0, 2))

    def add(self, powers: Array, poses: Array, shares: Array) -> None:
        """Take its `shares` (n,) of frames with `powers` (n, BANDS), heard at `poses` (n, 3)."""
        if not (weights := shares**3).any():
            return
        self._count = min(self._count, _FRAMES) + weights.sum()
        self.detail = self.detail + weights @ (_fine(powers) - self.detail) / self._count
        own = shares > CLEARLY_OWN
        self._powers = np.concatenate([self._powers, powers[own]])[-_FRAMES:]
        self._listeners_m = np.concatenate([self._listeners_m, poses[own, :2]])[-_FRAMES:]

    def level_db(self, place_m: Array, band_hz: tuple[float, float] = (0, np.inf)) -> float:
        """Of its louder frames, as they would be heard 1 m from `place_m` (3,)."""
        if not len(self._powers):
            return -200.0
        squares_m2 = np.square(self._listeners_m - place_m[:2]) @ [1.0, 1.0] + place_m[2] ** 2
        spreading = (1 / (squares_m2 + 0.01) + _REVERBERANT_M**-2) / (1 + _REVERBERANT_M**-2)
        at_1m = np.sort(self._powers @ _inside(band_hz) / spreading)
        return float(10 * np.log10(at_1m[int(_LOUD * len(at_1m))] + 1e-20))

    def fingerprint(self) -> Array:
        """A unit vector (BANDS,). It is the mean of the frames' amplitudes."""
        if not len(powers := self._powers):
            return np.zeros(BANDS)
        mean = np.sqrt(powers / powers.sum(axis=1, keepdims=True)).mean(axis=0)
        return mean / np.linalg.norm(mean)

    def likeness(self, other: "Voice") -> tuple[float, float]:
        """The cosine of their fingerprints, and its frames' mean cosine with the other's `detail`.

        The second does not grow with the number of frames, so it is fair to one seldom heard.
        """
        detail = self.detail @ other.detail / (np.linalg.norm(other.detail) + 1e-9)
        return float(self.fingerprint() @ other.fingerprint()), float(detail)


def _fine(powers: Array) -> Array:
    """Unit vectors (n, BANDS): the log spectra less their envelopes."""
    fine = np.log(powers + 1e-3 * powers.max(axis=1, keepdims=True) + 1e-30) @ _LESS_ENVELOPE
    return fine / (np.linalg.norm(fine, axis=1, keepdims=True) + 1e-3)


@lru_cache(maxsize=4)
def _inside(band_hz: tuple[float, float]) -> Array:
    return np.diff(np.clip(EDGES_HZ, *band_hz)) / np.diff(EDGES_HZ)


def example_voice(path: Path) -> Voice:
    """That of the stronger onsets in an audio file."""
    if duration_s(path) > _LONGEST_EXAMPLE_S:
        raise InputError(f"{path}: an example may be up to {_LONGEST_EXAMPLE_S} s long; cut it")
    audio = np.pad(read_audio(path).T, ((0, 0), (FRAME, FRAME)))
    if audio.shape[1] < RATE_HZ / 8 or not audio.std(axis=1).any():
        raise InputError(f"{path}: the example is silent, or shorter than 0.1 s")
    rises = Rises().of(
        powers_of(spectra_db(audio, np.arange(FRAME, audio.shape[1] - FRAME, FRAME)))
    )
    strong = rises[np.argsort(-rises.sum(axis=1))[: len(rises) // 3 + 1]]
    voice = Voice()
    strong = strong[:: len(strong) // _FRAMES + 1]
    voice.add(strong, np.zeros((len(strong), 3)), np.ones(len(strong)))
    return voice
