"""Stretches: runs of keyframes, half a metre long, over which sound arrives by one path.

An echo that wins at one pose wins at the next one too. So it is the stretch, not the keyframe, that
chooses between the straight path, an echo, a bend round an edge, and a path that nobody predicted.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from localizer.filter.likelihood.bearings import entries
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.likelihood.path_mixture import (
    chance_straight,
    onset_table,
    rough_likelihood,
    steady_table,
)
from localizer.filter.particles import XY
from localizer.walls.paths import CELL_M, DIRECTIONS, RANGES_M, SIDE, Paths
from localizer.walls.walls import Walls

_LENGTH_M = 0.5
_ELEVATION_SIGMA, _ELEVATION_VARIANCE = 0.05, 0.3  # Of a keyframe, and of a single bin.
_MOST_KEYFRAMES = 10
_LENIENT_DEG = 2.0  # Takes in the errors that only a particle has numbers for.
_HEIGHTS_M = np.array([0.0, 0.6, 1.2, 2.0], np.float32)[:, None]
_APPARENT = np.outer(RANGES_M, DIRECTIONS).ravel().astype(np.complex64)
_SHARED_ERROR_STEPS = 0.8
_KNOWN_PATHS: WeakKeyDictionary[Walls, deque[tuple[complex, Paths]]] = WeakKeyDictionary()
_MOST_KNOWN_PATHS = 24


class Stretch:
    """With walls, `apparent` (ranges, directions) is the likelihood of each apparent position, with
    a mean of 1, and `by_place` is the table of `path_mixture`.
    """

    def __init__(self, first: Keyframe) -> None:
        self.keyframes, self.aperture = [first], first.aperture
        self.middle, self.closed = 0, False
        self.novelty = 1.0
        """Less where the robot has been before: the same paths then win for the same reasons."""
        self.log_scale = 0.0
        """Puts the product of the keyframes' own likelihoods on the scale of `apparent`."""
        self.apparent: Array = np.ones((len(RANGES_M), len(DIRECTIONS)), np.float32)
        self.by_place: Array = np.zeros(0, np.uint16)
        self.diffuseness = self.elevation = (0.0, 0.0)
        """The keyframes' means, each with its precision as a cue, which is 0 if there is none."""
        self._rough: Array | None = None
        self._paths: Paths | None = None
        self._centre = 0j
        self._heard: list[tuple[Array, float]] = []

    @property
    def clarity(self) -> float:
        """In nats for each keyframe, how far its bearing stands out from none."""
        tables = np.array([each.likelihood() for each in self.keyframes])
        novelties = [each.novelty for each in self.keyframes]
        return float(np.mean(novelties * np.mean(tables * np.log(tables), axis=(1, 2))))

    def takes(self, keyframe: Keyframe) -> bool:
        """Whether the next keyframe belongs to this stretch."""
        first = self.keyframes[0]
        near = math.dist(keyframe.position_m, first.position_m) < _LENGTH_M
        room = not self.closed and len(self.keyframes) < _MOST_KEYFRAMES
        return near and room and keyframe.aperture == first.aperture

    def look(self, walls: Walls, earlier: Sequence["Stretch"]) -> None:
        """Predict the paths to the middle keyframe. A `refresh` must follow."""
        self.middle = len(self.keyframes) // 2
        self._centre = complex(*self.keyframes[self.middle].position_m)
        self._paths, self._heard = _paths_near(walls, self._centre), []
        apart = np.abs([stretch._centre - self._centre for stretch in earlier]) / _LENGTH_M
        self.novelty = float(1 + np.exp(-(apart**2)).sum()) ** -0.5

    def refresh(self) -> None:
        """Take in what has been heard since."""
        onsets = [each for each in self.keyframes if not each.steady]
        mean, precision = _pooled(
            (each.diffuseness, each.novelty * each.diffuseness_precision) for each in onsets
        )
        self.diffuseness = mean, precision * (Tells.SECOND_HAND not in self.aperture.tells)
        self.elevation = _pooled(
            (elevation, each.novelty / (_ELEVATION_SIGMA**2 + _ELEVATION_VARIANCE / each.weight))
            for each in onsets
            if (elevation := each.elevation) is not None
        )
        if not (paths := self._paths):
            return
        del self._heard[-1:]  # That keyframe may have gone on listening.
        self._heard += map(self._log_likelihood, self.keyframes[len(self._heard) :])
        summed = np.sum([table for table, _ in self._heard], axis=0)
        apparent = np.exp(summed - summed.max()).mean(axis=0).reshape(self.apparent.shape)
        apparent = ndimage.gaussian_filter1d(apparent, _SHARED_ERROR_STEPS, mode="wrap")
        self.log_scale = -float(summed.max() + np.log(apparent.mean())) - sum(
            gain for _, gain in self._heard
        )
        self.apparent, self._rough = apparent / apparent.mean(), None
        self.by_place = onset_table(paths, self.apparent, mean) if onsets else steady_table(paths)

    def close(self) -> None:
        """`refresh` for the last time, and let go of what only that needs."""
        if self._paths or not self.closed:
            self.refresh()
        self.closed = True
        self._paths, self._heard = None, []

    def chance_straight(self, particles: Array) -> Array:
        """That each of the `particles` had a straight way to it, whatever it has heard."""
        x_m, y_m = particles[XY]
        return chance_straight(self.by_place, x_m + 1j * y_m - self._centre, particles)

    def rough_log_likelihood(self, centre: complex) -> Array:
        """Over the places (SIDE, SIDE) round `centre`, with every kind of path allowed for."""
        if self._rough is None:
            self._rough = self.novelty * np.log(rough_likelihood(self)).reshape(SIDE, SIDE)
        shift = (centre - self._centre) / CELL_M
        rows, columns = (np.arange(SIDE) + round(by) for by in (shift.imag, shift.real))
        return self._rough.take(rows, 0, mode="clip").take(columns, 1, mode="clip")

    def _log_likelihood(self, keyframe: Keyframe) -> tuple[Array, float]:
        """Of the apparent positions at each height, and what the keyframe's own table would add."""
        sharp, lenient = keyframe.likelihood(), np.log(keyframe.lenient_likelihood(_LENIENT_DEG))
        offsets = np.complex64(self._centre - complex(*keyframe.position_m)) + _APPARENT
        local = offsets * np.complex64(np.exp(-1j * keyframe.pose[2]))
        gain = np.mean(sharp * (np.log(sharp) - lenient))
        table = lenient.take(entries(self.aperture, local.real[None], local.imag[None], _HEIGHTS_M))
        return np.float32(keyframe.novelty) * table, keyframe.novelty * float(gain)


def _paths_near(walls: Walls, listener: complex) -> Paths:
    """Each source has stretches of its own, but from much the same places."""
    known = _KNOWN_PATHS.setdefault(walls, deque(maxlen=_MOST_KNOWN_PATHS))
    place, paths = min(known, key=lambda each: abs(each[0] - listener), default=(np.inf, None))
    if not (paths and abs(place - listener) < CELL_M / 2):
        known.append((listener, paths := Paths(walls, listener)))
    return paths


def _pooled(measurements: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """The mean of values by their precisions, and the sum of those."""
    summed = total = 0.0
    for value, precision in measurements:
        summed, total = summed + value * precision, total + precision
    return summed / (total + 1e-9), total
