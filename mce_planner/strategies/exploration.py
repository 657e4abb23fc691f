"""Monte Carlo exploration (Section 3.1): the beliefs that each move might lead to."""

import numpy as np

from audition_core.typing import Array
from localizer.belief import normalized

SIMULATIONS = 24


def simulated_noise(dimensions: int, rng: np.random.Generator) -> Array:
    """Unit noise (SIMULATIONS, dimensions). All moves share it, so luck decides between none."""
    return rng.standard_normal((SIMULATIONS, dimensions), np.float32)


def predicted_covariances(expected: Array, sources_m: Array, noise: Array) -> Array:
    """The belief's covariance (a, SIMULATIONS, 2, 2) after a particle filter update.

    `expected` (a, m, d) is what each of `sources_m` (m, 3), which are in random order, would
    sound like after each move. The first few sources play the truth in turn.
    """
    observed = expected[:, :SIMULATIONS] + noise
    halved_norms = 0.5 * np.einsum("amd,amd->am", expected, expected)
    weights = normalized(observed @ expected.swapaxes(1, 2) - halved_norms[:, None])

    x, y = (sources_m[:, :2] - sources_m[:, :2].mean(axis=0)).T.astype(float)
    terms = np.stack([x, y, x * x, x * y, x * y, y * y], axis=1)
    sums = weights @ terms
    mean = sums[..., :2]
    covariance = sums[..., 2:].reshape(*mean.shape, 2) - mean[..., None] * mean[..., None, :]
    # Each particle stands for a patch of the belief; one survivor does not mean certainty.
    return covariance + terms[:, 2:].mean(axis=0).reshape(2, 2) / len(sources_m)
