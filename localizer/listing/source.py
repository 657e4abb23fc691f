"""One entry in the list of sources."""

from dataclasses import dataclass
from enum import IntEnum

from audition_core.typing import Array
from localizer.belief import Belief


class State(IntEnum):
    """How the search for a source stands."""

    SILENT = 0
    SEARCHING = 1
    FOUND = 2


@dataclass(frozen=True)
class Source:
    """A confirmed source. Its `id` counts from 1, and is never given to another.

    `level_db` is relative to full scale, as it would be heard from 1 m while it sounds. It was
    first heard at `first_s`, and last at `last_s`. `velocity_m_s` (2,) is 0 unless it is `walking`.
    """

    id: int
    state: State
    reason: str
    belief: Belief
    level_db: float
    first_s: float
    last_s: float
    walking: bool
    velocity_m_s: Array
