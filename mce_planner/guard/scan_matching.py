"""Checks that the scans move as the odometry says.

They do not if the lidar is mounted otherwise than we think, if its driver repeats or holds back
scans, or if the wheels slip.
"""

from dataclasses import dataclass

import numpy as np

from audition_core.geometry import to_world
from audition_core.geometry.scans import Scan
from audition_core.typing import Array

_CELL_M = 0.05
_FARTHEST_M = 5.0
_FEWEST_POINTS = 15
_NEIGHBOURS = 5
_BASELINE_M = 0.04
_BASELINE_RAD = 0.4
_BASELINE_S = 0.35  # Several times the error of the stamps.
_NOISE_M = 0.02
_COARSE_M = 0.15
_CONVINCING_POINTS = 8.0  # More than a person's legs.
_TURN_TO_JUDGE_RAD = 1.2
_CATCH_UP_S = 4.0
_RETRY_S, _RETRY_ROOM_M = 30.0, 0.3  # A try creeps, and is judged within half of that room.
_FROZEN_M = 0.005
_STANDING = 0.001  # In metres and radians.
_GYRO_BIAS_RAD_S = 0.03  # A turn this slow may be none.
# The step that the scans may show, as a complex multiple of odometry's: the same, turned, or none.
_STEPS = np.append(np.exp(1j * np.radians(np.arange(0, 360, 45))), 0)

_MISMOUNTED = (
    "the scans move against the odometry, so the lidar is not mounted as assumed; "
    "publish its TF, or set lidar_yaw_deg"
)
_LAGGING = "the scans do not follow the odometry; the wheels slip, or the lidar's driver lags"
_FROZEN = "no usable scan: it stays the same while the base moves"


@dataclass(frozen=True)
class _Surfaces:
    """A scan's returns, thinned, in the odometry's frame and as complex numbers."""

    time_s: float
    pose: Array
    lidar: complex
    points: Array

    @classmethod
    def of(cls, time_s: float, scan: Scan, poses: Array, points_m: Array) -> "_Surfaces":
        pose = poses[len(poses) // 2]
        lidar, points = complex(*to_world(pose, scan.origin_m)), points_m @ [1, 1j]
        points = points[np.abs(points - lidar) < _FARTHEST_M]
        cells = np.unique(_pairs(points / _CELL_M).round() @ [1e6, 1], return_inverse=True)[1]
        sums = np.bincount(cells, points.real) + 1j * np.bincount(cells, points.imag)
        return cls(time_s, pose, lidar, sums / np.bincount(cells))

    def stands_since(self, before: "_Surfaces", within_m: float) -> bool:
        """Whether the odometry shows no more than a standing base's does."""
        step, drift = (
            np.abs(self.pose - before.pose),
            _GYRO_BIAS_RAD_S * (self.time_s - before.time_s),
        )
        return bool(step[:2].max() < within_m and step[2] < _STANDING + drift)


class _Match:
    """Point-to-line residuals of one scan against an earlier one."""

    def __init__(self, before: _Surfaces, after: _Surfaces) -> None:
        self._before, self._after = before.points, after
        self._centred = _pairs(before.points - after.lidar).T.astype(np.float32)
        self._halved = (self._centred**2).sum(axis=0) / 2
        nearest = self._farness(before.points - after.lidar).argpartition(_NEIGHBOURS)
        near = before.points[nearest[:, :_NEIGHBOURS]]
        near -= near.mean(axis=1, keepdims=True)
        # The principal axis of the neighbours, and whether they lie along it.
        moment = np.sum(near**2, axis=1)
        self._normals = 1j * np.exp(0.5j * np.angle(moment))
        self._straight = np.abs(moment) > 0.7 * np.sum(np.abs(near) ** 2, axis=1)

    def _farness(self, arms: Array) -> Array:
        """Ranks the earlier points (m,) by their distance from each of `arms` (n,), as (n, m).

        For so few this is as fast as SciPy's KDTree, whose import takes a process 25 MB.
        """
        return self._halved - _pairs(arms).astype(np.float32) @ self._centred

    def residuals(self, turn: float) -> tuple[Array, Array, Array]:
        """With the scan turned about the lidar: residuals, normals, and slopes by the turn."""
        arms = (self._after.points - self._after.lidar) * np.exp(1j * turn)
        points = self._after.lidar + arms
        index = self._farness(arms).argmin(axis=1)
        offsets = points - self._before[index]
        used = self._straight[index] & (np.abs(offsets) < 3 * _COARSE_M)
        normals = self._normals[index[used]]
        return _along(offsets[used], normals), normals, _along(1j * arms[used], normals)

    def turn_from(self, turn: float) -> tuple[float, float]:
        """The score and the turn of the best fit near `turn`."""
        for _ in range(3):
            residuals_m, _, slopes_m = self.residuals(turn)
            score, change = _fit(residuals_m, slopes_m, _COARSE_M)
            turn += float(change)
        return float(score), turn

    def scores(self, turn: float, shifts: Array) -> Array:
        """How many points fit after each of `shifts`."""
        residuals_m, normals, slopes_m = self.residuals(turn)
        return _fit(residuals_m + _along(shifts[:, None], normals), slopes_m, _NOISE_M)[0]


class MotionCheck:
    """`confirmed` once the scans have moved as odometry did, and could have shown otherwise."""

    def __init__(self) -> None:
        self.confirmed = False
        self.frozen = False
        self._mismounted = False
        self._lagged_s = -np.inf
        self._turned_rad = self._shown_rad = 0.0
        self._reference: _Surfaces | None = None
        self._unchanged: tuple[Scan, _Surfaces] | None = None

    def problem(self, time_s: float, room_m: float) -> str | None:
        """Why the scans cannot be relied on, if they cannot.

        A doubted mount gets another try if there is `room_m` all round, whichever way it faces.
        """
        if self.frozen:
            return _FROZEN
        if self._mismounted and (time_s - self._lagged_s < _RETRY_S or room_m < _RETRY_ROOM_M):
            return _MISMOUNTED
        return _LAGGING if time_s - self._lagged_s < _CATCH_UP_S else None

    def skip(self) -> None:
        """Compare no later scan with those so far."""
        self._reference = self._unchanged = None

    def see(self, time_s: float, scan: Scan, poses: Array, points_m: Array) -> None:
        """Take a scan, with the base's pose (beams, 3) at each beam, and its returns (n, 2)."""
        now, before = _Surfaces.of(time_s, scan, poses, points_m), self._reference
        if len(now.points) < _FEWEST_POINTS:
            self.frozen = False
            self.skip()
            return
        self._check_repeat(scan, now)
        # A base that stands by its odometry may have been carried.
        if before is None or self.frozen or now.stands_since(before, _STANDING):
            self._reference = now
            return
        step, turn = now.lidar - before.lidar, float(now.pose[2] - before.pose[2])
        if abs(step) < _BASELINE_M and abs(turn) < _BASELINE_RAD:
            return
        if time_s - before.time_s > _BASELINE_S:
            self._judge(time_s, _Match(before, now), step, turn)
            self._reference = now

    def _check_repeat(self, scan: Scan, now: _Surfaces) -> None:
        """A lidar with no noise repeats itself rightly when it slides along a plain corridor."""
        if not self._unchanged or not np.array_equal(
            scan.ranges_m, self._unchanged[0].ranges_m, equal_nan=True
        ):
            self._unchanged, self.frozen = (scan, now), False
        elif not self.frozen and now.stands_since(self._unchanged[1], _STANDING / 10):
            self._unchanged = scan, now
        elif not self.frozen and np.abs(now.pose - self._unchanged[1].pose).max() > 2 * _FROZEN_M:
            residuals_m = _Match(self._unchanged[1], now).residuals(0.0)[0]
            self.frozen = bool(np.sum(np.abs(residuals_m) > _FROZEN_M) >= 3)

    def _judge(self, time_s: float, match: _Match, step: complex, turn: float) -> None:
        score, error = match.turn_from(0.0)
        for start in [-turn, -2 * turn] * (abs(turn) > 0.05):  # No turn, or the mirrored one.
            other, other_error = match.turn_from(start)
            if other > 1.1 * score + 1:
                score, error = other, other_error
        # Summed, so that the errors of the stamps cancel.
        self._turned_rad += abs(turn)
        self._shown_rad += float(np.sign(turn)) * (turn + error)
        if self._turned_rad > _TURN_TO_JUDGE_RAD:
            share = self._shown_rad / self._turned_rad
            self._turned_rad = self._shown_rad = 0.0
            if share < 0.3:
                self._disagree(time_s, mount=share < -0.3)
                return
        # In a tight turn, a small error in the lidar's place or timing would look like a step.
        if abs(step) < _BASELINE_M or abs(step) < 0.25 * abs(turn):
            return
        scores = match.scores(error, (_STEPS - 1) * step)
        if scores.max() > 1.1 * scores[0] + _CONVINCING_POINTS:
            self._disagree(time_s, mount=bool(_STEPS[scores.argmax()]))
        elif scores[0] > scores[4] + _CONVINCING_POINTS and abs(error) < 0.1:
            self.confirmed, self._mismounted = True, False

    def _disagree(self, time_s: float, mount: bool) -> None:
        """A mount that was confirmed is not condemned on one look."""
        self._mismounted |= mount and not self.confirmed
        self.confirmed, self._lagged_s = False, time_s


def _pairs(points: Array) -> Array:
    return points.view(float).reshape(-1, 2)


def _along(vectors: Array, normals: Array) -> Array:
    return (vectors * normals.conj()).real


def _fit(residuals_m: Array, slopes_m: Array, scale_m: float) -> tuple[Array, Array]:
    """The soft count of inliers, and the turn that gives it, for residuals (..., n).

    Iteratively reweighted least squares, with Cauchy's weights.
    """
    turn, squares = np.zeros(residuals_m.shape[:-1]), slopes_m**2
    for _ in range(3):
        weights = scale_m**2 / (scale_m**2 + (residuals_m + turn[..., None] * slopes_m) ** 2)
        turn = -((weights * residuals_m) @ slopes_m) / (weights @ squares + 1)
    return weights.sum(axis=-1), turn
