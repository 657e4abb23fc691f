"""What is believed of a source and of the robot's errors before any sound."""

import numpy as np

from audition_core.typing import Array
from localizer.filter.particles import (
    GAUSSIAN,
    HEIGHT,
    ODOMETRY,
    RIG,
    ROWS,
    SLIP,
    SLIP_S,
    XY,
)
from localizer.settings import LocalizerSettings

# Of `RIG`, in `head_sigma_deg`. A radian stands for a metre of the mount's place.
_RIG_SIGMAS = np.array([0.45, 0.9, 1.2, 0.6, 0.7, 0.5, 0.5, 2.2])
_RIG_FREEDOM = 3
# The kinds of rig, each with its share, the scales of its head's and its mount's errors, and its
# mean size error: as it is said to be; another head; a mount that was not measured; and two bare
# microphones that are taken for a head, whose delays are a fifth shorter.
_KINDS = np.array([[0.5, 0.8, 0.7, 0], [0.06, 3, 2, 0], [0.36, 0.8, 3, 0], [0.08, 2, 3, -0.2]])
_OF_THE_MOUNT = np.array([0, 1, 0, 0, 1, 1, 1, 0])
_OF_SIZE = np.eye(len(_RIG_SIGMAS))[2]
_DIFFUSENESS_SIGMA_PER_M = 0.06
_PROPAGATION_SIGMAS = (2.2, 1.2)
_RANGE_SPREAD = 0.7  # Of the logarithm of the distance.
# The shares of sources near the ears' height, at a mouth's, and anywhere up to the ceiling.
_NEAR_THE_EARS, _AT_A_MOUTH, _AT_ANY_HEIGHT = 0.3, 0.4, 0.3
_MOUTH_M = 1.35  # Between sitting and standing.
_ODOMETRY_SCALES, _ODOMETRY_FREEDOM = np.array([[0.5], [0.25], [0.6]]), 2
_SLIP_RAD = np.radians(8)
_SLIP_EVERY_S = 100.0
_RANDOM_WALK_RAD = np.radians(0.2)  # Of the heading, in a second.


class Heights:
    """Of a source over the ears."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._ears_m, self._ceiling_m = settings.ear_height_m, settings.ceiling_m
        self._sigma_m = settings.height_sigma_m

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """In metres (count,). What would fall below the floor is mirrored in it."""
        kinds = rng.random(count)
        middles_m = np.where(kinds < _NEAR_THE_EARS, self._ears_m, _MOUTH_M)
        near_m = np.abs(middles_m + self._sigma_m * rng.standard_normal(count))
        anywhere = kinds > _NEAR_THE_EARS + _AT_A_MOUTH
        return np.where(anywhere, self._ceiling_m * rng.random(count), near_m) - self._ears_m

    def density(self, heights_m: Array) -> Array:
        """For each metre."""
        up_m = heights_m + self._ears_m
        middles_m = np.array([self._ears_m, -self._ears_m, _MOUTH_M, -_MOUTH_M])[:, None]
        near = np.repeat([_NEAR_THE_EARS, _AT_A_MOUTH], 2) @ _normal(
            up_m - middles_m, self._sigma_m
        )
        return (near + _AT_ANY_HEIGHT * (up_m < self._ceiling_m) / self._ceiling_m) * (up_m >= 0)


class Prior:
    """Centred on `origin_m`. `window_s` is the part of odometry's clock in which a slip matters."""

    def __init__(self, settings: LocalizerSettings) -> None:
        self._range_m, self.heights = settings.typical_range_m, Heights(settings)
        self._sigmas = np.array([_DIFFUSENESS_SIGMA_PER_M, *_PROPAGATION_SIGMAS])[:, None]
        bias_rad_s = np.radians(settings.gyro_bias_sigma_deg_s)
        sigmas = [settings.turn_sigma, bias_rad_s, settings.distance_sigma]
        self._odometry_scales = _ODOMETRY_SCALES * np.array(sigmas)[:, None]
        scales = _KINDS[:, 1 + _OF_THE_MOUNT]
        self._rig_sigmas = np.radians(settings.head_sigma_deg) * _RIG_SIGMAS * scales
        self._rig_means = np.outer(_KINDS[:, -1], _OF_SIZE)
        self.origin_m: Array = np.zeros(2)
        self.window_s = (0.0, 0.0)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Particles (ROWS, count)."""
        particles = np.empty((ROWS, count))
        distance = self._range_m * np.exp(_RANGE_SPREAD * rng.standard_normal(count))
        azimuth = ((np.arange(count) + rng.random()) * (2 * np.pi / count)).astype(np.float32)
        particles[XY] = self.origin_m[:, None] + distance * [np.cos(azimuth), np.sin(azimuth)]
        particles[HEIGHT] = self.heights.draw(count, rng)
        particles[SLIP] = self.draw_slips(count, rng)
        particles[SLIP_S] = rng.uniform(*self.window_s, count)
        particles[GAUSSIAN] = self._sigmas * rng.standard_normal((len(self._sigmas), count))
        particles[ODOMETRY] = self._odometry_scales * rng.standard_t(_ODOMETRY_FREEDOM, (3, count))
        kinds = np.searchsorted(np.cumsum(_KINDS[:-1, 0]), rng.random(count))
        scales = np.sqrt(_RIG_FREEDOM / rng.chisquare(_RIG_FREEDOM, count))
        errors = self._rig_sigmas[kinds].T * scales * rng.standard_normal((len(_RIG_SIGMAS), count))
        particles[RIG] = errors + self._rig_means[kinds].T
        return particles

    def draw_slips(self, count: int, rng: np.random.Generator) -> Array:
        """The row `SLIP` alone."""
        chance, walk_rad = self._slips()
        sigmas = np.where(rng.random(count) < chance, _SLIP_RAD, walk_rad)
        return sigmas * rng.standard_normal(count)

    def log_density(self, particles: Array) -> Array:
        """Up to a constant. It is a product over the rows, so some may be drawn afresh alone."""
        rig = self._rig_density(particles[RIG])
        errors = np.sum((particles[GAUSSIAN] / self._sigmas) ** 2, axis=0)
        height = self.heights.density(particles[HEIGHT])
        return (
            self.log_density_of_place(particles[XY])
            - errors / 2
            - self._odometry_strain(particles)
            + np.log(rig * height * self.slip_density(particles) + 1e-300)
        )

    def slip_density(self, particles: Array) -> Array:
        """Of the row `SLIP` alone."""
        (chance, walk_rad), slips = self._slips(), particles[SLIP]
        return (1 - chance) * _normal(slips, walk_rad) + chance * _normal(slips, _SLIP_RAD)

    def strain(self, particle: Array) -> float:
        """Minus the log density of one particle's (ROWS,) errors of odometry, from the peak."""
        slip = min((particle[SLIP] / self._slips()[1]) ** 2, 4 + (particle[SLIP] / _SLIP_RAD) ** 2)
        return float(self._odometry_strain(particle[:, None])[0] + slip / 2)

    def log_density_of_place(self, points_m: Array) -> Array:
        """Of points (2, n) alone."""
        log_distance = np.log(self._squares(points_m) + 1e-18) / 2
        return -((log_distance / _RANGE_SPREAD) ** 2) / 2 - 2 * log_distance

    def evened_out(self, points_m: Array) -> Array:
        """The log factor that makes all floor within twice the typical range about equally likely.

        Walls then bound the belief, which otherwise only the prior on distance does.
        """
        squares = self._squares(points_m) / 4
        return np.minimum(
            -np.log1p(squares * squares * squares) - self.log_density_of_place(points_m), 5
        )

    def _odometry_strain(self, particles: Array) -> Array:
        squares = (particles[ODOMETRY] / self._odometry_scales) ** 2
        return (
            np.log(np.prod(1 + squares / _ODOMETRY_FREEDOM, axis=0)) * (_ODOMETRY_FREEDOM + 1) / 2
        )

    def _rig_density(self, errors: Array) -> Array:
        """A mixture of Student's t, up to a constant."""
        precisions, means = self._rig_sigmas**-2, self._rig_means
        squares = precisions @ (errors * errors) - 2 * (precisions * means) @ errors
        squares += np.sum(precisions * means * means, axis=1, keepdims=True)
        logs = np.log(1 + squares / _RIG_FREEDOM) * (-(_RIG_FREEDOM + len(errors)) / 2)
        return _KINDS[:, 0] / self._rig_sigmas.prod(axis=1) @ np.exp(logs)

    def _squares(self, points_m: Array) -> Array:
        """The squared distances from the origin, in typical ranges."""
        x, y = points_m[0] - self.origin_m[0], points_m[1] - self.origin_m[1]
        return (x * x + y * y) / self._range_m**2

    def _slips(self) -> tuple[float, float]:
        """The chance of a slip in the window, and otherwise the size of the random walk."""
        length_s = self.window_s[1] - self.window_s[0] + 0.1
        return -np.expm1(-length_s / _SLIP_EVERY_S), _RANDOM_WALK_RAD * np.sqrt(length_s)


def _normal(values: Array, sigma: float) -> Array:
    return np.exp(-np.minimum((values / sigma) ** 2, 400) / 2) / (sigma * np.sqrt(2 * np.pi))
