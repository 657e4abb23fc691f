"""Notices that a source has gone from its place: a test for a change point in how well it is heard.

A frame's *score* is its evidence for the place over its weight. That falls if the sound comes from
elsewhere, and also, by its diffuseness, if it comes from farther off in the same direction.
"""

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.frames import Frames

# The constants were chosen on simulated searches with seeds from 100000.
_SIGMAS, _LONGEST_S = (2.6, 1.8), (10.0, 20.0)  # To fade, and to stay so.
_SHORTEST_S, _USUAL_S = 1.0, 8.0
_FEWEST_FRAMES = 10  # A door that slams has fewer.
_LEAST_USUAL, _PRIOR_WORTH = 0.65, 20.0
# How a score varies: at one pose, further once the robot has driven that far, and for each frame.
_SIGMA, _SIGMA_DRIVEN, _DRIVEN_M, _VARIANCE = 0.04, 0.08, 0.5, 0.3
_OF_ITS_OWN, _OWN_S, _TYPICAL_OWN = 0.7, 20.0, 0.01  # And as its sounds have differed of late.


def faded_at_s(frames: Frames, directions: Array, shares: Array, last_s: float) -> float:
    """Since when the score has been far lower, or infinity; `last_s` was the last answer.

    It is of a source's `shares` (frames,), for a place that is heard from `directions` (frames, n).
    """
    times_s, rows, had = frames.times_s, np.arange(len(frames)), bool(last_s < np.inf)
    scores = frames.evidence[rows[:, None], directions].mean(axis=1) / frames.weights
    worths = shares * np.sqrt(frames.weights)
    terms = np.c_[shares, worths, worths[:, None] * np.c_[scores, frames.poses[:, :2]]]
    ages_s = times_s[-1] - times_s
    splits = rows[(ages_s > _SHORTEST_S) & (ages_s < _LONGEST_S[had])]
    splits_s = times_s[splits]
    recent = _sums(terms, times_s, splits_s, splits_s + np.inf)
    usual = _sums(terms, times_s, splits_s - _USUAL_S, splits_s)
    (before, *then_m), (after, *now_m) = usual[2:] / usual[1], recent[2:] / recent[1]

    driven = np.minimum(np.hypot(*np.subtract(now_m, then_m)) / _DRIVEN_M, 1)
    variance = (_SIGMA + _SIGMA_DRIVEN * driven) ** 2
    variance += _OF_ITS_OWN * _own_variance(frames, worths, scores, splits_s)
    variance += _VARIANCE / recent[1] + _VARIANCE / np.maximum(usual[1], _PRIOR_WORTH)
    fall = np.maximum(before * (usual[0] > 1), _LEAST_USUAL) - after
    sigmas = fall / np.sqrt(variance) * (recent[0] >= _FEWEST_FRAMES)
    if sigmas.max(initial=0) < _SIGMAS[had]:
        return np.inf
    return min(last_s, float(times_s[max(splits[sigmas.argmax()] - 1, 0)]))


def _own_variance(frames: Frames, worths: Array, scores: Array, before_s: Array) -> Array:
    """Of the score from one chunk to the next, before each of these times."""
    worth, summed = np.add.reduceat([worths, worths * scores], frames.chunks, axis=1)
    heard, ends_s = worth > 1, np.maximum.reduceat(frames.times_s, frames.chunks)
    worth, means = worth[heard], summed[heard] / worth[heard]
    pairs = np.minimum(worth[1:], worth[:-1])
    terms = np.c_[pairs, pairs * np.diff(means) ** 2 / 2]
    total, squares = _sums(terms, ends_s[heard][1:], before_s - _OWN_S, before_s)
    return (squares + _TYPICAL_OWN * _PRIOR_WORTH) / (total + _PRIOR_WORTH)


def _sums(terms: Array, times_s: Array, from_s: Array, until_s: Array) -> Array:
    """(k, windows), of `terms` (times, k). None is quite 0."""
    sums = np.vstack([np.zeros(terms.shape[1]), np.cumsum(terms, axis=0)])
    return (sums[times_s.searchsorted(until_s)] - sums[times_s.searchsorted(from_s)]).T + 1e-9
