"""Frames as a mixture: each comes from one source, or is clutter.

Speech is sparse, so one talker owns most of the onsets in 25 ms. A *fit* is a frame's likelihood
under one source, over that of clutter, some of which every fit allows for. The weights are each
chunk's own, as sources pause. `chunks` are the indices of their first frames.
"""

import numpy as np

from audition_core.typing import Array

_OVERLAP, _WALKING = 1.0, 1.0  # What each costs in a chunk, in nats.
_ASTRAY, _LEAST_SHARE = 0.1, 0.25
_SUCCESSIVE_S = 0.06
_PRIOR_FRAMES = 1.0
_ALONE = (0.3, 0.9)  # Shares that a source may have while it sounds.
_TOGETHER = ((0.45, 0.45), (0.2, 0.7), (0.7, 0.2), (0.2, 0.2))


def fit_mixture(fits: Array, affinities: Array, chunks: Array) -> tuple[Array, Array]:
    """The likelihood (frames,) of `fits` (frames, k), and their weights (frames, k), by EM.

    A source's weight in a frame is its weight in the chunk, times its affinity to the frame.
    """
    if not fits.shape[1]:
        return np.ones(len(fits), np.float32), fits
    sizes = np.diff(chunks, append=len(fits))
    weights = affinities / affinities.sum(axis=1, keepdims=True)
    for _ in range(4 * (fits.shape[1] > 1)):
        parts = weights * fits
        counts = np.add.reduceat(parts / parts.sum(axis=1, keepdims=True), chunks) + _PRIOR_FRAMES
        weights = np.repeat(counts, sizes, axis=0) * affinities
        weights /= weights.sum(axis=1, keepdims=True)
    return np.sum(weights * fits, axis=1), weights


def shares_of(fits: Array, weights: Array) -> Array:
    """Whose each frame is (frames, k). Some of a source's sound comes from elsewhere, as echoes.

    A small share counts for none: in a source's pauses, those would add up to another's bearing.
    """
    parts = weights * (fits + _ASTRAY)
    shares = parts / parts.sum(axis=1, keepdims=True)
    return shares * (shares > _LEAST_SHARE)


def gains(fits: Array, rest: Array, affinity: Array, chunks: Array) -> Array:
    """The log Bayes factor (chunks, n) for each of `fits` (frames, n) beside the `rest` (frames,).

    In each chunk the source is silent, or has a small share, or a large one.
    """
    ratios = fits / rest[:, None] - 1
    shares = [share * affinity / (share * affinity + (1 - share)) for share in _ALONE]
    sounding = [np.add.reduceat(np.log1p(share[:, None] * ratios), chunks) for share in shares]
    return np.logaddexp(np.logaddexp(*sounding) - np.log(2), 0) - np.log(2)


def best_run(gains: Array) -> Array:
    """The most (n,) that consecutive chunks of `gains` (chunks, n) add up to."""
    sums = np.cumsum(gains, axis=0)
    return np.max(sums - np.minimum(np.minimum.accumulate(sums), 0), axis=0)


def runs(log_ratios: Array, times_s: Array, chunks: Array) -> float:
    """The correlation between successive frames' `log_ratios` (frames,) of two fits.

    Two talkers own runs of frames, a syllable each. An echo wins or loses each frame by chance.
    """
    sizes = np.diff(chunks, append=len(times_s))
    centred = log_ratios - np.repeat(np.add.reduceat(log_ratios, chunks) / sizes, sizes)
    first = np.flatnonzero(np.diff(times_s) < _SUCCESSIVE_S)
    before, after = centred[first], centred[first + 1]
    return float(before @ after / (np.linalg.norm(before) * np.linalg.norm(after) + 1e-9))


def independence(
    old: Array,
    walking: Array,
    new: Array,
    rest: Array,
    chunks: Array,
    switch_costs: Array,
    worth: float,
) -> tuple[float, int]:
    """How much better two sources explain the frames than one that is heard by different paths.

    The fits (frames,) are of a track's `old` place, of its `walking` on, and of a `new` place. One
    source takes one of those in each chunk, and pays `switch_costs` (chunks,) to change. Also gives
    the frame from which it would be heard from `new`, or else the number of frames. Two that
    sound in one chunk count for `worth` of their gain.
    """
    ratios = np.column_stack([new, old, walking]) / rest[:, None] - 1
    shares = (0, 0.2, 0.45, 0.9)
    alone = np.max([np.add.reduceat(np.log1p(share * ratios), chunks) for share in shares], axis=0)
    alone[:, 2] -= _WALKING
    first, second = ratios[:, 1], ratios[:, 0]
    both = [np.add.reduceat(np.log1p(a * first + b * second), chunks) for a, b in _TOGETHER]
    either = alone[:, :2].max(axis=1)
    two = either + worth * np.maximum(np.max(both, axis=0) - _OVERLAP - either, 0)
    one, since = np.array([-switch_costs[0], 0, 0]), 0
    for start, heard, cost in zip(chunks, alone, switch_costs, strict=True):
        since = start if one[0] < one.max() - cost else since
        one = np.maximum(one, one.max() - cost) + heard
    return float(two.sum() - one.max()), int(since if one.argmax() == 0 else len(new))
