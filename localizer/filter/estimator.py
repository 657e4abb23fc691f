"""The default estimator: per-band bearing evidence, by keyframe, in a particle filter."""

import numpy as np

from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.evidence.onsets import TELLING_WEIGHT, adds_up, has_direction
from binaural_frontend.evidence.steady import LAG_FRAMES
from localizer.belief import Belief, HeadAt, covering_covariance, systematic_draw
from localizer.filter.keyframes import Keyframe
from localizer.filter.odometry import CLOCK, SUMS, step_of
from localizer.filter.particle_filter import ParticleFilter
from localizer.filter.particles import XY, XYZ
from localizer.filter.posterior import Posterior
from localizer.filter.stretches import IN_SIGHT
from localizer.settings import LocalizerSettings
from localizer.tracking.change_detector import ChangeDetector
from localizer.tracking.ego_noise import EgoNoise
from localizer.tracking.hypotheses import hypotheses
from localizer.tracking.source_motion import SourceMotion
from localizer.walls.surroundings import Surroundings

_LEAST_WEIGHT = 4.0  # Noise alone gives up to 3 in 100 ms.
_FAINT_S = 10.0  # Faint sounds that follow each other within this are summed, to start a belief.
_BETTER_THAN_CHANCE = 1.5
_FOLLOW_AFTER_S, _FOLLOW_AFTER_RAD = 0.45, 0.1  # Less driving moves a source by under 1 cm.
_LENIENT_DEG = 4.0
# Steady sound is a fan or the like while sounds with onsets are about.
_STEADY_AFTER_S = 4.0
_STEADY_ALONE_AFTER_S = 15.0
_MANY_ONSETS = 4
_SECOND_SIDE_RAD = np.radians(35)
_MAY_BE_AN_ECHO = "it may be an echo, until it is heard in plain sight from a second side"
_HIDDEN_AGREEMENT = 2.0  # A source that is out of sight can be heard from anywhere.


class EvidenceEstimator:
    """Its estimate is the likeliest mode, with an ellipse that holds 95% of all modes."""

    def __init__(
        self, settings: LocalizerSettings, motion: SourceMotion, rng: np.random.Generator
    ) -> None:
        self._motion = motion
        self._posterior = Posterior(settings)
        self._filter = ParticleFilter(self._posterior, settings.particles, rng)
        self._change_detector = ChangeDetector()
        self._ego_noise = EgoNoise()
        self._surroundings = Surroundings()
        self._last: Array | None = None
        self._last_s = 0.0
        self._unfollowed: Array = np.zeros(SUMS)
        self._belief: Belief | None = None
        self._unconfirmed: str | None = None
        self._onset_s = -np.inf
        self._onsets = 0
        self._faint: Keyframe | None = None

    @property
    def heard_s(self) -> float:
        """Faint sounds, and those from elsewhere, do not count."""
        return self._change_detector.supported_s

    def update(self, cues: Array, head_at: HeadAt) -> bool:
        """Take about 100 ms of cues."""
        time_s = float(cues["time_s"][-1])
        self._follow(time_s, head_at(cues["time_s"][-1:])[0])
        if self._posterior.measurements.has_stale(time_s):
            self.add_measurements(time_s, np.zeros((0, 2)), np.zeros((0, 2, 2)))
        onset_weight = cues["onset_weight"].sum()
        self._ego_noise.note_level(float(cues["level_db"].max()), onset_weight >= TELLING_WEIGHT)
        steady = onset_weight < _LEAST_WEIGHT
        if steady and time_s - self._onset_s < _STEADY_AFTER_S:
            return False
        if not steady and onset_weight < TELLING_WEIGHT and self._ego_noise.is_all_there_is:
            return False  # Motors make faint onsets now and then.
        if not cues["steady_weight" if steady else "onset_weight"].any():
            return False
        self._catch_up()
        poses = head_at(cues["time_s"] - steady * LAG_FRAMES * FRAME_S)
        observation = Keyframe.of(cues, poses, self._posterior.driven, steady)
        if steady and self._is_ego_noise(observation):
            self._forget_steady()
            return False
        return self._take(observation)

    def listen_among(self, surroundings: Surroundings) -> None:
        """Take the walls from here, as they become known."""
        self._surroundings = surroundings

    def unconfirmed(self) -> str:
        """A mirror image or a door's edge can be heard clearly, but not in sight from two sides."""
        posterior, belief = self._posterior, self.belief()
        if not belief:
            return ""
        if self._unconfirmed is None:
            some = systematic_draw(belief.weights, 16, np.random.default_rng(0))
            widest = posterior.widest_angle(self._filter.particles[:, some], belief.position_m)
            self._unconfirmed = "" if widest > _SECOND_SIDE_RAD else _MAY_BE_AN_ECHO
        return self._unconfirmed

    def add_measurements(self, time_s: float, points_m: Array, covariances: Array) -> None:
        """Take positions (n, 2) from fixed arrays. Alone, they make no belief."""
        self._filter.add_measurements(time_s, points_m, covariances)
        self._belief = None

    def belief(self) -> Belief | None:
        """The belief now, or nothing before the first evidence."""
        if not self._posterior.keyframes or self._last is None:
            return None
        if self._belief is None:
            self._unconfirmed = None
            particles, weights = self._filter.particles[XYZ].T.copy(), self._filter.weights
            best = hypotheses(particles, weights, self._last[:2])[0]
            position = np.array([best["x"], best["y"]])
            covariance = covering_covariance(particles[:, :2] - position, weights)
            self._belief = Belief(particles, weights, position, covariance)
        return self._belief

    def _follow(self, time_s: float, pose: Array) -> None:
        if self._last is not None and (pose != self._last).any():
            elapsed_s, reliance = time_s - self._last_s, self._surroundings.reliance
            self._unfollowed += step_of(self._last, pose, elapsed_s, reliance)
        self._last, self._last_s = pose, time_s
        if (
            self._unfollowed[CLOCK] > _FOLLOW_AFTER_S
            or abs(self._unfollowed[0]) > _FOLLOW_AFTER_RAD
        ):
            self._catch_up()

    def _catch_up(self) -> None:
        if self._unfollowed.any():
            self._filter.follow_odometry(self._unfollowed)
            self._unfollowed, self._belief = np.zeros(SUMS), None

    def _take(self, observation: Keyframe) -> bool:
        keyframes, time_s = self._posterior.keyframes, observation.time_s
        telling = observation.steady or observation.weight >= TELLING_WEIGHT
        clear = observation.steady or has_direction(observation.evidence, observation.weight)
        if not keyframes and not (telling and clear):
            if not (summed := self._sum_faint(observation)):
                return False
            observation, telling = summed, True
        if keyframes and telling:
            agreement = self._agreement(observation)
            if (
                observation.steady
                and agreement < _BETTER_THAN_CHANCE
                and self._steady_is_background(time_s)
            ):
                return False
            self._change_detector.note(observation, agreement)
        if telling and not observation.steady:
            self._onset_s = time_s
            self._onsets += 1

        self._belief = None
        if not keyframes or self._change_detector.has_changed(time_s):
            self._start_over(list(self._change_detector.unexplained) or [observation])
        else:
            self._filter.diffuse(self._motion.covariance(time_s - keyframes[-1].time_s))
            self._filter.hear(observation, self._surroundings.walls)
        return True

    def _sum_faint(self, observation: Keyframe) -> Keyframe | None:
        """The faint sounds heard at this pose, once they add up to a direction."""
        faint, time_s = self._faint, observation.time_s
        if faint and faint.reaches(observation.pose) and time_s - faint.time_s < _FAINT_S:
            faint.absorb(observation)
        else:
            faint, observation.heaviest = observation, observation.weight
        # One alone may be noise that was switched on.
        enough = faint.weight > 2 * faint.heaviest and adds_up(faint.evidence, faint.weight)
        self._faint = None if enough else faint
        return faint if enough else None

    def _steady_is_background(self, time_s: float) -> bool:
        """An alarm has one onset, at its start. A source that has had many is not the hum."""
        return self._onsets >= _MANY_ONSETS or time_s - self._onset_s < _STEADY_ALONE_AFTER_S

    def _is_ego_noise(self, observation: Keyframe) -> bool:
        """A noisy robot's hum, even a new one, must not keep up a search that an onset began."""
        explained = self._ego_noise.explains(
            observation.time_s, observation.pose, observation.evidence
        )
        return explained or (self._onsets > 0 and self._ego_noise.is_all_there_is)

    def _forget_steady(self) -> None:
        """Drop what was taken for a source before it proved to be the robot."""
        keyframes = self._posterior.keyframes
        onsets = [keyframe for keyframe in keyframes if not keyframe.steady]
        if not (self._onsets and onsets):
            self._posterior.clear()
            # Or the next belief would start from the hum.
            self._change_detector.unexplained.clear()
        elif len(onsets) < len(keyframes):
            self._belief = None
            self._start_over(onsets)

    def _start_over(self, observations: list[Keyframe]) -> None:
        self._filter.restart(observations, self._surroundings.walls())
        self._onsets = sum(not observation.steady for observation in observations)
        self._change_detector.clear(observations[-1].time_s)

    def _agreement(self, observation: Keyframe) -> float:
        posterior, particles = self._posterior, self._filter.particles
        agreement = posterior.agreement(
            observation, observation.likelihood(_LENIENT_DEG), particles
        )
        if posterior.walls and not observation.steady:  # Or any hum would pass for a hidden source.
            in_sight = posterior.stretches[-1].at(particles[XY])[:, IN_SIGHT]
            agreement = in_sight * agreement + (1 - in_sight) * _HIDDEN_AGREEMENT
        return float(self._filter.weights @ agreement)
