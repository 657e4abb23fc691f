"""What happened in a simulated run, kept in bounded memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audition_core.geometry import to_local
from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array

_MAX_MOMENTS = 2400


@dataclass(frozen=True)
class Moment:
    """The estimate and the truth at one time, in the odometry frame.

    `frame` is the pose of the plan there, which moves as the odometry drifts. `sources_m` (n, 2)
    are all the true sources, and `listed` the localizer's `SOURCE_ROW`s.
    """

    time_s: float
    pose: Array
    frame: Array
    truth_m: Array
    position_m: Array
    covariance: Array
    particles_m: Array
    sources_m: Array
    listed: Array

    @property
    def error_m(self) -> float:
        """The horizontal error."""
        return float(np.linalg.norm(self.position_m - self.truth_m))


@dataclass
class RunRecord:
    """A long run's moments are thinned evenly. The last one is always the newest."""

    moments: list[Moment] = field(default_factory=list)
    walls_m: Array = field(default_factory=lambda: np.empty((0, 2, 2)))  # In the plan's frame.
    furniture_m: Array = field(default_factory=lambda: np.empty((0, 2, 2)))
    goal_m: Array | None = None
    time_s: float = 0.0
    state: str = "silent"
    reason: str = "the run ended before anything was heard"
    found_s: float | None = None
    _gap_s: float = 0.0

    def add(self, moment: Moment) -> None:
        """Keep a moment."""
        if (
            len(self.moments) > 1
            and self.moments[-1].time_s - self.moments[-2].time_s < self._gap_s
        ):
            self.moments.pop()
        if len(self.moments) == _MAX_MOMENTS:
            self.moments = self.moments[::2]
            self._gap_s = (moment.time_s - self.moments[0].time_s) / len(self.moments)
        self.moments.append(moment)

    def result(self) -> dict[str, Any]:
        """The outcome, as `sim --json` prints it."""
        result: dict[str, Any] = dict.fromkeys(["x_m", "y_m", "error_m", "covariance"])
        if self.moments:
            last = self.moments[-1]
            plan_x_m, plan_y_m = to_local(last.frame, last.position_m).tolist()
            result = {
                "x_m": float(last.position_m[0]),
                "y_m": float(last.position_m[1]),
                "error_m": last.error_m,
                "covariance": last.covariance.tolist(),
                "semi_major_m": semi_major_m(last.covariance),
                "true_x_m": float(last.truth_m[0]),
                "true_y_m": float(last.truth_m[1]),
                "plan_x_m": plan_x_m,
                "plan_y_m": plan_y_m,
            }
        times = {"found_s": self.found_s, "duration_s": round(self.time_s, 1)}
        return result | {"status": self.state, "reason": self.reason} | times

    def summary(self) -> str:
        """The outcome in words, with positions as the pictures show them."""
        if not self.moments:
            return f"No source: {self.reason}."
        return (
            "Source at ({plan_x_m:.2f}, {plan_y_m:.2f}) m in the plan, within {semi_major_m:.2f} m "
            "at 95% ({status}). The truth is ({:.2f}, {:.2f}) m: error {error_m:.3f} m. "
            "In the odometry frame, the estimate is ({x_m:.2f}, {y_m:.2f}) m."
        ).format(*to_local(self.moments[-1].frame, self.moments[-1].truth_m), **self.result())
