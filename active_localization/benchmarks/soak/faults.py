"""What goes wrong in a soak, and when."""

from collections import Counter
from dataclasses import dataclass
from itertools import cycle
from typing import Generic, TypeVar

import numpy as np

from active_localization.configuration.nodes import FRONTEND, GUARD, LOCALIZER, PLANNER

T = TypeVar("T")
_FATES = {"dropped": 0.05, "repeated": 0.01, "late": 0.01, "delivered": 0.93}
_LATEST_S = 3.0
_PERIOD_S = 100.0
# Which node is gone or which topic is cut, and for how long.
_FAULTS = (
    (FRONTEND.name, 2.0),
    (LOCALIZER.name, 2.0),
    (PLANNER.name, 2.0),
    (GUARD.name, 2.0),
    ("odom", 8.0),  # Longer than cues wait for their poses.
    ("ears/audio", 8.0),
)


@dataclass(frozen=True)
class Fault:
    """The node or topic `target` is gone from `start_s` to `end_s`."""

    target: str
    start_s: float
    end_s: float


def schedule(duration_s: float) -> list[Fault]:
    """Each kind in turn. The second half has none, since a restart would hide a node's leak."""
    period_s = min(_PERIOD_S, duration_s / 2 / len(_FAULTS))
    starts_s = period_s * (np.arange(int(duration_s / 2 / period_s + 1e-9)) + 0.5)
    return [
        Fault(target, start_s, start_s + length_s)
        for start_s, (target, length_s) in zip(starts_s.tolist(), cycle(_FAULTS))
    ]


class LossyLink(Generic[T]):
    """Drops, repeats and delays messages at random, and counts what it did."""

    def __init__(self, rng: np.random.Generator, counts: Counter[str]) -> None:
        self._rng, self._counts = rng, counts
        self._late: list[tuple[float, T]] = []

    def carry(self, time_s: float, message: T) -> list[T]:
        """What arrives when `message` is sent: it or not, and then any late ones that are due."""
        fate = str(self._rng.choice(list(_FATES), p=list(_FATES.values())))
        self._counts[fate] += 1
        due = [held for due_s, held in self._late if due_s <= time_s]
        self._late = [entry for entry in self._late if entry[0] > time_s]
        if fate == "late":
            self._late.append((time_s + self._rng.uniform(0, _LATEST_S), message))
        return [message] * {"delivered": 1, "repeated": 2}.get(fate, 0) + due
