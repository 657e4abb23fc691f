"""A small array cannot tell a talker from their echo in a wall close behind them.

It hears one source between the two, from every side alike, so more listening does not show it.
"""

import numpy as np
from scipy.special import expit

from audition_core.typing import Array
from localizer.walls.walls import Walls

_RAYS = np.exp(1j * np.radians(np.arange(0, 360, 10)))
_ALONG_M = np.arange(0.05, 0.8, 0.05)
# Of a ReSpeaker's simulated searches, on seeds from 100000: the share of the talkers who are
# pulled, by how much at most, and how near to a wall they then seem.
_PULLED, _MOST_M, _NEAR_M = 0.8, 0.36, (0.45, 0.07)


def pulls_m(particles_m: Array, weights: Array, walls: Walls) -> Array:
    """How far each of `particles_m` (n, 3) may be pulled to the wall nearest their middle."""
    middle = complex(*weights @ particles_m[:, :2])
    solid = walls.solid.take(walls.cells(middle + np.outer(_RAYS, _ALONG_M)))
    gaps_m = np.where(solid.any(axis=1), _ALONG_M[solid.argmax(axis=1)], 2.0)
    share = _PULLED * expit((_NEAR_M[0] - gaps_m.min()) / _NEAR_M[1])
    outwards = np.exp(1j * np.angle(gaps_m @ _RAYS))
    evenly = np.arange(len(weights)) * (np.sqrt(5) - 1) / 2 % 1
    lengths_m = _MOST_M * np.maximum(1 - evenly / (share + 1e-9), 0)
    return -np.outer(lengths_m, [outwards.real, outwards.imag, 0])
