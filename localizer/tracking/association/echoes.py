"""Tells a second source from a known one that is also heard by another path.

Three things set them apart. Two places must explain the frames better than one that changes. Two
talkers own runs of frames, a syllable each, where an echo wins or loses each frame by chance. And a
frame that an echo has won still holds the direct sound. Known walls add a fourth: they tell whether
one's sound could have come from the other's place.
"""

from typing import NamedTuple

import numpy as np

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from localizer.filter.source_filter import SourceFilter
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.gains import summed_logs

_OVERLAP = 1.0  # What it costs in a chunk, in nats.
_HINDSIGHT = 0.7  # What that is worth in a chunk: places have it, and a walker's forecasts do not.
_TOGETHER = ((0.45, 0.45), (0.2, 0.7), (0.7, 0.2), (0.2, 0.2))  # Shares of two that overlap.
_SUCCESSIVE_S = 0.06
_RUNS = 0.28  # As two talkers give it. An echo gives up to 0.15.
_RUNS_UNKNOWN = 0.2
_OWN_FIT, _OWN_RATIO = 2.0, 2.3
# A logistic regression on the second tracks in simulated homes and crowds, on seeds from 100000.
_PER_NAT, _PER_RUNS, _PER_LEAKAGE, _BIAS = 0.16, 39.0, -5.6, -8.8
_MOST_NATS = 45.0  # A strong echo gains as steadily as a source does.
# By echoes and bends, a source's place explains its echo's track at least this well, as a share
# of the log-likelihood at that track's own place. Another source's place gives about none.
_EXPLAINED, _CLEARLY, _OWN_PLACE = 0.5, 1.5, 3.0


class Heard(NamedTuple):
    """How well a place `fits` each frame (frames,), and its `directions` in them."""

    fits: Array
    directions: Array


class Verdict(NamedTuple):
    """Two sources explain the frames better than one by `gain`, and are two by `log_odds`.

    One source would be heard from the new place from frame `since` on, or never if that is past
    the last.
    """

    gain: float
    log_odds: float
    since: int


class Overlap(NamedTuple):
    """By the walls, two tracks are clearly `one` source, or clearly `two`, or neither as yet.

    As one, the `younger` may have the better place.
    """

    one: bool
    two: bool
    younger: bool


def overlap(young: SourceFilter, old: SourceFilter) -> Overlap:
    """Of two filters that know the walls."""
    own, swapped = np.c_[
        young.log_likelihoods_from(young, old), old.log_likelihoods_from(old, young)
    ]
    explained, lost = float(np.max(swapped - _EXPLAINED * own)), own - swapped
    return Overlap(explained > _CLEARLY, explained < 0 and lost[0] > _OWN_PLACE, lost[0] > lost[1])


def compare(
    frames: Frames, old: Heard, walking: Array, new: Heard, rest: Array, switch_costs: Array
) -> Verdict:
    """Of a source's `old` place, the fits of its `walking` on, and a `new` place.

    The `rest` (frames,) is what all others explain. A change of path has `switch_costs` (chunks,).
    """
    apart = frames.apart(new.directions[:, None], [old.directions])[:, 0]
    fits = np.column_stack([old.fits + apart * (new.fits - old.fits), old.fits, walking])
    runs = _runs(np.log(new.fits / old.fits), frames)
    if Tells.SECOND_HAND in frames.aperture.tells:  # Bearings of one moment take turns at frames.
        runs = max(runs, _RUNS_UNKNOWN)
    worth = float(np.clip(runs / _RUNS, 0.25, 1.2))
    gain, since = _gain(fits / rest[:, None] - 1, frames.chunks, switch_costs, worth)
    leakage = _leakage(frames, old, new) + _leakage(frames, new, old)
    log_odds = _PER_NAT * min(gain, _MOST_NATS) + _PER_RUNS * runs + _PER_LEAKAGE * leakage + _BIAS
    return Verdict(gain, log_odds, since)


def _runs(log_ratios: Array, frames: Frames) -> float:
    """The correlation between successive frames' `log_ratios` (frames,), within their chunks."""
    chunks, sizes = frames.chunks, np.diff(frames.chunks, append=len(frames))
    centred = log_ratios - np.repeat(np.add.reduceat(log_ratios, chunks) / sizes, sizes)
    first = np.flatnonzero(np.diff(frames.times_s) < _SUCCESSIVE_S)
    before, after = centred[first], centred[first + 1]
    return float(before @ after / (np.linalg.norm(before) * np.linalg.norm(after) + 1e-9))


def _leakage(frames: Frames, owner: Heard, other: Heard) -> float:
    """The mean score of a bin for the `other`, in the frames that are clearly the `owner`'s."""
    own = np.flatnonzero(owner.fits > np.maximum(_OWN_FIT, _OWN_RATIO * other.fits))
    return float(
        frames.evidence[own, other.directions[own]].sum() / (frames.weights[own].sum() + 1e-9)
    )


def _gain(ratios: Array, chunks: Array, switch_costs: Array, worth: float) -> tuple[float, int]:
    """One source takes one column of `ratios` (frames, 3) in each chunk, by Viterbi's algorithm.

    Two that sound in one chunk count for `worth` of their gain.
    """
    shares = (0, 0.2, 0.45, 0.9)
    alone = np.max([summed_logs(1 + share * ratios, chunks) for share in shares], axis=0)
    alone[:, 2] += _HINDSIGHT
    new, old, _ = ratios.T
    both = [summed_logs(1 + a * old + b * new, chunks) for a, b in _TOGETHER]
    either = alone[:, :2].max(axis=1)
    two = either + worth * np.maximum(np.max(both, axis=0) - _OVERLAP - either, 0)
    one, since = np.array([-switch_costs[0], 0, -switch_costs[0]]), 0
    for start, heard, cost in zip(chunks, alone, switch_costs, strict=True):
        since = start if one[0] < one.max() - cost else since
        one = np.maximum(one, one.max() - cost) + heard
    return float(two.sum() - one.max()), int(since if one.argmax() == 0 else len(ratios))
