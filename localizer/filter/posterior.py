"""The posterior over the source and the robot's own errors, given the keyframes so far.

A particle is a column of: the source's x, y in the present odometry frame and its height over
the ears; four coefficients of the head model's bearing error; odometry's errors in turns and in
distance; and how the room muddies the evidence, at no distance and for each metre.
"""

import numpy as np

from audition_core.typing import Array
from localizer.filter.array_measurements import ArrayMeasurements
from localizer.filter.bearing_likelihood import LATERAL_STEPS, STEPS_PER_RAD
from localizer.filter.keyframes import Keyframe
from localizer.settings import LocalizerSettings

TURN_ERROR = 7
DISTANCE_ERROR = 8
_MAX_KEYFRAMES = 100
# A delay between the ears, a turned mount, another head size and a tilted mount.
_HEAD_ERRORS = np.array([0.6, 1.2, 1.1, 0.75])
# The distance cue: diffuseness = a + b * distance. The room's a and b are estimated too.
_DIFFUSENESS_MEANS = np.array([[0.0], [0.07]])
_DIFFUSENESS_SIGMAS = (0.07, 0.06)
_RANGE_SPREAD = 0.7  # Of the logarithm of the distance.


class Posterior:
    """Keeps the newest keyframes, so that a particle can be judged against all of them again."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._range_m = settings.typical_range_m
        head = np.radians(settings.head_sigma_deg) * _HEAD_ERRORS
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
        self._geometry = np.zeros((_MAX_KEYFRAMES, 10))

    @property
    def full(self) -> bool:
        """Whether one more keyframe would push the oldest out."""
        return len(self.keyframes) == _MAX_KEYFRAMES

    def add(self, keyframe: Keyframe) -> None:
        """Keep a new keyframe, which says nothing until it is refreshed."""
        if self.full:
            self.forget(1)
        if not self.keyframes:
            self._origin_m = keyframe.pose[:2]
        keyframe.novelty = 1 / (
            1 + keyframe.similarity(self._geometry[: len(self.keyframes), :3]).sum()
        )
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
        self._geometry[index] = _geometry(
            keyframe, keyframe.novelty * keyframe.diffuseness_precision
        )

    def draw_prior(self, count: int, rng: np.random.Generator) -> Array:
        """Particles (11, count)."""
        distance = self._range_m * np.exp(_RANGE_SPREAD * rng.standard_normal(count))
        azimuth = (np.arange(count) + rng.random()) * (2 * np.pi / count)
        position = self._origin_m[:, None] + distance * [np.cos(azimuth), np.sin(azimuth)]
        return np.vstack([position, self._sigmas * rng.standard_normal((len(self._sigmas), count))])

    def log_prior(self, particles: Array) -> Array:
        """Up to a constant."""
        log_distance = np.log(np.hypot(*(particles[:2] - self._origin_m[:, None])) / self._range_m)
        gaussian = np.sum((particles[2:] / self._sigmas) ** 2, axis=0)
        return -(gaussian + (log_distance / _RANGE_SPREAD) ** 2) / 2 - 2 * log_distance

    def log_likelihood(self, particles: Array, driven: Array, first: int = 0) -> Array:
        """Of the arrays' positions and the keyframes from `first` on, at the odometry `driven`."""
        keyframes = slice(first, len(self.keyframes))
        geometry = self._geometry[keyframes]
        bearings, distance_m = _look_up(self._tables[keyframes], geometry, particles, driven)
        diffuseness, precision = geometry[:, 8:].T.astype(np.float32)
        base, per_metre = (particles[DISTANCE_ERROR + 1 :] + _DIFFUSENESS_MEANS).astype(np.float32)
        miss = base + np.maximum(per_metre, 0) * np.minimum(distance_m, 6) - diffuseness[:, None]
        from_arrays = self.measurements.log_likelihood(particles[:2])
        return bearings.sum(axis=0) - (precision / 2) @ (miss * miss) + from_arrays


def keyframe_likelihood(keyframe: Keyframe, table: Array, particles: Array, driven: Array) -> Array:
    """The entry (n,) of `table` that each particle points to from `keyframe`."""
    return _look_up(table[None], _geometry(keyframe)[None], particles, driven)[0][0]


def _geometry(keyframe: Keyframe, diffuseness_precision: float = 0.0) -> Array:
    return np.concatenate(
        [
            keyframe.position_m,
            keyframe.pose[2:],
            keyframe.driven,
            [keyframe.diffuseness, diffuseness_precision],
        ]
    )


def _look_up(
    tables: Array, geometry: Array, particles: Array, driven: Array
) -> tuple[Array, Array]:
    """The entries (keyframes, particles) that each particle points to, and its distances."""
    # Each coordinate in a keyframe's frame is linear in these, which makes it one matrix product.
    # They are relative to the newest keyframe, to keep float32 exact on maps with a far origin.
    centre = geometry[-1, :2]
    x, y = particles[:2] - centre[:, None]
    error, stretch = particles[TURN_ERROR], particles[DISTANCE_ERROR]
    terms = np.stack([x, y, np.ones_like(x), error * x, error * y, error, stretch]).astype(
        np.float32
    )
    px, py = (geometry[:, :2] - centre).T
    cos, sin = np.cos(geometry[:, 2]), np.sin(geometry[:, 2])
    turn = driven[0] - geometry[:, 3]
    mx, my = (driven[1:3] - geometry[:, 4:6] - turn[:, None] * centre).T
    dx, dy = (driven[3:] - geometry[:, 6:8]).T
    zero = np.zeros_like(turn)
    east = np.stack([zero + 1, zero, -px, zero, turn, -my, -dx], axis=1)
    north = np.stack([zero, zero + 1, -py, -turn, zero, mx, -dy], axis=1)
    ahead = (cos[:, None] * east + sin[:, None] * north).astype(np.float32) @ terms
    left = (cos[:, None] * north - sin[:, None] * east).astype(np.float32) @ terms

    height, offset, yaw, size, roll = particles[2:TURN_ERROR].astype(np.float32)
    distance_m = np.sqrt(ahead * ahead + left * left + (height * height + 1e-6))
    inverse = 1 / distance_m
    side = left * inverse
    lateral = np.arcsin(np.clip(side, -1, 1))
    lateral += offset + (yaw * ahead + roll * height) * inverse + size * side
    step = np.clip(lateral * np.float32(STEPS_PER_RAD) + LATERAL_STEPS / 2, 0, LATERAL_STEPS - 1)
    index = step.astype(np.int32) + (ahead < 0) * np.int32(LATERAL_STEPS)
    index += np.arange(len(tables), dtype=np.int32)[:, None] * (2 * LATERAL_STEPS)
    return tables.ravel().take(index), distance_m
