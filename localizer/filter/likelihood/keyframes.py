"""Keyframes: bearing evidence, summed by the pose at which it was heard.

One pose always gives the same reflections, so all that is heard there counts as one measurement,
which improves as it grows but never repeats.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from audition_core.geometry import wrap
from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Aperture, Tells
from binaural_frontend.evidence.onsets import diffuseness
from binaural_frontend.evidence.steering import AZIMUTHS
from localizer.filter.likelihood.bearings import bearing_likelihood, likelihood_of, turned

_RADIUS_M = 0.08
_TURN_RAD = np.radians(12)
_STEADY_REACH = 2.5  # Times as far: a standing wave changes in half a wavelength.
_STEADY_CONCENTRATION, _STEADY_SIGMA_DEG = 3.0, 4.0
_TONE_WEIGHT = 18.0  # Of one verdict on a tone with a few harmonics.
_MAX_WEIGHT = 3000.0  # Beyond this the past fades, so that a listener who stands still can adapt.
_DIFFUSENESS_SIGMA = 0.16
_CLEAN_SIGMA_DEG = 1.0  # A real head errs by degrees in some directions, however clear the sound.
_SIGMA_DEG_PER_DIFFUSENESS = 2.3
_SECOND_HAND_SIGMA_DEG = 2.0
_EARS = Aperture()


@dataclass
class Keyframe:
    """Sums over what was heard near one pose. `evidence` is by azimuth from `pose`'s heading.

    `driven` holds odometry's running sums then. They tell how its errors have moved the pose since.
    """

    time_s: float
    pose: Array
    driven: Array
    steady: bool
    evidence: Array
    weight: float
    position_m: Array  # Of the listener, averaged by weight.
    heaviest: float = 0.0  # The most weight that one `add` brought.
    novelty: float = 1.0  # Less if the robot has listened from here before.
    aperture: Aperture = _EARS
    elevations: Array | None = None
    """(2, azimuths): the frames' evidence above the mean, and that times their elevation."""
    _table: Array | None = field(default=None, init=False, repr=False)
    _diffuseness: float | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.began_s = self.time_s

    @classmethod
    def empty(cls, time_s: float, pose: Array, driven: Array, steady: bool) -> "Keyframe":
        """A keyframe that has heard nothing yet."""
        return cls(time_s, pose, driven, steady, np.zeros(len(AZIMUTHS)), 0.0, pose[:2])

    @classmethod
    def of(
        cls, rows: Array, poses: Array, driven: Array, steady: bool, shares: Array | float = 1.0
    ) -> "Keyframe":
        """The steady or the onset evidence of `CUE_ROW`s, heard at the head's `poses` (n, 3).

        It has the last row's time. At least one row must have weight, and one of the `shares` (n,).
        """
        kind, time_s = "steady" if steady else "onset", float(rows["time_s"][-1])
        weights = rows[f"{kind}_weight"] * shares
        evidence = (rows[f"{kind}_evidence"].T * shares).T
        heard = np.flatnonzero(weights > 0).tolist()
        aperture = Aperture.in_row(rows[heard[-1]])
        poses = aperture.centred(poses)
        keyframe = cls.empty(time_s, poses[heard[0]], driven, steady)
        keyframe.aperture, elevations = aperture, None
        for index in heard:
            if Tells.ELEVATION in aperture.tells and not steady:
                resolved = aperture.resolved(rows["elevation"][index])
                elevations = np.outer([1, resolved], np.maximum(evidence[index], 0))
            keyframe.add(time_s, poses[index], evidence[index], float(weights[index]), elevations)
        return keyframe

    def reaches(self, pose: Array) -> bool:
        """Whether sound heard at `pose` belongs in this keyframe."""
        dx, dy, turn = (pose - self.pose).tolist()
        reach = _STEADY_REACH if self.steady else 1
        return bool(math.hypot(dx, dy) < reach * _RADIUS_M and abs(turn) < reach * _TURN_RAD)

    def add(
        self,
        time_s: float,
        pose: Array,
        evidence: Array,
        weight: float,
        elevations: Array | None = None,
    ) -> None:
        """Add one frame's evidence, turned to this keyframe's heading."""
        turn, total = pose[2] - self.pose[2], self.weight + weight
        self.position_m = self.position_m + (pose[:2] - self.position_m) * (weight / total)
        self.weight = min(total, _MAX_WEIGHT)
        self.evidence = (self.evidence + turned(evidence, turn)) * (self.weight / total)
        if elevations is not None:
            before = 0 if self.elevations is None else self.elevations
            self.elevations = (before + turned(elevations, turn)) * (self.weight / total)
        self._table = self._diffuseness = None
        self.time_s, self.heaviest = time_s, max(self.heaviest, weight)

    def absorb(self, other: "Keyframe") -> None:
        """Add all that another has heard."""
        pose = np.append(other.position_m, other.pose[2])
        heaviest = max(self.heaviest, other.heaviest if other.steady else other.weight)
        self.add(other.time_s, pose, other.evidence, other.weight, other.elevations)
        self.heaviest = heaviest

    def shared_error(self, positions_m: Array, yaws: Array) -> Array:
        """How much of their error keyframes at `positions_m` (n, 2) share with this one."""
        apart = np.sum((positions_m - self.pose[:2]) ** 2, axis=1) / _RADIUS_M**2
        turned = (wrap(yaws - self.pose[2]) / (2 * _TURN_RAD)) ** 2
        return np.exp(-(apart + turned) / 2)

    @property
    def diffuseness(self) -> float:
        """Rises with the reverberation, and so with the distance."""
        if self._diffuseness is None:
            self._diffuseness = diffuseness(self.evidence, self.weight)
        return self._diffuseness

    @property
    def diffuseness_precision(self) -> float:
        """One over the variance of `diffuseness` as a cue to distance."""
        return 0.0 if self.steady else 1 / (_DIFFUSENESS_SIGMA**2 + 1 / self.weight)

    @property
    def elevation(self) -> float | None:
        """Of the sound from the likeliest azimuth, as `Aperture.resolved` gives it, if known."""
        if self.elevations is None:
            return None
        weight, summed = self.elevations[:, self.evidence.argmax()].tolist()
        return summed / weight if weight > 0 else None

    @property
    def bandwidth(self) -> float:
        """Of steady sound: 1 for a tone, and more for noise, whose frequencies err apart."""
        return float(np.clip(self.heaviest / _TONE_WEIGHT, 1, 10))

    def likelihood(self) -> Array:
        """The keyframe's table, as in `bearing_likelihood`. It must not be changed."""
        if self._table is None:
            self._table = self.lenient_likelihood(0.0)
        return self._table

    def lenient_likelihood(self, least_sigma_deg: float) -> Array:
        """The same with at least this error."""
        aperture = self.aperture
        if self.steady:
            # It arrives together with its echoes. For each frequency, these add a phase that
            # is random from one keyframe to the next, so the evidence itself is the log-likelihood.
            evidence = _STEADY_CONCENTRATION * self.bandwidth * self.evidence / self.weight
            return likelihood_of(evidence, max(_STEADY_SIGMA_DEG, least_sigma_deg), 0.1, aperture)
        diffuse = max(self.diffuseness, 0.0)
        clean_deg = (
            _SECOND_HAND_SIGMA_DEG if Tells.SECOND_HAND in aperture.tells else _CLEAN_SIGMA_DEG
        )
        sigma_deg = max(clean_deg + _SIGMA_DEG_PER_DIFFUSENESS * diffuse, least_sigma_deg)
        outliers = min(0.02 + 1.5 / self.weight + 0.4 * diffuse**2, 0.9)
        return bearing_likelihood(self.evidence, self.weight, sigma_deg, outliers, aperture)
