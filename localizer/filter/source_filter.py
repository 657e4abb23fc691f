"""The belief in one source that stays put: a posterior, and the particles that stand for it."""

import numpy as np

from audition_core.typing import Array
from localizer.belief import Belief, covering_covariance, systematic_draw
from localizer.filter.hypotheses import hypotheses
from localizer.filter.keyframes import Keyframe
from localizer.filter.particle_filter import ParticleFilter
from localizer.filter.particles import SLIP, SLIP_S, XY, XYZ
from localizer.filter.posterior import Posterior
from localizer.filter.source_motion import SourceMotion
from localizer.filter.stretches import IN_SIGHT
from localizer.settings import LocalizerSettings
from localizer.walls.surroundings import Surroundings

_SECOND_SIDE_RAD = np.radians(35)


class SourceFilter:
    """Its estimate is the likeliest mode, with an ellipse that holds 95% of all modes."""

    def __init__(
        self,
        settings: LocalizerSettings,
        motion: SourceMotion,
        surroundings: Surroundings,
        rng: np.random.Generator,
    ) -> None:
        self._motion, self._surroundings = motion, surroundings
        self._posterior = Posterior(settings)
        self._filter = ParticleFilter(self._posterior, settings.particles, rng)
        self._belief: Belief | None = None
        self._two_sides: bool | None = None

    @property
    def keyframes(self) -> list[Keyframe]:
        """What it has heard, and still keeps."""
        return self._posterior.keyframes

    def follow(self, step: Array) -> None:
        """Move on by a `step` of odometry's sums."""
        self._filter.follow_odometry(step)
        self._belief = None

    def hear(self, observation: Keyframe) -> None:
        """Take one more observation."""
        if not self.keyframes:
            self.restart([observation])
            return
        elapsed_s = max(observation.time_s - self.keyframes[-1].time_s, 0.0)
        self._filter.diffuse(self._motion.covariance(elapsed_s))
        self._filter.hear(observation, self._surroundings.walls)
        self._belief = self._two_sides = None

    def restart(self, observations: list[Keyframe]) -> None:
        """Believe in these alone."""
        self._filter.restart(observations, self._surroundings.walls())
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

    def belief(self) -> Belief:
        """There must be a keyframe."""
        if self._belief is None:
            particles, weights = self._filter.particles[XYZ].T.copy(), self._filter.weights
            self._belief = belief_of(particles, weights, self.keyframes[-1].position_m)
        return self._belief

    def corrected(self, poses: Array, driven: Array) -> Array:
        """Past `poses` (k, 3), with odometry's sums `driven` (k, 8), less its errors since."""
        particles, weights = self._filter.particles, self._filter.weights
        probes = np.repeat((particles @ weights)[:, None], 2, axis=1)
        slips = weights * particles[SLIP] ** 2
        probes[SLIP_S] = slips @ particles[SLIP_S] / slips.sum()
        probes[XY] = poses[-1, :2, None] + [[0, 1], [0, 0]]
        ahead, left = self._posterior.as_seen_from(poses, driven, probes)
        origins, axes = (ahead + 1j * left).astype(complex).T
        headings = np.conj(axes - origins) / np.abs(axes - origins)
        places = complex(*poses[-1, :2]) - origins * headings
        yaws = poses[:, 2] + np.angle(headings * np.exp(-1j * poses[:, 2]))
        return np.column_stack([places.real, places.imag, yaws])

    def strain(self) -> float:
        """In nats, how unlikely the errors of odometry are with which it explains the sound."""
        return self._posterior.prior.strain(self._filter.particles @ self._filter.weights)

    def in_sight(self) -> float:
        """The chance that nothing stood in the way when it was last heard. With no walls, 1."""
        if not self._posterior.walls:
            return 1.0
        table = self._posterior.stretches[-1].at(self._filter.particles[XY])
        return float(self._filter.weights @ table[:, IN_SIGHT])

    def heard_from_two_sides(self) -> bool:
        """A mirror image or a door's edge can be heard clearly, but not in sight from two sides.

        Fixed arrays that have found a source there are a second side.
        """
        if self._two_sides is None:
            belief = self.belief()
            some = systematic_draw(belief.weights, 16, np.random.default_rng(0))
            widest = self._posterior.widest_angle(
                self._filter.particles[:, some], belief.position_m
            )
            seen = self._posterior.measurements.bear_out(belief.position_m)
            self._two_sides = seen or widest > _SECOND_SIDE_RAD
        return self._two_sides


def belief_of(particles_m: Array, weights: Array, listener_m: Array) -> Belief:
    """With the likeliest mode for its position."""
    best = hypotheses(particles_m, weights, listener_m)[0]
    position_m = np.array([best["x"], best["y"]])
    covariance = covering_covariance(particles_m[:, :2] - position_m, weights)
    return Belief(particles_m, weights, position_m, covariance)
