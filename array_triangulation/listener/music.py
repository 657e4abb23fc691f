"""SEVD-MUSIC (Schmidt, 1986), batched over frequency bins.

Each bin's covariance is split into a signal and a noise subspace. A steering vector a that lies in
the signal subspace E has q = 1 − ‖Eᴴa‖² near 0, and 1 / q is the MUSIC spectrum.
"""

import numpy as np

from audition_core.typing import Array

_ITERATIONS = 3


def covariances(spectra: Array) -> Array:
    """(F, M, M) from spectra (F, M, frames)."""
    return spectra @ spectra.conj().swapaxes(1, 2) / spectra.shape[2]


def exact_subspace(covariance: Array, size: int) -> tuple[Array, Array]:
    """The `size` largest eigenvalues (F, size), falling, and their vectors (F, M, size)."""
    values, vectors = np.linalg.eigh(covariance)
    return values[:, : -size - 1 : -1], vectors[..., : -size - 1 : -1]


def iterated_subspace(covariance: Array, size: int) -> tuple[Array, Array]:
    """As `exact_subspace`, by power iteration and deflation, which is several times faster.

    It is exact where an eigenvalue stands well above the next, and only there is it a signal.
    """
    rest = np.ascontiguousarray(covariance.transpose(1, 2, 0))  # Bins last: long, simple loops.
    scale = np.einsum("mmf->f", rest).real + np.float32(1e-36)
    rest *= 1 / scale
    bins, values, vectors = np.arange(len(scale)), [], []
    for _ in range(size):
        vector = rest[:, np.einsum("mmf->mf", rest).real.argmax(axis=0), bins]
        for _ in range(_ITERATIONS):
            vector = (rest * vector).sum(axis=1)
        image = (rest * (vector * _inverse_length(vector))).sum(axis=1)
        vector = image * (inverse := _inverse_length(image))
        value = 1 / inverse
        rest -= (value * vector)[:, None] * vector.conj()
        values.append(value * scale)
        vectors.append(vector)
    return np.transpose(values), np.transpose(vectors)


def _inverse_length(vectors: Array) -> Array:
    return 1 / (np.sqrt((vectors.real**2 + vectors.imag**2).sum(axis=0)) + np.float32(1e-18))


def noise_share(steering: Array, signal: Array) -> Array:
    """Q (F, D) of `packed` steering vectors against signal subspaces (F, M, size)."""
    parts = paired(signal) @ steering
    return 1 - np.einsum("fkd,fkd->fd", parts, parts)


def packed(steering: Array) -> Array:
    """(F, D, M) as real numbers (F, 2 M, D), whose products are faster, more so once copied."""
    return np.ascontiguousarray(steering).view(np.float32).swapaxes(1, 2)


def paired(signal: Array) -> Array:
    """Rows (F, 2 size, 2 M) that give the real and imaginary parts of products with `packed`."""
    bins, count, size = signal.shape
    rows = np.empty((bins, 2 * size, count), np.complex64)
    rows[:, :size] = signal.swapaxes(1, 2)
    np.multiply(rows[:, :size], 1j, out=rows[:, size:])
    return rows.view(np.float32)
