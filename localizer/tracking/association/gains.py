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
    sounding = [summed_logs(1 + share[:, None] * ratios, chunks) for share in shares]
    return np.logaddexp(np.logaddexp(*sounding) - np.log(2), 0) - np.log(2)


def summed_logs(likelihoods: Array, chunks: Array) -> Array:
    """The log-likelihood (chunks, ...) of each chunk's frames."""
    return np.add.reduceat(np.log(likelihoods), chunks)


def best_run(gains: Array) -> Array:
    """The most (n,) that consecutive chunks of `gains` (chunks, n) add up to."""
    sums = np.cumsum(gains, axis=0)
    return np.max(sums - np.minimum(np.minimum.accumulate(sums), 0), axis=0)
