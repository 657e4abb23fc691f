"""Monte Carlo exploration (Section 3): the moves, the beliefs they may lead to, and the reward."""

import itertools

import numpy as np

from audition_core.typing import Array
from localizer.belief import normalized

STEP_S = 0.5  # How long a plan holds each command.

# Left and right wheel, in [-1, 1]; standing still comes first. None reverses the base, which
# cannot see behind it.
WHEEL_COMMANDS = np.array(
    [pair for pair in itertools.product((0, 0.5, 1, -0.5, -1), repeat=2) if sum(pair) >= 0]
    + [(1, 0.75), (0.75, 1)]
)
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


def reward(goal_weight: float, goal_distance_m: Array, uncertainty: Array) -> Array:
    """Eq. 5, with `goal_weight` as lambda and `uncertainty` as H, in nats."""
    return -(goal_weight * goal_distance_m + (1 - goal_weight) * uncertainty)


def log_error(covariance: Array) -> Array:
    """The log of the expected squared error, for covariances (..., 2, 2).

    Up to a constant it is Eq. 4's entropy for a round belief. Entropy also rewards making a
    belief thin, and two far-apart modes on one line are very thin; this does not.
    """
    return np.log(covariance[..., 0, 0] + covariance[..., 1, 1] + 1e-12)
