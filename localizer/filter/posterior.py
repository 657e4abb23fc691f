"""The posterior over the source and the robot's own errors, given the keyframes so far."""

import numpy as np

from audition_core.typing import Array
from localizer.filter.array_measurements import ArrayMeasurements
from localizer.filter.bearing_likelihood import LATERAL_STEPS, STEPS_PER_RAD
from localizer.filter.keyframes import MOMENT, SHIFT, TURN, Keyframe
from localizer.filter.particles import (
    DIFFUSENESS_LINE,
    DISTANCE_ERROR,
    GAUSSIAN,
    HEAD_ERRORS,
    HEIGHT,
    TURN_ERROR,
    XY,
)
from localizer.settings import LocalizerSettings

_GEOMETRY = np.dtype(
    [
        ("position_m", "f8", 2),
        ("yaw", "f8"),
        ("driven", "f8", 5),
        ("diffuseness", "f8"),
        ("precision", "f8"),  # Of the diffuseness.
    ]
)
_MAX_KEYFRAMES = 100
_HEAD_SIGMAS = np.array([0.6, 1.2, 1.1, 0.75])  # Of `HEAD_ERRORS`, in `head_sigma_deg`.
# The distance cue: diffuseness = a + b * distance. The room's a and b are estimated too.
_DIFFUSENESS_MEANS = np.array([[0.0], [0.07]])
_DIFFUSENESS_SIGMAS = (0.07, 0.06)
_RANGE_SPREAD = 0.7  # Of the logarithm of the distance.


class Posterior:
    """Keeps the newest keyframes, so that a particle can be judged against all of them again."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._range_m = settings.typical_range_m
        head = np.radians(settings.head_sigma_deg) * _HEAD_SIGMAS
        sigmas = [
            settings.height_sigma_m,
            *head,
            settings.turn_sigma,
            settings.distance_sigma,
            *_DIFFUSENESS_SIGMAS,
        ]
        self._sigmas = np.array(sigmas)[:, None]
        self._origin_m: Array = np.zeros(2)
        self.keyframes: list[Keyframe] = []
        self.measurements = ArrayMeasurements()
        self._tables = np.zeros((_MAX_KEYFRAMES, 2, LATERAL_STEPS), np.float32)
        self._geometry = np.zeros(_MAX_KEYFRAMES, _GEOMETRY)

    def add(self, keyframe: Keyframe) -> None:
        """Keep a new keyframe, which says nothing until it is refreshed."""
        if len(self.keyframes) == _MAX_KEYFRAMES:
            self.forget(1)
        if not self.keyframes:
            self._origin_m = keyframe.pose[:2]
        earlier = self._geometry[: len(self.keyframes)]
        shared = keyframe.shared_error(earlier["position_m"], earlier["yaw"])
        keyframe.novelty = 1 / (1 + shared.sum())
        self._tables[len(self.keyframes)] = 0
        self._geometry[len(self.keyframes)] = _geometry(keyframe)
        self.keyframes.append(keyframe)

    def forget(self, count: int) -> None:
        """Drop the oldest keyframes, and centre the prior on what is left."""
        del self.keyframes[:count]
        for array in self._tables, self._geometry:
            array[: len(self.keyframes)] = array[count : count + len(self.keyframes)]
        if self.keyframes:
            self._origin_m = self.keyframes[0].pose[:2]

    def refresh_newest(self) -> None:
        """Take in what the newest keyframe has heard since."""
        keyframe, index = self.keyframes[-1], len(self.keyframes) - 1
        self._tables[index] = keyframe.novelty * np.log(keyframe.likelihood())
        precision = keyframe.novelty * keyframe.diffuseness_precision
        self._geometry[index] = _geometry(keyframe, precision)

    def draw_prior(self, count: int, rng: np.random.Generator) -> Array:
        """Particles (11, count): the rows `XY`, then the `GAUSSIAN` ones."""
        distance = self._range_m * np.exp(_RANGE_SPREAD * rng.standard_normal(count))
        azimuth = (np.arange(count) + rng.random()) * (2 * np.pi / count)
        position = self._origin_m[:, None] + distance * [np.cos(azimuth), np.sin(azimuth)]
        return np.vstack([position, self._sigmas * rng.standard_normal((len(self._sigmas), count))])

    def log_prior(self, particles: Array) -> Array:
        """Up to a constant."""
        log_distance = np.log(np.hypot(*(particles[XY] - self._origin_m[:, None])) / self._range_m)
        gaussian = np.sum((particles[GAUSSIAN] / self._sigmas) ** 2, axis=0)
        return -(gaussian + (log_distance / _RANGE_SPREAD) ** 2) / 2 - 2 * log_distance

    def log_likelihood(self, particles: Array, driven: Array, first: int = 0) -> Array:
        """Of the arrays' positions and the keyframes from `first` on, at the odometry `driven`."""
        keyframes = slice(first, len(self.keyframes))
        geometry = self._geometry[keyframes]
        bearings, distance_m = _look_up(self._tables[keyframes], geometry, particles, driven)
        diffuseness, precision = np.array(
            [geometry["diffuseness"], geometry["precision"]], np.float32
        )
        base, per_metre = (particles[DIFFUSENESS_LINE] + _DIFFUSENESS_MEANS).astype(np.float32)
        miss = base + np.maximum(per_metre, 0) * np.minimum(distance_m, 6) - diffuseness[:, None]
        from_arrays = self.measurements.log_likelihood(particles[XY])
        return bearings.sum(axis=0) - (precision / 2) @ (miss * miss) + from_arrays


def keyframe_likelihood(keyframe: Keyframe, table: Array, particles: Array, driven: Array) -> Array:
    """The entry (n,) of `table` that each particle points to from `keyframe`."""
    return _look_up(table[None], _geometry(keyframe)[None], particles, driven)[0][0]


def _geometry(keyframe: Keyframe, precision: float = 0.0) -> Array:
    row = keyframe.position_m, keyframe.pose[2], keyframe.driven, keyframe.diffuseness, precision
    return np.array(row, _GEOMETRY)


def _look_up(
    tables: Array, geometry: Array, particles: Array, driven: Array
) -> tuple[Array, Array]:
    """The entries (keyframes, particles) that each particle points to, and its distances."""
    # Each coordinate in a keyframe's frame is linear in these, which makes it one matrix product.
    # They are relative to the newest keyframe, to keep float32 exact on maps with a far origin.
    centre = geometry["position_m"][-1]
    x, y = particles[XY] - centre[:, None]
    error, stretch = particles[TURN_ERROR], particles[DISTANCE_ERROR]
    terms = np.array([x, y, np.ones_like(x), error * x, error * y, error, stretch], np.float32)
    px, py = (geometry["position_m"] - centre).T
    cos, sin = np.cos(geometry["yaw"]), np.sin(geometry["yaw"])
    since = driven - geometry["driven"]
    turn, (dx, dy) = since[:, TURN], since[:, SHIFT].T
    mx, my = (since[:, MOMENT] - turn[:, None] * centre).T
    zero = np.zeros_like(turn)
    east = np.stack([zero + 1, zero, -px, zero, turn, -my, -dx], axis=1)
    north = np.stack([zero, zero + 1, -py, -turn, zero, mx, -dy], axis=1)
    ahead = (cos[:, None] * east + sin[:, None] * north).astype(np.float32) @ terms
    left = (cos[:, None] * north - sin[:, None] * east).astype(np.float32) @ terms

    height = particles[HEIGHT].astype(np.float32)
    offset, yaw, size, roll = particles[HEAD_ERRORS].astype(np.float32)
    distance_m = np.sqrt(ahead * ahead + left * left + (height * height + 1e-6))
    inverse = 1 / distance_m
    side = left * inverse
    lateral = np.arcsin(np.clip(side, -1, 1))
    lateral += offset + (yaw * ahead + roll * height) * inverse + size * side
    step = np.clip(lateral * np.float32(STEPS_PER_RAD) + LATERAL_STEPS / 2, 0, LATERAL_STEPS - 1)
    index = step.astype(np.int32) + (ahead < 0) * np.int32(LATERAL_STEPS)
    index += np.arange(len(tables), dtype=np.int32)[:, None] * (2 * LATERAL_STEPS)
    return tables.ravel().take(index), distance_m
