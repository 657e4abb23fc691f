"""The posterior over the source and the robot's own errors, given the keyframes so far."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Aperture, Tells
from localizer.filter.likelihood.array_measurements import ArrayMeasurements
from localizer.filter.likelihood.bearings import LATERAL_STEPS, entries
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.likelihood.path_mixture import mixed_paths
from localizer.filter.likelihood.stretches import Stretch
from localizer.filter.odometry import CLOCK, SUMS, as_seen_from
from localizer.filter.particles import (
    DIFFUSENESS_LINE,
    HEAD_ERRORS,
    HEIGHT,
    MOUNT_ERROR,
    SLIP_S,
    XY,
)
from localizer.filter.prior import Prior
from localizer.settings import LocalizerSettings
from localizer.walls.paths import PLACES
from localizer.walls.walls import Walls

_GEOMETRY = np.dtype([("pose", "f8", 3), ("driven", "f8", SUMS)])
_MAX_KEYFRAMES, _MAX_STRETCHES = 110, 30
REVISABLE_S = 45.0  # For so long, a stretch may still be given other sound.
_FADING_S = 60.0  # Of an older one's worth, as odometry errs in more ways than the particles hold.
_PATH_STEPS = 512
# The distance cue: diffuseness = a + b * distance. The room's a and b are estimated too.
_DIFFUSENESS_MEANS = np.array([[0.0], [0.1]])
_DIFFUSENESS_SIGMA = 0.25  # Of the part of its error that a stretch's keyframes share.
_ELEVATION_SIGMA = 0.05  # Likewise. Mostly the floor's and the ceiling's echoes.
_STEEPER = 0.97  # To a level array, both of those seem to come from above the source.
_STRAY_ELEVATION = 0.02
_MISFIT_AT_THE_SIDE = 3.0  # The diffuseness that a head of another size adds, for its error.
_CLEAR = 0.4  # With no walls known, sound that is more diffuse may have been round a corner.
_ROUGHNESS = 0.7  # Tempers the rough posterior, which must miss no mode of the true one.


class Posterior:
    """Keeps the newest keyframes, so that a particle can be judged against all of them again.

    `driven` holds odometry's running sums now.
    """

    def __init__(self, settings: LocalizerSettings) -> None:
        self.prior = Prior(settings)
        self.stretches: list[Stretch] = []
        self.keyframes: list[Keyframe] = []
        self.measurements = ArrayMeasurements()
        self.walls: Walls | None = None
        self.driven: Array = np.zeros(SUMS)
        self._tables: Array = np.zeros((0, 2, LATERAL_STEPS), np.float32)
        self._geometry: Array = np.zeros(0, _GEOMETRY)
        self._path: tuple[float, float, Array] | None = None

    @property
    def ends_s(self) -> Array:
        """When each stretch was last heard."""
        return np.array([each.keyframes[-1].time_s for each in self.stretches])

    def follow(self, driven: Array) -> None:
        """Take odometry's sums now."""
        self.driven = driven
        oldest = self.keyframes[0].driven if self.keyframes else self.driven
        self.prior.window_s = oldest[CLOCK], self.driven[CLOCK]

    def make_room(self) -> None:
        """If there are too many stretches, drop those of the old ones that tell least."""
        while len(self.keyframes) > _MAX_KEYFRAMES or len(self.stretches) > _MAX_STRETCHES:
            ages_s = self.keyframes[-1].time_s - self.ends_s
            old = self.stretches[: max(int(np.sum(ages_s > REVISABLE_S)), 1)]
            worths = np.exp(-ages_s[: len(old)] / _FADING_S) * [each.clarity for each in old]
            index = int(worths.argmin())
            first = sum(len(each.keyframes) for each in old[:index])
            rows = slice(first, first + len(self.stretches.pop(index).keyframes))
            del self.keyframes[rows]
            self._tables = np.delete(self._tables, rows, axis=0)
            self._geometry = np.delete(self._geometry, rows)
            self.prior.origin_m, self._path = self.keyframes[0].pose[:2], None

    def clear(self) -> None:
        """Drop all keyframes."""
        self.stretches, self.keyframes = [], []

    def begins_a_stretch(self, observation: Keyframe) -> bool:
        """Whether `hear` would."""
        return not self.stretches or not (
            self._joins_newest(observation) or self.stretches[-1].takes(observation)
        )

    def hear(self, observations: Iterable[Keyframe]) -> None:
        """Add each to the newest keyframe if it is from there, or begin a new one."""
        first = max(len(self.keyframes) - 1, 0)
        self._add(observations)
        self._tabulate(first)

    def revise(self, index: int, observations: Iterable[Keyframe]) -> None:
        """Put these in place of one stretch. They may make several, or none."""
        later, self.stretches = self.stretches[index + 1 :], self.stretches[:index]
        first = sum(len(stretch.keyframes) for stretch in self.stretches)
        del self.keyframes[first:]
        self._add(observations)
        if later:
            self._close_newest()
        self.stretches += later
        self.keyframes += [keyframe for stretch in later for keyframe in stretch.keyframes]
        self.prior.origin_m = self.keyframes[0].pose[:2]
        self._tabulate(first)

    def look_again(self, walls: Walls, indices: Iterable[int]) -> None:
        """Predict these stretches' paths anew. A `hear` must follow."""
        self.walls = walls
        for index in indices:
            self.stretches[index].look(walls, self.stretches[:index])
            if self.stretches[index].closed:
                self.stretches[index].close()

    def pivots_m(self, clock_s: Array) -> Array:
        """Where the head was (2, n) at these times of odometry's clock."""
        if self._path is None:  # At even times, since a search for each particle is slow.
            geometry = self._geometry
            times_s = geometry["driven"][:, CLOCK]
            step_s = (times_s[-1] - times_s[0] + 1e-9) / (_PATH_STEPS - 1)
            even_s = times_s[0] + step_s * np.arange(_PATH_STEPS)
            places_m = [np.interp(even_s, times_s, geometry["pose"][:, axis]) for axis in (0, 1)]
            self._path = times_s[0] - step_s / 2, step_s, np.array(places_m)
        start_s, step_s, path_m = self._path
        return path_m.take(((clock_s - start_s) / step_s).astype(int), axis=1, mode="clip")

    def log_likelihood(self, particles: Array) -> Array:
        """Of all that has been heard and seen."""
        sounds = self.stretch_log_likelihood(particles, 0, len(self.stretches))
        return sounds + self.log_likelihood_of_place(particles[XY])

    def log_likelihood_of_place(self, points_m: Array) -> Array:
        """Of what the arrays and the map say about points (2, n)."""
        from_arrays = np.zeros(points_m.shape[1]) + self.measurements.log_likelihood(points_m)
        if not self.walls:
            return from_arrays
        floor = self.walls.log_prior(points_m[0] + 1j * points_m[1])
        return from_arrays + floor + self.prior.evened_out(points_m)

    def stretch_log_likelihood(self, particles: Array, first: int, end: int) -> Array:
        """Of the stretches from `first` to before `end`."""
        if first >= min(end, len(self.stretches)):
            return np.zeros(particles.shape[1])
        return self.by_path(particles, first, end)[0].sum(axis=0, dtype=float)

    def by_path(self, particles: Array, first: int, end: int) -> tuple[Array, Array]:
        """Each stretch's log-likelihood (s, n), and whether it heard the source in plain sight."""
        stretches = self.stretches[first:end]
        bounds = np.cumsum([0] + [len(each.keyframes) for each in self.stretches[:end]])[first:]
        rows, starts = slice(bounds[0], bounds[-1]), bounds[:-1] - bounds[0]
        geometry = self._geometry[rows]
        ahead, left = self.as_seen_from(geometry["pose"], geometry["driven"], particles)
        apertures = [each.aperture for each in self.keyframes[rows]]
        bearings = _look_up(self._tables[rows], apertures, ahead, left, particles)
        members = np.arange(len(bearings)) >= starts[:, None]
        members[:-1] &= ~members[1:]
        sharp = members.astype(np.float32) @ bearings

        middles = starts + [stretch.middle for stretch in stretches]
        ahead, left = ahead[middles], left[middles]
        fit, raised = _fits_of_place(stretches, ahead, left, particles)
        if not self.walls:
            clear = np.array([[stretch.diffuseness[0] < _CLEAR] for stretch in stretches])
            return sharp + np.log(fit) + raised, np.broadcast_to(clear, sharp.shape)
        headings = np.exp(1j * self._geometry["pose"][rows, 2][middles, None]).astype(np.complex64)
        offsets = (ahead + 1j * left) * headings
        heard, in_sight = mixed_paths(stretches, offsets, sharp, fit, particles)
        return heard + raised, in_sight

    def widest_angle(self, particles: Array, source_m: Array) -> float:
        """Between the sides from which most of `particles` were heard in plain sight."""
        shares = self.by_path(particles, 0, len(self.stretches))[1].mean(axis=1)
        in_sight = np.repeat(shares > 0.5, [len(each.keyframes) for each in self.stretches])
        x, y = (self._geometry["pose"][in_sight, :2] - source_m).T
        sides = np.arctan2(y, x).astype(np.float32)
        return float(np.pi - np.abs(np.abs(sides[:, None] - sides) - np.pi).min(initial=np.pi))

    def rough(self) -> tuple[complex, Array]:
        """A centre, and the chance (places,) of each place round it, to propose particles from."""
        centre = complex(*self.keyframes[-1].position_m)
        places_m = np.array([PLACES.real + centre.real, PLACES.imag + centre.imag])
        heard = np.sum([stretch.rough_log_likelihood(centre) for stretch in self.stretches], axis=0)
        log_chance = _ROUGHNESS * heard.ravel() + self.log_likelihood_of_place(places_m)
        log_chance += self.prior.log_density_of_place(places_m)
        chance = np.exp(log_chance - log_chance.max())
        return centre, 0.95 * chance / chance.sum() + 0.05 / len(chance)

    def as_seen_from(self, poses: Array, driven: Array, particles: Array) -> tuple[Array, Array]:
        """How far ahead and left (k, n) each source was, at `poses` with the sums `driven`."""
        clock_s = particles[SLIP_S]
        slipped = driven[:, CLOCK, None] < clock_s
        return as_seen_from(poses, self.driven - driven, particles, self.pivots_m(clock_s), slipped)

    def _joins_newest(self, observation: Keyframe) -> bool:
        if not self.stretches or self.stretches[-1].closed:
            return False
        newest, pose = self.keyframes[-1], np.append(observation.position_m, observation.pose[2])
        alike = (newest.steady, newest.aperture) == (observation.steady, observation.aperture)
        return alike and newest.reaches(pose)

    def _add(self, observations: Iterable[Keyframe]) -> None:
        for observation in observations:
            if self._joins_newest(observation):
                self.keyframes[-1].absorb(observation)
            else:
                self._begin_keyframe(observation)
        if self.stretches and not self.stretches[-1].closed:
            self.stretches[-1].refresh()

    def _begin_keyframe(self, keyframe: Keyframe) -> None:
        if not self.keyframes:
            self.prior.origin_m = keyframe.pose[:2]
        earlier = np.array([each.pose for each in self.keyframes]).reshape(-1, 3)
        keyframe.novelty = 1 / (1 + keyframe.shared_error(earlier[:, :2], earlier[:, 2]).sum())
        self.keyframes.append(keyframe)
        if self.stretches and self.stretches[-1].takes(keyframe):
            self.stretches[-1].keyframes.append(keyframe)
        else:
            self._close_newest()
            self.stretches.append(Stretch(keyframe))
            if self.walls:
                self.stretches[-1].look(self.walls, self.stretches[:-1])

    def _close_newest(self) -> None:
        if self.stretches and not (newest := self.stretches[-1]).closed:
            if self.walls and not newest.middle and len(newest.keyframes) > 2:
                newest.look(self.walls, self.stretches[:-1])
            newest.close()

    def _tabulate(self, first: int) -> None:
        new = self.keyframes[first:]
        tables = [np.float32(each.novelty) * np.log(each.likelihood()[None]) for each in new]
        geometry = [((*each.position_m, each.pose[2]), each.driven) for each in new]
        self._tables = np.concatenate([self._tables[:first], *tables])
        self._geometry = np.concatenate([self._geometry[:first], np.array(geometry, _GEOMETRY)])
        self._path = None


def _fits_of_place(
    stretches: list[Stretch], ahead: Array, left: Array, particles: Array
) -> tuple[Array, Array | float]:
    """For sources (s, n): the diffuseness's likelihood, and the elevation's log.

    The elevation is much the same by any path, so it does not count against the straight one alone.
    """
    heard = np.array([[*each.diffuseness, *each.elevation] for each in stretches], np.float32)
    diffuseness, diffuseness_precision, elevation, elevation_precision = heard.T[..., None]
    above_m = np.array([[each.aperture.centre_m[2]] for each in stretches], np.float32)
    height_m = particles[HEIGHT].astype(np.float32) - above_m
    squares_m2, size = ahead * ahead + left * left, particles[HEAD_ERRORS][2].astype(np.float32)
    distance_m = np.sqrt(squares_m2 + height_m * height_m + 1e-6)
    base, per_metre = (particles[DIFFUSENESS_LINE] + _DIFFUSENESS_MEANS).astype(np.float32)
    expected = base + np.maximum(per_metre, 0) * np.minimum(distance_m, 4)
    misfit = np.array(
        [[_MISFIT_AT_THE_SIDE * (not each.aperture.tells)] for each in stretches], np.float32
    )
    expected += misfit * np.abs(size) * np.square(left / distance_m)
    fit = _student(expected - diffuseness, diffuseness_precision, _DIFFUSENESS_SIGMA)
    if not elevation_precision.any():
        return fit, 0.0
    level = np.array([[Tells.LEVEL in each.aperture.tells] for each in stretches])
    expected = np.where(level, np.sqrt(squares_m2) * _STEEPER, height_m) * (1 + size) / distance_m
    raised = _student(expected - elevation, elevation_precision, _ELEVATION_SIGMA)
    novelty = np.array([[each.novelty] for each in stretches], np.float32)
    return fit, novelty * np.log(raised + _STRAY_ELEVATION)


def _student(miss: Array, precision: Array, shared_sigma: float) -> Array:
    """Student's t with four degrees of freedom, and a peak of 1."""
    misfit = 1 + miss * miss * (precision / (1 + precision * shared_sigma**2) / 4)
    return 1 / (misfit * misfit * np.sqrt(misfit))


def _look_up(
    tables: Array, apertures: list[Aperture], ahead: Array, left: Array, particles: Array
) -> Array:
    """The entries (keyframes, particles) that each particle points to."""
    height = particles[HEIGHT].astype(np.float32)
    errors = particles[HEAD_ERRORS].astype(np.float32)
    mount_m = particles[MOUNT_ERROR].astype(np.float32)
    ahead, left = ahead - mount_m[0], left - mount_m[1]
    index, end = np.empty(ahead.shape, np.int32), 0
    for aperture, run in groupby(apertures):  # They differ only once a microphone has failed.
        rows = slice(end, end := end + len(list(run)))
        above = height - aperture.centre_m[2]
        index[rows] = entries(aperture, ahead[rows], left[rows], above, errors)
    index += np.arange(len(tables), dtype=np.int32)[:, None] * (2 * LATERAL_STEPS)
    return tables.ravel().take(index)
