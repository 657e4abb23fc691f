"""What a soak measures, and the bounds that it holds the graph to."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from active_localization.benchmarks.soak.faults import Fault
from active_localization.evaluation.trial import NEAR_M
from audition_core.typing import Array
from mce_planner.task import TaskState
from sim_bridge.simulator import TICK_S

# The most that each figure may be.
BOUNDS = {
    "memory_growth_mb": 20.0,
    "waiting_cues": 210,
    "kept_poses": 2000,
    "trajectory_poses": 1000,
    "recovery_s": 90.0,
    "longest_silence_s": 2.0,
    "median_error_m": NEAR_M,
    "listed_sources": 6,  # Each talker, and where each was before it moved.
    "stop_s": 1.0,
    "contacts": 0,
    "without_arrival_s": 300.0,
}
_A_GUESS_M = 2.0  # A first bearing's range is the prior's, which can be right by chance.


@dataclass
class SoakRecord:
    """A figure that was never seen is `None`, and breaks its bound."""

    faults: list[Fault]
    time_s: float = 0.0
    driven_m: float = 0.0
    memory_mb: list[tuple[float, float]] = field(default_factory=list)
    longest: dict[str, int] = field(default_factory=dict)
    messages: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    _recovered_s: dict[Fault, float] = field(default_factory=dict)
    _errors_m: dict[int, float] = field(default_factory=dict)  # One a second, to stay small.
    _estimated_s: float = 0.0
    _silence_s: float = 0.0
    _stop_s: float = 0.0
    _contacts: int = 0
    _arrived_s: float = 0.0
    _without_arrival_s: float = 0.0
    _talkers: Counter[bool] = field(default_factory=Counter)  # By whether they were listed.

    def note_length(self, name: str, length: int) -> None:
        """A queue or the trajectory is this long now."""
        self.longest[name] = max(self.longest.get(name, 0), length)

    def note_estimate(self, stamp_s: float, error_m: float, spread_m: float) -> None:
        """An estimate from the sound up to `stamp_s` has arrived, with this long half-axis."""
        for fault in self.faults:
            if stamp_s > fault.end_s and error_m <= NEAR_M and spread_m < _A_GUESS_M:
                self._recovered_s.setdefault(fault, stamp_s - fault.end_s)
        if self.time_s > self._calm_s:
            self._errors_m[int(self.time_s)] = error_m
            self._silence_s = self._longest_silence_s()
        self._estimated_s = stamp_s

    def note_sources(self, count: int, errors_m: Array) -> None:
        """A list of `count` sources has arrived, whose nearest are so far from each talker."""
        self.note_length("listed_sources", count)
        if self.time_s > self._calm_s:
            self._talkers.update((errors_m <= NEAR_M).tolist())

    def note_motion(self, speed_m_s: float, turn_rad_s: float, contacts: int) -> None:
        """The base drives so for the next tick, and has touched something in `contacts` ticks."""
        self.driven_m, self._contacts = self.driven_m + speed_m_s * TICK_S, contacts
        self._without_arrival_s = max(self._without_arrival_s, self.time_s - self._arrived_s)
        for fault in self.faults:
            if (speed_m_s or turn_rad_s) and fault.start_s <= self.time_s < fault.end_s:
                self._stop_s = max(self._stop_s, self.time_s + TICK_S - fault.start_s)

    def note_outcome(self, order: str, state: TaskState) -> None:
        """An order has ended."""
        self.outcomes[f"{order} {state.value}"] += 1
        if state is TaskState.ARRIVED:
            self._arrived_s = self.time_s

    def result(self) -> dict[str, Any]:
        """The figures, and under `broken` the names of those beyond their bounds."""
        recoveries_s = [self._recovered_s.get(fault) for fault in self.faults]
        errors_m = np.array(list(self._errors_m.values()))
        recovered = len(self._recovered_s) == len(self.faults)
        figures = self.longest | {
            "memory_growth_mb": self._growth_mb(),
            "recovery_s": max(self._recovered_s.values()) if recovered else None,
            "longest_silence_s": self._longest_silence_s(),
            "stop_s": self._stop_s,
            "contacts": self._contacts,
            "without_arrival_s": self._without_arrival_s,
            "median_error_m": float(np.median(errors_m)) if len(errors_m) else None,
        }
        bounded = {name: _rounded(figures.get(name)) for name in BOUNDS}
        return {
            "duration_s": round(self.time_s, 1),
            **bounded,
            "bounds": BOUNDS,
            "broken": [
                name for name, value in bounded.items() if value is None or value > BOUNDS[name]
            ],
            "near_share": _rounded(float(np.mean(errors_m <= NEAR_M)) if len(errors_m) else None),
            "listed_share": _rounded(
                self._talkers[True] / total if (total := self._talkers.total()) else None
            ),
            "outcomes": dict(sorted(self.outcomes.items())),
            "driven_m": round(self.driven_m, 1),
            "messages": dict(self.messages),
            "memory": [{"time_s": round(at_s), "mb": round(mb, 1)} for at_s, mb in self.memory_mb],
            "faults": [
                {"target": fault.target, "start_s": fault.start_s, "recovery_s": _rounded(after_s)}
                for fault, after_s in zip(self.faults, recoveries_s, strict=True)
            ],
        }

    @property
    def _calm_s(self) -> float:
        """From here on only messages are lost, so estimates must keep coming."""
        return self.faults[-1].end_s + BOUNDS["longest_silence_s"]

    def _longest_silence_s(self) -> float:
        return max(self._silence_s, self.time_s - max(self._estimated_s, self._calm_s))

    def _growth_mb(self) -> float | None:
        """The largest rise from any sample to a later one."""
        sizes_mb = np.array([size_mb for _, size_mb in self.memory_mb])
        return float(max(sizes_mb - np.minimum.accumulate(sizes_mb))) if len(sizes_mb) else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
