"""A position with a verdict, and the contract of the methods that give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from array_triangulation.fusion.bearings import Window
from array_triangulation.fusion.triangulation import Place
from audition_core.position_table import GHOST, LABELS, NOISE, SOURCE
from audition_core.typing import Array


@dataclass(frozen=True)
class Fix:
    """Where some `bearings` cross: in one window, or pooled over a whole sound event."""

    start_s: float
    end_s: float
    place: Place
    score: float
    steady: bool
    by_sound: bool
    bearings: Array

    @classmethod
    def of(cls, bearings: Array, place: Place, score: float, steady: bool, by_sound: bool) -> "Fix":
        """It lasts while two of the bearings do."""
        times_s = sorted(bearings["start_s"])[1], sorted(bearings["end_s"])[-2]
        return cls(min(times_s), max(times_s), place, score, steady, by_sound, bearings)

    def label(self, min_score: float) -> str:
        """`source`, `ghost` or `noise`."""
        return NOISE if self.steady else SOURCE if self.score >= min_score else GHOST

    def row(self, min_score: float) -> tuple[object, ...]:
        """Of `POSITION_ROW`."""
        place, label = self.place, LABELS.index(self.label(min_score))
        spread = place.sigma_m, place.covariance.ravel()
        verdict = label, len(self.bearings), self.by_sound
        return *place.position_m, self.score, *spread, self.start_s, self.end_s, *verdict


class Method(Protocol):
    """Crosses the bearings of each window, and scores each crossing from 0 to 1."""

    def fixes(self, windows: Sequence[Window]) -> list[Fix]:
        """For `windows` in order of time, which follow those of the last call."""
