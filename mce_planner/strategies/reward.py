"""The reward of Section 3.2."""

import numpy as np

from audition_core.typing import Array


def reward(goal_weight: float, goal_distance_m: Array, uncertainty: Array) -> Array:
    """Eq. 5, with `goal_weight` as lambda and `uncertainty` as H, in nats."""
    return -(goal_weight * goal_distance_m + (1 - goal_weight) * uncertainty)


def log_error(covariance: Array) -> Array:
    """The log of the expected squared error, for covariances (..., 2, 2).

    Up to a constant it is Eq. 4's entropy for a round belief. Entropy also rewards making a
    belief thin, and two far-apart modes on one line are very thin; this does not.
    """
    return np.log(covariance[..., 0, 0] + covariance[..., 1, 1] + 1e-12)
