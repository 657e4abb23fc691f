"""From summed bearing evidence to an honest likelihood of the direction.

A likelihood is a table (2, LATERAL_STEPS) whose mean is 1, which is what a listener who heard
nothing would give everywhere. For two ears or a line of microphones it is over front and back, and
the lateral angle from right to left. For an aperture that tells the azimuth, its two halves run on
round the circle from straight behind.
"""

from functools import lru_cache

import numpy as np

from audition_core.geometry import lateral_angle, wrap
from audition_core.geometry.angles import arcsin, arctan2, signed
from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.steering import AZIMUTHS
from localizer.belief import normalized

LATERAL_STEPS = 721
STEPS_PER_RAD = (LATERAL_STEPS - 1) / np.pi
_SIDE_RAD = np.radians(50)  # Bearing errors are twice as large here as straight ahead.
_SHARPNESS = 7.0
_FRONT_BACK_CONFUSION = 0.35
_SIDES = np.array([np.cos(AZIMUTHS) > 0, np.cos(AZIMUTHS) <= 0], np.float32)
_FIRST, _LAST = np.int32(0), np.int32(LATERAL_STEPS - 1)
_NEGLIGIBLE = 1e-7


def even_error_angle(lateral: Array) -> Array:
    """A warp of the lateral angle under which bearing errors are the same size everywhere."""
    return np.arctan(lateral / float(_SIDE_RAD)) * float(_SIDE_RAD)


def turned(values: Array, angle: float) -> Array:
    """What `values` (..., azimuths) are for a head that looks `angle` further to the right."""
    whole, part = divmod(float(angle / AZIMUTHS[1]), 1)
    first = -(int(whole) + 1) % len(AZIMUTHS)
    rolled = np.concatenate([values[..., first:], values[..., : first + 1]], axis=-1)
    return part * rolled[..., :-1] + (1 - part) * rolled[..., 1:]


def bearing_likelihood(
    evidence: Array, weight: float, sigma_deg: float, outliers: float, aperture: Aperture
) -> Array:
    """The table for `evidence` (azimuths,) that is summed over `weight` bins.

    More evidence sharpens it only down to `sigma_deg`, the error that listening on at one pose
    does not average out. With the probability `outliers`, the evidence is about something else.
    """
    return likelihood_of(_SHARPNESS / weight**0.5 * evidence, sigma_deg, outliers, aperture)


def likelihood_of(
    log_likelihood: Array, sigma_deg: float, outliers: float, aperture: Aperture
) -> Array:
    """The same for a `log_likelihood` (azimuths,)."""
    if aperture.turn:
        log_likelihood = turned(log_likelihood, -aperture.turn)
    posterior = normalized(log_likelihood).astype(np.float32)
    likely = np.flatnonzero(posterior > _NEGLIGIBLE)
    sigma_deg = round(4 * sigma_deg) / 4
    if Tells.AZIMUTH in aperture.tells:
        table = (posterior[likely] @ _azimuth_kernel(sigma_deg)[likely]).reshape(2, -1)
    else:
        blurred = (posterior * _SIDES)[:, likely] @ _lateral_kernel(sigma_deg)[likely]
        table = (1 - _FRONT_BACK_CONFUSION) * blurred + _FRONT_BACK_CONFUSION * blurred[::-1]
    return table * np.float32((1 - outliers) * table.size) + np.float32(outliers)


def entries(
    aperture: Aperture, ahead: Array, left: Array, height: Array, errors: Array | None = None
) -> Array:
    """Where in a flattened table the sources at these offsets from the microphones are heard.

    `errors` (5, ...) are as in `particles.HEAD_ERRORS`. A planar array has no delay between the
    ears but may be pitched, and its size shows in the elevation alone.
    """
    if Tells.AZIMUTH in aperture.tells:
        azimuth = arctan2(left, ahead)
        if errors is not None:
            pitch, yaw, _, shape, roll = errors
            skew = shape * ahead * left + height * (roll * ahead + pitch * left)
            azimuth += yaw + skew / (ahead * ahead + left * left + 0.01)
        turns = azimuth * np.float32(0.5 / np.pi) + 0.5
        turns -= np.floor(turns)
        return (turns * np.float32(2 * LATERAL_STEPS - 1e-3)).astype(np.int32)

    ahead, left, height = _about_the_axis(aperture, ahead, left, height)
    inverse = 1 / np.sqrt(ahead * ahead + left * left + (height * height + 1e-6))
    if errors is None:
        lateral = arcsin(left * inverse)
    else:
        offset, yaw, size, shape, roll = errors
        cos = 1 / np.sqrt(1 + yaw * yaw + roll * roll)
        side = (left + yaw * ahead + roll * height) * cos * inverse
        ahead = ahead - yaw * left
        lateral = arcsin((1 + size) * side)
        lateral += offset + (3 * side * side - 1) * side * shape
    lateral *= np.float32(STEPS_PER_RAD)
    lateral += LATERAL_STEPS / 2
    steps = lateral.astype(np.int32).clip(_FIRST, _LAST)
    return steps + (ahead < 0) * np.int32(LATERAL_STEPS)


def apparent_azimuth(aperture: Aperture, ahead: Array, left: Array, height: Array) -> Array:
    """The angle of `AZIMUTHS`, from 0 to 2 pi, at which points in the head's frame are heard."""
    x, y, z = aperture.centre_m
    if x or y or z:
        ahead, left, height = ahead - x, left - y, height - z
    if Tells.AZIMUTH not in aperture.tells:
        ahead, left, height = _about_the_axis(aperture, ahead, left, height)
        ahead = signed(np.sqrt(ahead * ahead + height * height), ahead)
    azimuth = arctan2(left, ahead) + aperture.turn
    return azimuth + (azimuth < 0) * np.float32(2 * np.pi)


def mirrored(poses: Array, places_m: Array) -> Array:
    """`places_m` (n, 2) with front and back exchanged, each for its head of `poses` (n, 3)."""
    ahead = np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    return places_m - 2 * ahead * np.sum((places_m - poses[:, :2]) * ahead, axis=1, keepdims=True)


@lru_cache(maxsize=16)
def confusion(aperture: Aperture, sigma_deg: float) -> Array:
    """(heard, true) over `AZIMUTHS`: what a sure direction says, with a mean of 1 in each row."""
    true = entries(aperture._replace(tilt=0.0), np.cos(AZIMUTHS), np.sin(AZIMUTHS), np.zeros(1))
    sure = 1e3 * np.eye(len(AZIMUTHS))
    rows = np.array([likelihood_of(row, sigma_deg, 0, aperture).take(true) for row in sure])
    return rows / rows.mean(axis=1, keepdims=True)


def _about_the_axis(aperture: Aperture, *offsets: Array) -> tuple[Array, ...]:
    if not (aperture.turn or aperture.tilt):
        return offsets
    ahead, left, height = offsets
    return tuple(x * ahead + y * left + z * height for x, y, z in aperture.basis.tolist())


@lru_cache(maxsize=64)
def _lateral_kernel(sigma_deg: float) -> Array:
    """(azimuths, LATERAL_STEPS)."""
    true = even_error_angle(np.linspace(-np.pi / 2, np.pi / 2, LATERAL_STEPS))
    return _student(even_error_angle(lateral_angle(AZIMUTHS))[:, None] - true, sigma_deg)


@lru_cache(maxsize=32)
def _azimuth_kernel(sigma_deg: float) -> Array:
    """(azimuths, 2 LATERAL_STEPS)."""
    true = (np.arange(2 * LATERAL_STEPS) + 0.5) * (np.pi / LATERAL_STEPS) - np.pi
    return _student(np.pi - np.abs(np.abs(wrap(AZIMUTHS)[:, None] - true) - np.pi), sigma_deg)


def _student(misses: Array, sigma_deg: float) -> Array:
    """With four degrees of freedom. Each row sums to 1."""
    misfit = 1 + np.square(misses / (2 * np.radians(sigma_deg)), dtype=np.float32)
    kernel = 1 / (misfit * misfit * np.sqrt(misfit))
    return kernel / kernel.sum(axis=1, keepdims=True)
