"""The parts of the mixture that explains the frames, and the one that is the robot's own noise."""

import numpy as np

from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS
from localizer.belief import normalized
from localizer.tracking.association.frames import Frames
from localizer.tracking.voice import standing_out

_USUAL_FRAMES = 3.0


class Component:
    """`fits` has a row for each of the frames. `activity` is how many of the last were its own.

    If it mostly makes one tone, `pitch` is the band of that, and otherwise 0. It is `asked_for` if
    it is clearly more like the user's example than the rest of the sound is.
    """

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self.fits: Array = np.ones(len(frames), np.float32)
        self.activity, self.pitch, self.asked_for = 1.0, 0, False
        self._affinities: Array = np.ones(BANDS, np.float32)

    @property
    def affinity(self) -> Array:
        """How much likelier (frames,) it is than the others to make each frame's tone, or none."""
        return self._affinities[self._frames.tones]

    def learn_tones(self, shares: Array) -> None:
        """From its `shares` (frames,). So a smoke alarm keeps its beeps apart from a voice."""
        everyones = np.bincount(self._frames.tones, minlength=BANDS)
        own = np.bincount(self._frames.tones, shares, BANDS) / (shares.mean() + 1e-6)
        band = 1 + int(own[1:].argmax())
        self.pitch = band if own[band] > own[0] and standing_out(everyones)[band] > 0 else 0
        ratios = (own + _USUAL_FRAMES) / (everyones + _USUAL_FRAMES)
        self._affinities = np.clip(ratios, 0.05, 20).astype(np.float32)
        self.asked_for = self._frames.likeness.stands_out(shares)


class EgoNoise(Component):
    """The fan, motors and rattles, which turn with the head: a mixture of its azimuths."""

    def __init__(self, frames: Frames, rest: Array) -> None:
        super().__init__(frames)
        self.learn(rest)

    def learn(self, rest: Array) -> None:
        """Explain most of what the `rest` (frames,) does not, by EM."""
        tables = self._frames.tables
        pattern = normalized(np.zeros(tables.shape[1], np.float32))
        for _ in range(12):
            pattern *= (1 / (tables @ pattern + 0.3 * rest)) @ tables
            pattern /= pattern.sum()
        self._pattern, self.fits = pattern, tables @ pattern

    def foresee(self, dropped: int, count: int) -> None:
        """Score the last `count` frames, for which the first `dropped` have made way."""
        self.fits = np.append(self.fits[dropped:], self._frames.tables[-count:] @ self._pattern)
