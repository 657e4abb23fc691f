"""Frames as a mixture: each comes from one source, or is clutter.

Speech is sparse, so one talker owns most of the onsets in 25 ms. A *fit* is a frame's likelihood
under one source, over that of clutter, some of which every fit allows for. The weights are each
chunk's own, as sources pause. `chunks` are the indices of their first frames.
"""

import numpy as np

from audition_core.typing import Array

_ASTRAY, _LEAST_SHARE = 0.1, 0.25
_PRIOR_FRAMES = 1.0
_ALONE = (0.3, 0.9)  # Shares that a source may have while it sounds.


def fit_mixture(fits: Array, affinities: Array, chunks: Array) -> tuple[Array, Array]:
    """The likelihood (frames,) of `fits` (frames, k), and their weights (frames, k), by EM.

    A source's weight in a frame is its weight in the chunk, times its affinity to the frame.
    """
    if not fits.shape[1]:
        return np.ones(len(fits), np.float32), fits
    sizes, weights = _sizes(chunks, len(fits)), affinities.T
    for _ in range(4 * (fits.shape[1] > 1)):
        parts = weights * fits.T
        counts = np.add.reduceat(parts / parts.sum(axis=0), chunks, axis=1) + _PRIOR_FRAMES
        weights = counts.repeat(sizes, axis=1) * affinities.T
    weights = (weights / weights.sum(axis=0)).T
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
    members, sounding = members_of(chunks, len(fits)), []
    for share in _ALONE:
        odds = affinity * (share / (1 - share))
        # (rest + odds fits) / (rest (1 + odds)), with as few passes over the fits as can be.
        mixed = fits + (rest / odds).astype(np.float32)[:, None]
        scale = np.log(odds / (rest * (1 + odds)))
        sounding.append(members @ np.log(mixed, out=mixed) + (members @ scale)[:, None])
    peak = np.maximum(np.maximum(*sounding), 0)
    small, large, silent = (np.exp(each - peak) for each in (*sounding, 0))
    return peak + np.log((small + large) / 4 + silent / 2)


def summed_logs(likelihoods: Array, chunks: Array) -> Array:
    """The log-likelihood (chunks, ...) of each chunk's frames."""
    return members_of(chunks, len(likelihoods)) @ np.log(likelihoods)


def members_of(chunks: Array, count: int) -> Array:
    """(chunks, frames). A product with it is several times as fast as `np.add.reduceat`."""
    return np.eye(len(chunks), dtype=np.float32).repeat(_sizes(chunks, count), axis=1)


def best_run(gains: Array) -> Array:
    """The most (n,) that consecutive chunks of `gains` (chunks, n) add up to."""
    sums = np.cumsum(gains, axis=0)
    return np.max(sums - np.minimum(np.minimum.accumulate(sums), 0), axis=0)


def _sizes(chunks: Array, count: int) -> Array:
    return np.concatenate([chunks[1:], [count]]) - chunks
