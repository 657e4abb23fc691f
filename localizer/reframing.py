"""The filter works in a frame that never jumps. These carry things into it, and out of it."""

from dataclasses import replace

import numpy as np

from audition_core.geometry import to_world
from audition_core.typing import Array
from localizer.belief import Belief
from localizer.listing.source import Source


def belief_in(belief: Belief, origin: Array) -> Belief:
    """The belief in a frame in which its own has the pose `origin`."""
    return replace(
        belief,
        particles_m=np.c_[to_world(origin, belief.particles_m[:, :2]), belief.particles_m[:, 2]],
        position_m=to_world(origin, belief.position_m),
        covariance=_turned(belief.covariance, origin[2]),
    )


def source_in(source: Source, origin: Array) -> Source:
    """The same for a source."""
    velocity_m_s = to_world(origin * [0, 0, 1], source.velocity_m_s)
    return replace(source, belief=belief_in(source.belief, origin), velocity_m_s=velocity_m_s)


def positions_in(rows: Array, origin: Array) -> Array:
    """The same for the arrays' `POSITION_ROW`s."""
    rows = rows.copy()
    rows["x"], rows["y"] = to_world(origin, np.c_[rows["x"], rows["y"]]).T
    rows["covariance"] = _turned(rows["covariance"].reshape(-1, 2, 2), origin[2]).reshape(-1, 4)
    return rows


def _turned(covariances: Array, yaw: float) -> Array:
    rotation = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    return rotation @ covariances @ rotation.T
