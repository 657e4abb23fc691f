"""How the arrays stood in each session of a season."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from audition_core.typing import Array

_APART_M = 0.1
_ANY_YAW = 10.0  # As a standard deviation.
PLACE, YAW, POSE = (0, 1), (2,), (0, 1, 2)


@dataclass(frozen=True)
class Layout:
    """Each array has one of some stances (K,) in each session: `stances` (sessions, arrays).

    A stance is a pose, perhaps `mirrored`. The poses are made of parameters (P,) with independent
    priors. `columns` (K, 3) says which are a stance's x, y and yaw, so stances may share a place.
    """

    stances: Array
    columns: Array
    mirrored: Array
    values: Array
    means: Array
    sigmas: Array

    @property
    def poses(self) -> Array:
        """x, y and yaw (sessions, arrays, 3)."""
        return self.values[self.columns[self.stances]]

    def is_possible(self) -> bool:
        """Whether the arrays stand apart. Any bearings from one spot would meet there."""
        rows = np.unique(self.stances, axis=0)
        return all(pdist(self.values[self.columns[row, :2]]).min() > _APART_M for row in rows)

    def with_stance(
        self, like: int, new: Sequence[int], pose: Array, sigmas: Array, mirrored: bool
    ) -> "Layout":
        """With one more, which no array has yet. Only the `new` of its x, y and yaw are its own."""
        columns, own = self.columns[like].copy(), list(new)
        columns[own] = len(self.values) + np.arange(len(own))
        return Layout(
            self.stances,
            np.vstack([self.columns, columns]),
            np.r_[self.mirrored, mirrored],
            np.r_[self.values, pose[own]],
            np.r_[self.means, pose[own]],
            np.r_[self.sigmas, sigmas[own]],
        )

    def changed(
        self,
        sessions: slice | Array,
        array: int,
        like: int,
        new: Sequence[int],
        guess: Array,
        mirrored: bool,
    ) -> "Layout":
        """An array has a new stance in some sessions, at any yaw and near stance `like`."""
        reach_m = np.ptp(self.poses[0, :, :2], axis=0).max() / 2
        before, sigmas = self.values[self.columns[like]], np.array([reach_m, reach_m, _ANY_YAW])
        more = self.with_stance(like, new, np.r_[before[:2], guess[2]], sigmas, mirrored)
        more.values[len(self.values) :] = guess[list(new)]
        return more.assigned(sessions, array, len(self.columns))

    def assigned(self, sessions: slice | Array, array: int, stances: int | Array) -> "Layout":
        """With other stances for one array in some sessions."""
        table = self.stances.copy()
        table[sessions, array] = stances
        return replace(self, stances=table)
