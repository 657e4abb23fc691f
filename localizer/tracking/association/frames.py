"""The newest frames of one kind of sound, kept so that they can be shared out again."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from audition_core.geometry import lateral_angle, wrap
from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.steering import AZIMUTHS
from localizer.belief import normalized
from localizer.filter.likelihood.bearings import apparent_azimuth, confusion, even_error_angle
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.posterior import REVISABLE_S
from localizer.filter.source_filter import SourceFilter
from localizer.tracking.association.likeness import Likeness
from localizer.tracking.example import Example
from localizer.tracking.voice import tones_of, without_voices

_MOST = 640
_CHUNK_S = 2.0
_SHARPNESS, _STEADY_SHARPNESS = 1.2, 5.0
_SIGMA_DEG = 2.0
_OUTLIERS = 0.14
_CLOSE_DEG = 9.0
_OFF_STEPS = np.array([-4, -2, 2, 4], np.int32)
_LEAST_WEIGHT = 2.0
_AHEAD_S = 0.5  # The longest that a velocity is taken to hold.


class Step(NamedTuple):
    """The `CUE_ROW`s (n,) of 100 ms that hold evidence, and how they were heard.

    `poses` (n, 3) are the head's, and `driven` holds odometry's sums. `powers` (n, BANDS) is what
    each frame added to the sound before it. `novelty` is 0 for sound that only repeats itself.
    """

    cues: Array
    poses: Array
    driven: Array
    powers: Array
    steady: bool
    standing: bool
    novelty: float = 1.0

    @property
    def time_s(self) -> float:
        """Of the last frame."""
        return float(self.cues["time_s"][-1])

    @property
    def weights(self) -> Array:
        """Of the frames' evidence (n,)."""
        return self.cues["steady_weight" if self.steady else "onset_weight"]

    @property
    def evidence(self) -> Array:
        """By frame and azimuth."""
        return self.cues["steady_evidence" if self.steady else "onset_evidence"]

    def observation(self, shares: Array | float = 1.0) -> Keyframe | None:
        """One source's part of it, given its `shares` (n,), unless that is too faint."""
        if (self.weights * shares).sum() < _LEAST_WEIGHT * (not self.steady) + 1e-3:
            return None
        return Keyframe.of(self.cues, self.poses, self.driven, self.steady, shares)

    def tables(self) -> Array:
        """Each frame's likelihood (n, azimuths), with a mean of 1."""
        if self.steady:
            sharpness = _STEADY_SHARPNESS / self.cues["steady_weight"]
        else:
            sharpness = _SHARPNESS / self.cues["onset_weight"] ** 0.25
        heard = normalized(sharpness[:, None] * self.evidence) + 1e-12
        tables = heard @ confusion(Aperture.in_row(self.cues[-1]), _SIGMA_DEG)
        tables = (1 - _OUTLIERS) * tables + _OUTLIERS
        return np.asarray(tables**self.novelty, np.float32)


class Frames:
    """The arrays have a row for each frame, oldest first."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.aperture = Aperture()
        self.times_s: Array = np.zeros(0)
        self.poses: Array = np.zeros((0, 3))
        self.chunks: Array = np.zeros(0, int)
        """The first frames of runs of up to 2 s, in each of which the same sources are active."""
        self.weights: Array = np.zeros(0, np.float32)
        self.levels_db: Array = np.zeros(0, np.float32)
        self._tones: Array = np.zeros(0, int)
        self.tones = self._tones
        self.wanted: Array = np.zeros(BANDS, bool)
        """The bands in which the user asks for a tone."""
        self.standing: Array = np.zeros(0, bool)
        self.likeness = Likeness()
        self._rows: Array = np.zeros((2, 2 * _MOST, len(AZIMUTHS)), np.float32)
        self._end = 0
        self.tables, self.evidence = self._rows[:, :0]

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def steady(self) -> bool:
        """Whether they are of steady sound. There must be some."""
        return self.steps[0].steady

    def add(self, step: Step) -> int:
        """Take a step, and say how many old frames have made way."""
        dropped = 0
        while self.steps and (
            len(self) - dropped > _MOST or step.time_s - self.steps[0].time_s > REVISABLE_S
        ):
            dropped += len(self.steps.pop(0).cues)
        self.steps.append(step)
        self.aperture = Aperture.in_row(step.cues[-1])
        self.times_s = np.append(self.times_s[dropped:], step.cues["time_s"])
        self.poses = np.concatenate([self.poses[dropped:], step.poses])
        self.weights = np.append(self.weights[dropped:], step.weights)
        self.levels_db = np.append(self.levels_db[dropped:], step.cues["level_db"])
        self._tones = np.append(self._tones[dropped:], tones_of(step.powers))
        self.tones = without_voices(self._tones, self.wanted)
        self.standing = np.append(self.standing[dropped:], [step.standing] * len(step.cues))
        self._store(step)
        self.likeness.add(dropped, step.cues)
        numbers = np.floor(self.times_s / _CHUNK_S)
        self.chunks = np.append(0, 1 + np.flatnonzero(numbers[1:] > numbers[:-1]))
        return dropped

    def listen_for(self, example: Example | None) -> None:
        """Compare the frames with this, from now on."""
        self.likeness = Likeness(example)
        for step in self.steps:
            self.likeness.add(0, step.cues)

    def _store(self, step: Step) -> None:
        """The wide rows slide along a buffer, as copying them at each step is slow."""
        kept, rows = len(self) - len(step.cues), self._rows
        if self._end + len(step.cues) > rows.shape[1]:
            rows[:, :kept], self._end = rows[:, self._end - kept : self._end], kept
        first, self._end = self._end, self._end + len(step.cues)
        rows[:, first : self._end] = step.tables(), step.evidence
        self.tables, self.evidence = rows[:, first - kept : self._end]

    def correct(self, still: SourceFilter) -> None:
        """Take out of the poses what a filter has learnt of odometry's errors."""
        sizes = [len(step.cues) for step in self.steps]
        driven = np.repeat([step.driven for step in self.steps], sizes, axis=0)
        self.poses = still.corrected(np.concatenate([step.poses for step in self.steps]), driven)

    def at(self, directions: Array) -> Array:
        """The likelihoods of `directions` (m, n) in the last m frames."""
        rows = np.arange(len(self) - len(directions), len(self), dtype=np.int32)
        return self.tables.take(directions + len(AZIMUTHS) * rows[:, None])

    def beside(self, directions: Array) -> Array:
        """The likelihoods (frames, k) of bearings a few degrees off `directions` (frames,)."""
        return self.at((directions[:, None] + _OFF_STEPS) % len(AZIMUTHS))

    def apart(self, directions: Array, others: Sequence[Array]) -> Array:
        """How well (frames, n) `directions` can be told from all of `others` (k, frames)."""
        apart = np.ones(directions.shape, np.float32)
        for other in others:
            apart *= _apart(self.aperture).take(directions + len(AZIMUTHS) * other[:, None])
        return apart

    def directions(
        self, places_m: Array, first: int = 0, moving: tuple[float, Array] | None = None
    ) -> Array:
        """The indices (frames, n) of the azimuths from which `places_m` (n, 3) are heard.

        If they are `moving`, that is when they are there, and their velocities (n,) as complex.
        """
        poses = self.poses[first:]
        centre_m = poses[-1, :2]  # Keeps float32 exact on maps with a far origin.
        (x, y), (px, py) = ((each[:, :2] - centre_m).T for each in (places_m, poses))
        turns = np.exp(-1j * poses[:, 2])
        axes, terms = [turns, 1j * turns, -(px + 1j * py) * turns], [x, y, np.ones(len(x))]
        if moving:
            later = np.minimum(self.times_s[first:] - moving[0], _AHEAD_S) * turns
            axes, terms = [*axes, later, 1j * later], [*terms, moving[1].real, moving[1].imag]
        both = np.array(axes, np.complex64).T
        ahead, left = np.array([both.real, both.imag]) @ np.array(terms, np.float32)
        azimuths = apparent_azimuth(self.aperture, ahead, left, places_m[:, 2].astype(np.float32))
        steps = (azimuths * np.float32(1 / AZIMUTHS[1]) + 0.5).astype(np.int32)
        return steps * (steps < len(AZIMUTHS))

    def bearings(self, chances: Array, count: int, rng: np.random.Generator) -> Array:
        """Poses (count, 3) that point at frames, drawn by their `chances` (frames,)."""
        frames = rng.choice(len(self), count, p=chances / chances.sum())
        cumulative = np.cumsum(self.tables[frames] ** 2, axis=1)
        steps = np.sum(cumulative < rng.random((count, 1)) * cumulative[:, -1:], axis=1)
        return self.poses[frames] + np.outer(AZIMUTHS[steps], [0, 0, 1])

    def slices(self) -> Iterator[tuple[Step, slice]]:
        """The steps, each with its rows."""
        end = 0
        for step in self.steps:
            yield step, slice(end, end := end + len(step.cues))

    def observations(self, shares: Array) -> list[Keyframe]:
        """What a source with these `shares` (frames,) has heard."""
        heard = (
            step.observation(shares[rows]) for step, rows in self.slices() if shares[rows].any()
        )
        return [each for each in heard if each]


@lru_cache(maxsize=4)
def _apart(aperture: Aperture) -> Array:
    """A wrong head or the floor's echo can put a sound a little aside, or behind for in front."""
    if Tells.AZIMUTH in aperture.tells:
        angles = wrap(AZIMUTHS[:, None] - AZIMUTHS)
    else:
        warped = even_error_angle(lateral_angle(AZIMUTHS - aperture.turn))
        angles = warped[:, None] - warped
    return np.asarray(-np.expm1(-((angles / np.radians(_CLOSE_DEG)) ** 4)), np.float32)
