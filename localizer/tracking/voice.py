"""How loud a source is and what it sounds like: its level and its spectral fingerprint."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS, EDGES_HZ

CLEARLY_OWN = 0.85  # A share of a frame.
_FRAMES, _SPECTRA = 300, 500
_LOWEST_TONE = int(np.searchsorted(EDGES_HZ, 480))  # Some smoke alarms sound at 520 Hz.
_OVER_VOICES, _FEWEST_LOW_TONES = int(np.searchsorted(EDGES_HZ, 750)), 15
_TONAL, _PROMINENT = 0.6, 10.0  # Of a frame's power, and of the neighbouring bands'.
_STEADY_DB = 2.0  # From frame to frame. A vowel or a whistled s changes more.
_FADED = 0.1  # Of the time, a standing wave may hide a tone.
_FALL = 0.7  # Of a band's power in one frame, as reverberation dies away.
_OVER_RECENT = 2.5
_LOUD = 0.75  # A quantile: the loudest frames may be mostly another source's.
_DETAIL_BANDS, _DETAIL_FLOOR = 2, 1e-3
_REVERBERANT_M = 1.4  # Beyond this, the first echoes bring more than the direct sound.


def powers_of(levels_db: Array) -> Array:
    """From a frame's `spectrum_db`."""
    return 10 ** (levels_db.clip(-200, 200).astype(float) / 10)


def shapes_of(powers: Array, envelope_bands: int, floor: float) -> Array:
    """Unit vectors (n, BANDS): the log spectra over a `floor` of the peak, less their envelopes."""
    logs = np.log(powers + floor * powers.max(axis=1, keepdims=True) + 1e-30)
    shapes = logs @ _less_envelope(envelope_bands)
    return shapes / (np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-3)


def tones_of(powers: Array) -> Array:
    """The band (n,) that holds most of each frame's power, if that is a tone; otherwise 0."""
    pairs = (powers[:, 1:] + powers[:, :-1])[:, _LOWEST_TONE - 1 :]
    tonal = pairs.max(axis=1) > _TONAL * powers.sum(axis=1)
    return tonal * powers.argmax(axis=1)


def standing_out(counts: Array) -> Array:
    """How far `counts` (BANDS,) of `tones_of` rise above a voice's, which spread over bands."""
    tones = np.zeros(BANDS + 6, counts.dtype)
    tones[4:-3] = counts[1:]
    pairs = np.maximum(tones[:-1], tones[1:])
    return tones[3:-3] - 2 * np.maximum(pairs[:-5], pairs[5:])


def without_voices(tones: Array, wanted: Array) -> Array:
    """Many frames' `tones_of`. A low one is a voice's, unless it is very common, or `wanted`."""
    common = standing_out(np.bincount(tones, minlength=BANDS)) >= _FEWEST_LOW_TONES
    return tones * ((tones >= _OVER_VOICES) | (common | wanted)[tones])


def held_tone(powers: Array, wanted: Array) -> Array | None:
    """The part (BANDS,) of `powers` (n, BANDS) that is a lasting tone in a `wanted` band."""
    held = np.median(powers, axis=0)
    band = _prominent_band(held, wanted)
    if not band or np.median(np.abs(np.diff(10 * np.log10(powers[:, band])))) > _STEADY_DB:
        return None
    return held * np.where(np.abs(np.arange(BANDS) - band) > 1, 1e-4, 1)


def unbroken_tone(powers: Array) -> Array:
    """The band (BANDS,), if any, in which a tone sounds all through `powers` (n, BANDS)."""
    bands, held = np.arange(BANDS), np.sort(powers.T)[:, int(_FADED * len(powers))]
    band = _prominent_band(held, bands >= _LOWEST_TONE)
    return (bands == band) & (band > 0)


class Rises:
    """What each frame adds to the sound before it, which is what its onsets stand for."""

    def __init__(self) -> None:
        self._recent: Array = np.zeros(BANDS)

    def of(self, powers: Array) -> Array:
        """For the next frames' `powers` (n, BANDS)."""
        recent = np.empty_like(powers)
        for index, power in enumerate(powers):
            recent[index] = self._recent
            self._recent = _FALL * np.maximum(self._recent, power)
        return np.maximum(powers - _OVER_RECENT * recent, 1e-4 * powers)


class Voice:
    """The newest frames that were mostly one source's.

    `spectra` (n, BANDS) are the whole powers of frames that were more its own than not, and
    `weights` (n,) say how much.
    """

    def __init__(self) -> None:
        self._powers: Array = np.zeros((0, BANDS))
        self.spectra: Array = np.zeros((0, BANDS))
        self.weights: Array = np.zeros(0)
        self._listeners_m: Array = np.zeros((0, 2))

    @property
    def own_frames(self) -> int:
        """How many its level and its fingerprint rest on."""
        return len(self._powers)

    def add(self, powers: Array, poses: Array, shares: Array, spectra: Array) -> None:
        """Take its `shares` (n,) of frames that added `powers` (n, BANDS), at `poses` (n, 3)."""
        own, mostly = shares > CLEARLY_OWN, shares > 0.5
        if not mostly.any():
            return
        self.spectra = np.concatenate([self.spectra, spectra[mostly]])[-_SPECTRA:]
        self.weights = np.concatenate([self.weights, shares[mostly] ** 3])[-_SPECTRA:]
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

    def tonality(self) -> float:
        """The share of its frames that are a tone, whether or not that keeps its pitch."""
        return float(np.mean(tones_of(self._powers) > 0)) if len(self._powers) else 0.0

    def likeness(self, other: "Voice") -> tuple[float, float]:
        """The cosine of their fingerprints, and its frames' mean cosine with the other's detail."""
        theirs = other._detail()
        detail = self._detail() @ theirs / (np.linalg.norm(theirs) + 1e-9)
        return float(self.fingerprint() @ other.fingerprint()), float(detail)

    def _detail(self) -> Array:
        """The mean fine structure (BANDS,). The head and the room tilt a spectrum, but leave it."""
        shapes = shapes_of(self.spectra, _DETAIL_BANDS, _DETAIL_FLOOR)
        return self.weights @ shapes / (self.weights.sum() + 1e-9)


def _prominent_band(spectrum: Array, among: Array) -> int:
    """The strongest of those, if it holds a tone; otherwise 0."""
    band = int(np.argmax(spectrum * among))
    apart = np.abs(np.arange(BANDS) - band)
    beside = spectrum[(apart > 1) & (apart < 4)].mean()
    return band if band >= _LOWEST_TONE and spectrum[band] >= _PROMINENT * beside else 0


@lru_cache(maxsize=4)
def _less_envelope(bands: int) -> Array:
    return np.eye(BANDS) - ndimage.gaussian_filter1d(np.eye(BANDS), bands, mode="nearest")


@lru_cache(maxsize=4)
def _inside(band_hz: tuple[float, float]) -> Array:
    return np.diff(np.clip(EDGES_HZ, *band_hz)) / np.diff(EDGES_HZ)
