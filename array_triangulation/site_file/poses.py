"""Where the arrays stand, and how well that is known."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import pdist

from audition_core.audio import SPEED_OF_SOUND_M_S
from audition_core.typing import Array


def speed_of_sound_m_s(temperature_c: float) -> float:
    """In air of average humidity."""
    return float(331.5 * np.sqrt(1 + temperature_c / 273.15))


@dataclass(frozen=True)
class Poses:
    """`places_m` (A, 3), `yaws` (A,), and the covariance (3 A, 3 A) of each x, y and yaw."""

    places_m: Array
    yaws: Array
    covariance: Array
    speed_m_s: float = SPEED_OF_SOUND_M_S
    bearing_sigmas: Array | None = None
    """Each array's error (A,) that no averaging removes; 0 where it is not known."""

    @classmethod
    def measured(cls, places_m: Array, yaws: Array, sigmas_m: Array, yaw_sigmas: Array) -> "Poses":
        """With errors that are independent."""
        sigmas = np.column_stack(np.broadcast_arrays(sigmas_m, sigmas_m, yaw_sigmas, yaws)[:3])
        return cls(places_m, yaws, np.diag(sigmas.ravel() ** 2))

    def __len__(self) -> int:
        return len(self.yaws)

    def of(self, some: slice) -> "Poses":
        """Those of some neighbours in the list."""
        columns = np.arange(3 * len(self)).reshape(-1, 3)[some].ravel()
        covariance = self.covariance[np.ix_(columns, columns)]
        return Poses(
            self.places_m[some], self.yaws[some], covariance, self.speed_m_s, self.lasting()[some]
        )

    def beginning_with(self, first: "Poses") -> "Poses":
        """With those in place of as many at the beginning of the list."""
        rest = self.of(slice(len(first), None))
        return replace(
            first,
            places_m=np.r_[first.places_m, rest.places_m],
            yaws=np.r_[first.yaws, rest.yaws],
            bearing_sigmas=np.r_[first.lasting(), rest.lasting()],
            covariance=block_diag(first.covariance, rest.covariance)
            if len(rest)
            else first.covariance,
        )

    def lasting(self, least: float = 0.0) -> Array:
        """The `bearing_sigmas`, but no less than that."""
        known = np.zeros(len(self)) if self.bearing_sigmas is None else self.bearing_sigmas
        return np.maximum(known, least)

    @property
    def sigmas(self) -> Array:
        """Of each array's x, y and yaw, as (A, 3)."""
        return np.sqrt(np.diag(self.covariance)).reshape(-1, 3)

    @cached_property
    def span_m(self) -> float:
        """Between the two arrays that are farthest apart."""
        return float(pdist(self.places_m).max(initial=0))

    @property
    def travel_s(self) -> float:
        """The longest that a sound can reach one array before another."""
        return self.span_m / self.speed_m_s
