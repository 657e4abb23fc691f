"""The user's example of a sound, and how much a source sounds like it."""

from pathlib import Path

import numpy as np

from audition_core.audio import RATE_HZ
from audition_core.audio.files import duration_s, read_audio
from audition_core.errors import InputError
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME
from binaural_frontend.cues.spectrum import spectra_db
from localizer.tracking.voice import Rises, Voice, powers_of, shapes_of

_LONGEST_S = 120
# Chosen on four voices, music and household sounds, in simulated rooms.
_SPEEDS = (40, 32, 36, 44, 50)  # In fortieths. The others stand for other voices.
_FRAMES, _BACKGROUND = 150, 10**-3.5
_ENVELOPES_BANDS, _FLOOR = (14, 3), 1e-4  # The first leaves the formants, the second the harmonics.
_CONCENTRATION = 7.0  # For each of those.
_OF_THE_COHORT = 0.8
_TONAL = 0.6  # Of the frames. Speech has up to a third, and a siren all.
_STRONG = 0.45  # Of a fingerprint, in one band.
# The cosine of two fingerprints. A few masked frames of a voice show only a part of its own.
_SAME_TONE, _SAME_KIND, _HALF_SURE_FRAMES = 0.5, 0.3, 5


class Example:
    """A kernel density over the spectra of its louder frames, each less its envelope.

    What any voice would score is taken off, as in speaker verification. The cohort for that is the
    example itself, played slower and faster.
    """

    def __init__(self, audio: Array) -> None:
        """From `audio` (samples, channels)."""
        from scipy import signal  # It takes 30 MB, which only a user with an example should pay.

        powers = _powers(audio, FRAME)
        strong = _strongest(Rises().of(powers), _sounding(powers), 1 / 3)
        voice = Voice()
        voice.add(strong, np.zeros((len(strong), 3)), np.ones(len(strong)), strong)
        self.fingerprint = voice.fingerprint()
        self.tones = self.fingerprint > _STRONG
        """The bands (BANDS,) that hold much of it."""
        self._sweeps = voice.tonality() > _TONAL and not self.tones.any()
        played = (signal.resample_poly(audio, _SPEEDS[0], speed) for speed in _SPEEDS)
        spectra = (_powers(each, FRAME // 2) for each in played)
        self._cohort = [_shapes(_strongest(each, _sounding(each), 1 / 2)) for each in spectra]

    @classmethod
    def read(cls, path: Path) -> "Example":
        """From an audio file."""
        if duration_s(path) > _LONGEST_S:
            raise InputError(f"{path}: an example may be up to {_LONGEST_S} s long; cut it")
        audio = read_audio(path)
        if len(audio) < RATE_HZ / 10 or not audio.std(axis=0).any():
            raise InputError(f"{path}: the example is silent, or shorter than 0.1 s")
        return cls(audio)

    def score(self, voice: Voice) -> float:
        """Higher is more alike. It is minus infinity for another kind of sound.

        It is a mean over the frames, so it is fair to a source that is seldom heard.
        """
        sure = voice.own_frames / (voice.own_frames + _HALF_SURE_FRAMES)
        least = _SAME_TONE if self.tones.any() else _SAME_KIND * sure
        if not len(voice.weights) or self.fingerprint @ voice.fingerprint() < least:
            return -np.inf
        if self._sweeps and voice.tonality() < _TONAL:
            return -np.inf
        return float(np.average(self.scores(voice.spectra), weights=voice.weights))

    def scores(self, spectra: Array) -> Array:
        """Of single frames' powers (n, BANDS)."""
        heard = _CONCENTRATION * _shapes(spectra)
        logs = np.log([np.exp(heard @ each.T).mean(axis=1) for each in self._cohort])
        return logs[0] - _OF_THE_COHORT * logs.mean(axis=0)


def _powers(audio: Array, hop: int) -> Array:
    padded = np.pad(audio.T, ((0, 0), (FRAME, FRAME)))
    return powers_of(spectra_db(padded, np.arange(FRAME, FRAME + len(audio), hop)))


def _sounding(powers: Array) -> Array:
    """Which frames are not the recording's background. A clip may be mostly that."""
    levels = powers.sum(axis=1)
    return levels > _BACKGROUND * levels.max()


def _strongest(powers: Array, among: Array, share: float) -> Array:
    """Up to a `share` of all the frames."""
    ranked = np.argsort(-powers.sum(axis=1))
    strong = powers[ranked[among[ranked]][: int(share * len(powers)) + 1]]
    return strong[:: len(strong) // _FRAMES + 1]


def _shapes(powers: Array) -> Array:
    shapes = [shapes_of(powers, bands, _FLOOR) for bands in _ENVELOPES_BANDS]
    return np.hstack(shapes, dtype=np.float32)
