"""Echoes that arrive from behind a source blend with it, so that it seems farther than it is.

The bearings still agree with each other, so the likelihood cannot see this. The pull is largest for
diffuse sound, such as that of a talker who faces a near wall. Listening from nearer by, or from
more sides, makes it smaller.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.walls.walls import Walls

_RAYS = np.exp(1j * np.radians(np.arange(0, 360, 10)))
_ALONG_M = np.arange(0.05, 1.01, 0.05)
# By maximum likelihood on 178 simulated searches with heads, a pair and a ReSpeaker, on seeds from
# 100000. The pull is exponentially distributed.
_PER_M, _ONE_SIDED, _FROM_A_WALL_M = 0.25, 2.5, 0.65
_FULL_WEIGHT, _NEAR_M2 = 20.0, 0.3
_MOST_M = 0.35
_ASKEW = 0.7  # The wall may be to one side.
_NO_WALLS_M = 0.6
HALF_AXES = 3.0
"""The long half-axis of the ellipse that holds 95% of `pulls_m`, over their mean."""


def mean_pull_m(place_m: Array, keyframes: Sequence[Keyframe], walls: Walls | None) -> Array:
    """How far (2,) a source that seems to be at `place_m` (3,) has been pulled, on average.

    Steady sound and another program's bearings have no diffuseness to tell that by.
    """
    heard = [
        (*each.position_m, each.diffuseness, min(each.weight, _FULL_WEIGHT) * each.novelty)
        for each in keyframes
        if not (each.steady or Tells.SECOND_HAND in each.aperture.tells)
    ]
    if not heard:
        return np.zeros(2)
    x, y, diffuseness, weights = np.transpose(heard)
    place = complex(*place_m[:2])
    offsets = place - (x + 1j * y)
    squares_m2 = np.abs(offsets) ** 2 + place_m[2] ** 2
    weights /= (squares_m2 + _NEAR_M2) ** 1.5  # The nearest ones decide where it seems to be.
    weights /= weights.sum()
    away = weights @ np.exp(1j * np.angle(offsets))
    size_m = _PER_M * (max(weights @ diffuseness, 0) * (weights @ np.sqrt(squares_m2))) ** 2
    size_m *= abs(away) ** _ONE_SIDED * np.exp(-_gap_m(place, walls) / _FROM_A_WALL_M)
    return min(size_m, _MOST_M) * np.array([away.real, away.imag]) / (abs(away) + 1e-9)


def pulls_m(mean_m: Array, count: int) -> Array:
    """Draws (count, 2) with this mean, which spread evenly over any run of particles."""
    return _deviates(count) @ [mean_m, [-mean_m[1], mean_m[0]]]


@cache
def _deviates(count: int) -> Array:
    """Along the mean and across it, from a sequence of low discrepancy."""
    along, across = np.outer([(5**0.5 - 1) / 2, 2**0.5], np.arange(count) + 0.5) % 1
    return -np.log1p(-along)[:, None] * np.c_[np.ones(count), _ASKEW * (2 * across - 1)]


def _gap_m(place: complex, walls: Walls | None) -> float:
    if not walls:
        return _NO_WALLS_M
    solid = walls.solid.take(walls.cells(place + np.outer(_RAYS, _ALONG_M))).any(axis=0)
    return float(_ALONG_M[solid].min(initial=_ALONG_M[-1]))
