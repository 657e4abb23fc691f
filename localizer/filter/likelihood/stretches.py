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
from scipy.special import expit

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from localizer.filter.likelihood.bearings import entries
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.walls.paths import (
    APPARENT_OF_PLACE,
    CELL_M,
    DIRECTIONS,
    PLACES,
    RANGES_M,
    SIDE,
    Paths,
    direction_of,
    place_of,
    ring_of,
)
from localizer.walls.walls import Walls

_COLUMNS = 7
IN_SIGHT, OVER, FAINT_ECHO, ECHO, INDIRECT, UNEXPLAINED, ASIDE = range(_COLUMNS)
"""The columns of `Stretch.by_place`."""

_LENGTH_M = 0.5
_ELEVATION_SIGMA, _ELEVATION_VARIANCE = 0.05, 0.3  # Of a keyframe, and of a single bin.
_SAME_PLACE_M = (0.35, 1.3)  # For clear sound, and for diffuse sound.
_MOST_KEYFRAMES = 10
_LENIENT_DEG = 2.0  # Takes in the errors that only a particle has numbers for.
_HEIGHTS_M = np.array([0.0, 0.6, 1.2, 2.0], np.float32)[:, None]
_APPARENT = np.outer(RANGES_M, DIRECTIONS).ravel().astype(np.complex64)
_SHARED_ERROR_STEPS = 0.8
_DISTURBED_STEPS = 3.5  # Of the bearings of a talker who faces away, or of a very wrong head.
_REMEMBERED = 3
_SAME_AGAIN = 0.5  # The chance that an unpredicted path comes from where the last ones did.
_UNPREDICTED_IN_SIGHT = (0.005 + 0.005 * np.abs(PLACES)).astype(np.float32)
_UNPREDICTED_ASIDE = np.minimum(0.1 * np.abs(PLACES), 0.2).astype(np.float32)  # If it faces away.
_ASKEW = np.exp(-((np.abs(PLACES) / 1.4) ** 2)).astype(np.float32)  # Far off, that is a doorway.
_UNPREDICTED_HIDDEN = 0.15
_BENT, _THROUGH_THE_OPENING = 0.5, 0.3
_HIDDEN_ECHO = 5.0  # What bends round an edge is far weaker than its length says.
_STEADY_HIDDEN, _STEADY_OVER = 0.6, 0.8
_DIFFUSE_FROM, _DIFFUSE_SPREAD = 0.33, 0.06  # Sound that has been round an edge is more diffuse.
_STEEP_SINE, _DIFFUSE_PER_SINE = 0.55, 2.0
_KNOWN_PATHS: WeakKeyDictionary[Walls, deque[tuple[complex, Paths]]] = WeakKeyDictionary()
_MOST_KNOWN_PATHS = 24


class Stretch:
    """With walls, `apparent` (ranges, directions) is the likelihood of each apparent position, with
    a mean of 1, and `by_place` (places, 7) has the weights and likelihoods of the paths from there.
    It is most of a source's memory, so it is kept in half precision, to be `widened`.
    """

    def __init__(self, first: Keyframe) -> None:
        self.keyframes, self.aperture = [first], first.aperture
        self.middle, self.closed = 0, False
        self.novelty = 1.0
        """Less where the robot has been before: the same paths then win for the same reasons."""
        self.log_scale = 0.0
        """Puts the product of the keyframes' own likelihoods on the scale of `apparent`."""
        self.apparent: Array = np.ones((len(RANGES_M), len(DIRECTIONS)), np.float32)
        self.by_place: Array = np.zeros((0, _COLUMNS), np.uint16)
        self.diffuseness = self.elevation = (0.0, 0.0)
        """The keyframes' means, each with its precision as a cue, which is 0 if there is none."""
        self._rough: Array | None = None
        self._paths: Paths | None = None
        self._centre = 0j
        self._apart_m: Array = np.zeros(0)
        self._expected: Array = np.zeros(0)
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
        self._apart_m = np.abs([stretch._centre - self._centre for stretch in earlier])
        before = np.ones(len(_APPARENT))
        for stretch in earlier[-_REMEMBERED:]:
            offsets = np.complex64(self._centre - stretch._centre) + _APPARENT
            before *= 0.1 + stretch.apparent[ring_of(np.abs(offsets)), direction_of(offsets)]
        self._expected = _SAME_AGAIN * before / before.sum() + (1 - _SAME_AGAIN) / len(before)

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

        if onsets:
            self._weigh_paths(paths, mean)
        else:
            self._weigh_steady(paths)

    def _weigh_steady(self, paths: Paths) -> None:
        """No echo of a steady sound stands out. Out of sight, it comes from everywhere."""
        table = np.zeros((len(PLACES), _COLUMNS), np.float32)
        table[:, IN_SIGHT], table[:, OVER] = paths.in_sight, paths.over
        hidden = np.maximum(1 - paths.in_sight - _STEADY_OVER * paths.over, 0)
        table[:, UNEXPLAINED] = 0.02 + _STEADY_HIDDEN * hidden
        self.by_place, self.novelty = _halved(table), self._novelty(_SAME_PLACE_M[0])

    def _novelty(self, same_place_m: float) -> float:
        return float(1 + np.exp(-((self._apart_m / same_place_m) ** 2)).sum()) ** -0.5

    def _weigh_paths(self, paths: Paths, diffuseness: float) -> None:
        apparent = self.apparent
        # What comes steeply from above has not been far round, however diffuse it is.
        resolved, known = self.elevation
        sine = (
            math.sqrt(max(1 - resolved**2, 0)) if Tells.LEVEL in self.aperture.tells else resolved
        )
        limit = _DIFFUSE_FROM + _DIFFUSE_PER_SINE * max(sine - _STEEP_SINE, 0) * bool(known)
        share = float(expit((diffuseness - limit) / _DIFFUSE_SPREAD))
        self.novelty = self._novelty(float(np.interp(share, [0, 1], _SAME_PLACE_M)))
        diffuse = 0.25 + 0.75 * share
        echoes = apparent.take(paths.echo_apparent) * np.float32(diffuse)
        faint, echo = (_best(paths, each) for each in (paths.echo_gains * echoes, echoes))
        nearest = apparent.max(axis=0)
        bent = np.maximum(
            _BENT * ndimage.maximum_filter1d(nearest, 7, mode="wrap"),
            _THROUGH_THE_OPENING * ndimage.maximum_filter1d(nearest, 17, mode="wrap"),
        )
        anywhere = float(self._expected @ apparent.ravel())
        hidden = (1 - paths.in_sight) * paths.audible
        indirect = hidden * np.maximum(
            diffuse * bent[paths.first_leg], np.minimum(_HIDDEN_ECHO * faint, echo)
        )
        unpredicted = paths.in_sight * _UNPREDICTED_IN_SIGHT + hidden * _UNPREDICTED_HIDDEN
        unexplained = unpredicted * (diffuse * anywhere)
        roughly = ndimage.gaussian_filter1d(apparent, _DISTURBED_STEPS, mode="wrap")
        aside = diffuse * (_UNPREDICTED_ASIDE * anywhere + _ASKEW * roughly.take(APPARENT_OF_PLACE))
        aside *= paths.in_sight
        columns = [paths.in_sight, paths.over, faint, echo, indirect, unexplained, aside]
        self.by_place = _halved(np.stack(columns, axis=1, dtype=np.float32))

    def close(self) -> None:
        """`refresh` for the last time, and let go of what only that needs."""
        if self._paths or not self.closed:
            self.refresh()
        self.closed = True
        self._paths, self._heard, self._expected = None, [], np.zeros(0)

    def at(self, points_m: Array) -> Array:
        """The rows of `by_place` for points (2, n)."""
        places = place_of(points_m[0] - self._centre.real, points_m[1] - self._centre.imag)
        return widened(self.by_place[places])

    def rough_log_likelihood(self, centre: complex) -> Array:
        """Over the places (SIDE, SIDE) round `centre`, with every kind of path allowed for."""
        if self._rough is None:
            table = widened(self.by_place)
            seen = table[:, IN_SIGHT] + table[:, OVER] / 2
            others = np.maximum(table[:, FAINT_ECHO], table[:, INDIRECT]) / 2
            best = np.maximum(seen * self.apparent.take(APPARENT_OF_PLACE), others)
            self._rough = self.novelty * np.log(best + table[:, UNEXPLAINED]).reshape(SIDE, SIDE)
        shift = (centre - self._centre) / CELL_M
        rows, columns = (np.arange(SIDE) + round(by) for by in (shift.imag, shift.real))
        return self._rough.take(rows, 0, mode="clip").take(columns, 1, mode="clip")

    def _log_likelihood(self, keyframe: Keyframe) -> tuple[Array, float]:
        """Of the apparent positions at each height, and what the keyframe's own table would add."""
        sharp, lenient = keyframe.likelihood(), np.log(keyframe.likelihood(_LENIENT_DEG))
        offsets = np.complex64(self._centre - complex(*keyframe.position_m)) + _APPARENT
        local = offsets * np.complex64(np.exp(-1j * keyframe.pose[2]))
        gain = np.mean(sharp * (np.log(sharp) - lenient))
        table = lenient.take(entries(self.aperture, local.real[None], local.imag[None], _HEIGHTS_M))
        return np.float32(keyframe.novelty) * table, keyframe.novelty * float(gain)


def widened(halves: Array) -> Array:
    """Floats from their upper halves (bfloat16), which NumPy does far faster than from float16."""
    return (halves.astype(np.uint32) << np.uint32(16)).view(np.float32)


def _halved(floats: Array) -> Array:
    return (floats.view(np.uint32) >> np.uint32(16)).astype(np.uint16)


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


def _best(paths: Paths, values: Array) -> Array:
    """The largest of the echoes' `values` at each place or beside it, as walls are not exact."""
    best = np.zeros(len(PLACES), np.float32)
    np.maximum.at(best, paths.echo_places, values)
    grid = best.reshape(SIDE, SIDE)
    beside = np.maximum(
        np.maximum(grid[:-2, 1:-1], grid[2:, 1:-1]), np.maximum(grid[1:-1, :-2], grid[1:-1, 2:])
    )
    np.maximum(grid[1:-1, 1:-1], 0.7 * beside, out=grid[1:-1, 1:-1])
    return best
