"""The belief in one source that stays put: a posterior, and the particles that stand for it."""

import numpy as np

from audition_core.typing import Array
from localizer.belief import Belief, covering_covariance, systematic_draw
from localizer.filter.echo_pull import HALF_AXES, mean_pull_m, pulls_m
from localizer.filter.hypotheses import likeliest_m
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.odometry import TURNS, Odometer
from localizer.filter.particle_filter import ParticleFilter
from localizer.filter.particles import SLIP, SLIP_S, XY, XYZ
from localizer.filter.posterior import Posterior
from localizer.filter.relays import Relays
from localizer.filter.source_motion import SourceMotion
from localizer.settings import LocalizerSettings
from localizer.walls.surroundings import Surroundings

_SECOND_SIDE_RAD = np.radians(35)
# Sound waits until it adds this share to the weight of all that was heard. The share falls to 0
# over that time, or that turn by odometry alone, whose error the belief must keep up with.
_NEWS, _BATCH_S, _BATCH_RAD = 0.2, 1.5, 0.35
# Particles that stand for all, and for another source's sound, which only the odd one explains.
_FEW, _FOR_ANOTHERS = 16, 96


class SourceFilter:
    """Its estimate is the likeliest mode, with an ellipse that holds 95% of all modes."""

    def __init__(
        self,
        settings: LocalizerSettings,
        motion: SourceMotion,
        surroundings: Surroundings,
        odometer: Odometer,
        rng: np.random.Generator,
    ) -> None:
        self._motion, self._surroundings, self._odometer = motion, surroundings, odometer
        self._posterior = Posterior(settings)
        self._filter = ParticleFilter(self._posterior, settings.particles, rng)
        self._relays = Relays(rng)
        self._waiting: list[Keyframe] = []
        self._updated_s = -np.inf
        self._belief: Belief | None = None
        self._two_sides: bool | None = None
        self.pull_m = 0.0
        """The part of the belief's long half-axis that allows for the pull of echoes."""

    @property
    def keyframes(self) -> list[Keyframe]:
        """What it has heard, and still keeps."""
        return self._posterior.keyframes

    @property
    def knows_walls(self) -> bool:
        """Whether its places may be hidden, and heard by echoes."""
        return bool(self._posterior.walls)

    def hear(self, observation: Keyframe) -> None:
        """Queue an observation for `update`. There must have been a `restart`."""
        self._waiting.append(observation)

    def update(self) -> None:
        """Catch up with the odometer and the sound, once that may change the belief."""
        waiting, time_s = self._waiting, self._odometer.time_s
        turn = abs(self._odometer.driven[TURNS.start] - self._posterior.driven[TURNS.start])
        patience = 1 - max((time_s - self._updated_s) / _BATCH_S, turn / _BATCH_RAD)
        if patience > 0 and _weight(waiting) <= _NEWS * patience * _weight(self.keyframes):
            return
        self._waiting, self._updated_s = [], time_s
        self._follow()
        if waiting:
            elapsed_s = max(waiting[-1].time_s - self.keyframes[-1].time_s, 0.0)
            self._filter.diffuse(self._motion.covariance(elapsed_s))
            self._filter.hear(waiting, self._surroundings.walls)
            self._belief = self._two_sides = None

    @property
    def ends_s(self) -> Array:
        """When each stretch ends. The last has no end."""
        return np.append(self._posterior.ends_s[:-1], np.inf)

    def revise(self, index: int, observations: list[Keyframe], steady: bool) -> None:
        """Take these in place of one stretch's sound of their kind, unless nothing is then left."""
        stretches = self._posterior.stretches
        observations += [each for each in stretches[index].keyframes if each.steady != steady]
        if observations or len(stretches) > 1:
            if index == len(stretches) - 1:
                self._waiting = [each for each in self._waiting if each.steady != steady]
            self._filter.revise(index, sorted(observations, key=lambda each: each.time_s))
            self._belief = self._two_sides = None

    def restart(self, observations: list[Keyframe]) -> None:
        """Believe in these alone."""
        self._follow()
        self._filter.restart(observations, self._surroundings.walls())
        self._waiting, self._updated_s = [], self._odometer.time_s
        self._belief = self._two_sides = None

    def add_measurements(
        self, time_s: float, points_m: Array, covariances: Array, *, sounding: bool
    ) -> None:
        """Take positions (n, 2) that something else has found, while this source is `sounding`."""
        if len(points_m) or self._posterior.measurements.has_stale(time_s):
            self._filter.add_measurements(time_s, points_m, covariances, sounding)
            self._belief = self._two_sides = None

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Equally likely places (count, 3)."""
        return self._filter.particles[XYZ, systematic_draw(self._filter.weights, count, rng)].T

    def some_places_m(self) -> Array:
        """As `draw`, but the same few until the belief changes."""
        return self._some()[XYZ].T

    def belief(self) -> Belief:
        """There must be a keyframe."""
        if self._belief is None:
            particles, weights = self._filter.particles[XYZ].T.copy(), self._filter.weights
            walls, newest = self._posterior.walls, self.keyframes[-1]
            median_m = np.sort(self._filter.particles[XYZ])[:, len(weights) // 2]
            pull_m = mean_pull_m(median_m, self.keyframes, walls)
            particles[:, :2] -= pulls_m(pull_m, len(weights))
            self.pull_m = HALF_AXES * float(np.hypot(*pull_m))
            position_m = likeliest_m(particles, weights, newest.position_m)
            covariance = covering_covariance(particles[:, :2] - position_m, weights)
            self._belief = Belief(particles, weights, position_m, covariance)
            if walls:
                self._belief = self._relays.added(self._belief, walls, self.keyframes, self._legs())
        return self._belief

    def corrected(self, poses: Array, driven: Array) -> Array:
        """Past `poses` (k, 3), with odometry's sums `driven` (k, 8), less its errors since."""
        particles, weights = self._filter.particles, self._filter.weights
        probes = np.repeat((particles @ weights)[:, None], 2, axis=1)
        slips = weights * particles[SLIP] ** 2
        probes[SLIP_S] = slips @ particles[SLIP_S] / slips.sum()
        probes[XY] = poses[-1, :2, None] + [[0, 1], [0, 0]]
        ahead, left = self._posterior.as_seen_from(poses, driven, probes)
        origins, axes = (ahead + 1j * left).T.astype(complex, order="C")
        headings = np.conj(axes - origins) / np.abs(axes - origins)
        places = complex(*poses[-1, :2]) - origins * headings
        yaws = poses[:, 2] + np.angle(headings * np.exp(-1j * poses[:, 2]))
        return np.column_stack([places.real, places.imag, yaws])

    def strain(self) -> float:
        """In nats, how unlikely the errors of odometry are with which it explains the sound."""
        return self._posterior.prior.strain(self._filter.particles @ self._filter.weights)

    def chance_straight(self) -> float:
        """That it was in sight, or only behind low furniture, when last heard. With no walls, 1."""
        if not self.knows_walls:
            return 1.0
        chances = self._posterior.stretches[-1].chance_straight(self._filter.particles)
        return float(self._filter.weights @ chances)

    def log_likelihoods_from(self, *filters: "SourceFilter") -> Array:
        """Of what it has heard, had that come from each one's place, by any path."""
        posterior = self._posterior
        some = np.hstack([each._some(_FOR_ANOTHERS) for each in filters])
        logs = posterior.stretch_log_likelihood(some, 0, len(posterior.stretches))
        return _log_mean(logs.reshape(len(filters), -1))

    def change_point(self, places_m: Array) -> tuple[float, float]:
        """The log odds that its later sound came from one of `places_m` (n, 3), and since when.

        They are the lesser of two: against all of it being from there, and none.
        """
        posterior, own = self._posterior, self._some()
        if len(posterior.stretches) < 2:
            return -np.inf, -np.inf
        moved = np.repeat(own[:, :: _FEW // 4], len(places_m), axis=1)
        moved[XYZ] = np.tile(places_m.T, 4)
        logs = posterior.by_path(np.c_[own, moved], 0, len(posterior.stretches))[0]
        before = np.cumsum(logs, axis=0)[:-1]
        after = logs.sum(axis=0) - before
        if walls := posterior.walls:
            after[:, _FEW:] += walls.log_prior(moved[0] + 1j * moved[1])
        old, new = (_log_mean(x[:, :_FEW]) - _log_mean(x[:, _FEW:]) for x in (before, after))
        last = int(np.argmax(old - new))
        return float(min(old[last], -new[last])), float(posterior.ends_s[last])

    def heard_from_two_sides(self) -> bool:
        """A mirror image or a door's edge can be heard clearly, but not in sight from two sides.

        Fixed arrays that have found a source there are a second side.
        """
        if self._two_sides is None:
            belief = self.belief()
            widest = self._posterior.widest_angle(self._some(), belief.position_m)
            seen = self._posterior.measurements.bear_out(belief.position_m)
            self._two_sides = seen or widest > _SECOND_SIDE_RAD
        return self._two_sides

    def _legs(self) -> Array:
        view = self._surroundings.legs.newest
        return view.legs if view else np.zeros(0)

    def _some(self, count: int = _FEW) -> Array:
        chosen = systematic_draw(self._filter.weights, count, np.random.default_rng(0))
        return self._filter.particles[:, chosen]

    def _follow(self) -> None:
        if self._odometer.driven is not self._posterior.driven:
            self._filter.follow_odometry(self._odometer.driven)
            self._belief = None


def _log_mean(logs: Array) -> Array:
    return np.logaddexp.reduce(logs, axis=-1) - np.log(logs.shape[-1])


def _weight(keyframes: list[Keyframe]) -> float:
    return sum(keyframe.weight for keyframe in keyframes)
