"""Where fixed arrays have heard a sound, as evidence about the robot's source."""

from typing import NamedTuple

import numpy as np

from audition_core.typing import Array

_ODDS_M2 = 400.0  # About ten to one that it is the robot's source, times a room's area.
_LEAST_SIGMA_M = 0.1  # For where the arrays' frame lies in the robot's.
_SAME_PLACE = 4.0**2
_KEPT_S = 10.0
_MOST = 8
_ANOTHER_SOUND_S, _MOST_COINCIDENCES = 1.5, 5


class _Measurement(NamedTuple):
    time_s: float
    point_m: Array
    precision: Array
    coincidences: int = 0
    coincided_s: float = -np.inf

    def is_at(self, point_m: Array) -> bool:
        offset_m = self.point_m - point_m
        return bool(offset_m @ self.precision @ offset_m <= _SAME_PLACE)


class ArrayMeasurements:
    """The newest position of each place replaces the one before, as their errors are the same.

    The arrays may hear another source than the robot, so a measurement rules nothing out.
    """

    def __init__(self) -> None:
        self._measurements: list[_Measurement] = []

    def has_stale(self, time_s: float) -> bool:
        """Whether `add` would drop one for its age."""
        return any(abs(time_s - old.time_s) >= _KEPT_S for old in self._measurements)

    def add(self, time_s: float, points_m: Array, covariances: Array, sounding: bool) -> None:
        """Positions (n, 2) in the belief's frame, and their covariances (n, 2, 2).

        A place that keeps sounding while the robot's source is `sounding` is likelier to be it.
        """
        kept = [old for old in self._measurements if abs(time_s - old.time_s) < _KEPT_S]
        for point_m, covariance in zip(points_m, covariances, strict=True):
            precision = np.linalg.inv(covariance + _LEAST_SIGMA_M**2 * np.eye(2))
            count, last_s = next((old[3:] for old in kept if old.is_at(point_m)), (0, time_s))
            if sounding and time_s - last_s > _ANOTHER_SOUND_S:
                count, last_s = min(count + 1, _MOST_COINCIDENCES), time_s
            kept = [old for old in kept if not old.is_at(point_m)]
            kept.append(_Measurement(time_s, point_m, precision, count, last_s))
        self._measurements = kept[-_MOST:]

    def bear_out(self, point_m: Array) -> bool:
        """Whether a place that has often sounded with the source lies at `point_m` (2,)."""
        return any(each.coincidences > 1 and each.is_at(point_m) for each in self._measurements)

    def log_likelihood(self, points_m: Array) -> Array | float:
        """Of points (2, n), up to a constant."""
        if not self._measurements:
            return 0.0
        density = 0.0
        for _, centre_m, precision, coincidences, _ in self._measurements:
            offsets_m = points_m - centre_m[:, None]
            squares = np.sum(offsets_m * (precision @ offsets_m), axis=0)
            # Student's t with 4 degrees of freedom: reflections now and then throw a position off.
            peak = 2**coincidences * np.sqrt(np.linalg.det(precision)) / (2 * np.pi)
            density += peak * (1 + squares / 4) ** -3
        return np.log1p(_ODDS_M2 * density / len(self._measurements))
