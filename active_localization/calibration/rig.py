"""Where the head and the loudspeaker are, and how late the audio is, from interaural delays."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from audition_core.geometry import azimuth_and_distance, compose, to_local, wrap
from audition_core.pose_track import PoseTrack
from audition_core.typing import Array

_ORDERS = np.arange(1, 6)
_SCATTER_S = 25e-6  # Of one frame's delay.
# The loudspeaker's x and y from the start, the head's from the axle, the audio's delay, and
# odometry's error in turns.
_EXPECTED = np.array([1.0, 0.0, 0.0, 0.0, 0.0, 0.0])
_SIGMAS = np.array([0.05, 0.2, 0.1, 0.1, 0.5, 0.03])
_LEAST_TURN_RAD = 1.5 * np.pi
_LEAST_LEG_M = 0.2
_LEAST_ITD_S = 80e-6


@dataclass(frozen=True)
class Rig:
    """The fit. `azimuths` (n,) are the loudspeaker's from the head, in each frame."""

    loudspeaker_m: Array
    head_m: Array
    head_yaw: float
    audio_delay_s: float
    swapped: bool
    azimuths: Array
    series: Array

    @property
    def settings(self) -> dict[str, object]:
        """What the other commands need to know besides the head."""
        x_m, y_m = np.clip(self.head_m, -0.5, 0.5).round(3).tolist()
        return {
            "head_x_m": x_m,
            "head_y_m": y_m,
            "head_yaw_deg": round(float(np.degrees(self.head_yaw)), 1),
            "audio_delay_s": round(float(np.clip(self.audio_delay_s, -1, 1)), 3),
            "swap_ears": self.swapped,
        }

    @property
    def follows_the_turns(self) -> bool:
        """Whether the delay swings once in a turn, as a head's does."""
        first, *others = np.hypot(*self.series[1:].reshape(2, -1))
        return bool(first > max(_LEAST_ITD_S, 2 * np.linalg.norm(others)))

    def itd_s(self, azimuths: Array) -> Array:
        """How much the left ear leads for a source at `azimuths` from the head."""
        return _fourier(azimuths + self.head_yaw) @ self.series * (-1 if self.swapped else 1)


def fit_rig(times_s: Array, delays_s: Array, track: PoseTrack) -> Rig:
    """`delays_s` (n,) is how much the first channel led at `times_s`. Raises ValueError."""
    path = np.column_stack([to_local(track.poses[0], track.poses[:, :2]), _turned(track)])
    steps = np.diff(path, axis=0)
    if min(steps[:, 2].clip(min=0).sum(), -steps[:, 2].clip(max=0).sum()) < _LEAST_TURN_RAD:
        raise ValueError("the robot must turn a full circle both ways")
    if np.linalg.norm(path[:, :2], axis=1).max() < _LEAST_LEG_M:
        raise ValueError(
            f"the robot must also drive {_LEAST_LEG_M} m or more towards the loudspeaker"
        )

    def azimuths(unknowns: Array) -> Array:
        poses = PoseTrack.of(track.times_s, _without_turn_error(path, unknowns[5])).at(
            times_s - unknowns[4]
        )
        return azimuth_and_distance(compose(poses, np.append(unknowns[2:4], 0)), unknowns[:2])[0]

    def misses(values: Array, weights: Array) -> Array:
        miss = (
            _fourier(azimuths(_EXPECTED + _SIGMAS * values[:6])) @ values[6:]
            - delays_s / _SCATTER_S
        )
        return np.concatenate([weights * miss, values[:6]])

    # Reweighted least squares, on a Cauchy loss that narrows as the fit closes in.
    values, weights = np.zeros(6 + 1 + 2 * len(_ORDERS)), np.full(len(times_s), 0.1)
    for width in 8, 4, 2, 1, 1, 0.5, 0.5, 0.5:
        values = least_squares(misses, values, args=[weights], max_nfev=10).x
        miss = misses(values, np.ones(len(times_s)))[: len(times_s)]
        weights = 1 / np.hypot(width, miss)
    unknowns, series = _EXPECTED + _SIGMAS * values[:6], values[6:] * _SCATTER_S

    # The first harmonic crosses zero straight ahead of the head. Ears that are the wrong way round
    # look like a head that faces backwards, which is the less likely of the two.
    yaw = float(np.arctan2(-series[1], series[1 + len(_ORDERS)]))
    swapped = abs(yaw) > np.pi / 2
    yaw = float(wrap(yaw + np.pi * swapped))
    return Rig(
        unknowns[:2],
        unknowns[2:4],
        yaw,
        float(unknowns[4]),
        swapped,
        wrap(azimuths(unknowns) - yaw),
        series,
    )


def _turned(track: PoseTrack) -> Array:
    """Since the first pose. The rates at a gap's edges tell how many whole turns it hides."""
    turns, elapsed_s = np.diff(track.poses[:, 2]), np.diff(track.times_s)
    for gap in track.gaps():
        edges = [index for index in (gap - 1, gap + 1) if 0 <= index < len(turns)]
        expected = elapsed_s[gap] * np.sum(turns[edges] / elapsed_s[edges]) / 2
        turns[gap] = expected + wrap(turns[gap] - expected)
    return np.append(0, np.cumsum(turns))


def _fourier(azimuths: Array) -> Array:
    angles = azimuths[:, None] * _ORDERS
    return np.hstack([np.ones((len(azimuths), 1)), np.cos(angles), np.sin(angles)])


def _without_turn_error(path: Array, error: float) -> Array:
    yaw = path[:, 2] / (1 + error)
    steps = np.diff(path[:, 0] + 1j * path[:, 1], prepend=0) * np.exp(1j * (yaw - path[:, 2]))
    places = np.cumsum(steps)
    return np.column_stack([places.real, places.imag, yaw])
