"""How the source may move."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from audition_core.typing import Array


class SourceMotion(Protocol):
    """The source's half of Eq. 1."""

    def covariance(self, elapsed_s: float) -> Array:
        """The covariance (2, 2) of the source's displacement in `elapsed_s`."""


@dataclass(frozen=True)
class RandomWalk:
    """A source that is static up to state noise."""

    diffusion_m2_s: float

    def covariance(self, elapsed_s: float) -> Array:
        """Q for a step of `elapsed_s`."""
        return self.diffusion_m2_s * elapsed_s * np.eye(2)
