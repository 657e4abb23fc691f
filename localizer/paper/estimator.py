"""The paper's estimator: ITD, ILD and IC of each sounding frame, through the GMSPPF."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from audition_core.geometry import unit_vectors
from audition_core.typing import Array
from localizer.belief import Belief, HeadAt, moments
from localizer.filter.source_motion import SourceMotion
from localizer.paper.gmsppf import Gmsppf
from localizer.paper.mixture import Mixture
from localizer.paper.model_files import load_model
from localizer.paper.regression import CUES, RegressionModel
from localizer.settings import LocalizerSettings, MeasurementSettings

_COMPONENTS = 8
_BELOW_PEAK_DB = 6.0
_PEAK_FALL_DB = 0.25  # In each frame.


@dataclass(frozen=True)
class CueListening:
    """What the planner expects to hear, by the paper's regression."""

    model: RegressionModel

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """Whitened ITD, ILD and IC."""
        return self.model.predict_whitened(poses[:, :, None], sources_m)


class RegressionEstimator:
    """Its estimate is the conditional mean, as in Section 2.5."""

    variant = "regression"  # Which of a model file's regressions it uses.

    def __init__(
        self, settings: LocalizerSettings, motion: SourceMotion, rng: np.random.Generator
    ) -> None:
        self._settings = settings
        self._model = load_model(settings.model, self.variant)
        self._motion = motion
        self._rng = rng
        self._filter: Gmsppf | None = None
        self._time_s = 0.0
        self._peak_db = -np.inf

    @classmethod
    def listening(cls, settings: MeasurementSettings) -> CueListening:
        """The planner predicts with the filter's own regression."""
        return CueListening(load_model(settings.model, cls.variant))

    @property
    def heard_s(self) -> float:
        """Every sound is taken for the source's."""
        return float(self._time_s)

    def update(self, cues: Array, head_at: HeadAt) -> bool:
        """One filter step for each frame in which the source sounds."""
        binaural = cues["aperture"] == 0  # Another program's bearings come with no ITD, ILD or IC.
        frames = cues[self._near_peak(cues["level_db"]) & (cues["sound"] > 0) & binaural]
        observed = self._model.whitened(np.stack([frames[cue] for cue in CUES], axis=-1))
        times_s = frames["time_s"]
        for time_s, pose, observation in zip(times_s, head_at(times_s), observed, strict=True):
            if self._filter is None:
                self._filter = Gmsppf(self._prior(pose), self._settings.particles, self._rng)
                self._time_s = time_s
            measure = partial(self._model.predict_whitened, pose)
            self._filter.step(self._motion.covariance(time_s - self._time_s), measure, observation)
            self._time_s = time_s
        return len(frames) > 0

    def belief(self) -> Belief | None:
        """The last step's weighted particles, at the ears' height."""
        if self._filter is None:
            return None
        particles, weights = self._filter.particles, self._filter.weights
        return Belief(np.pad(particles, ((0, 0), (0, 1))), weights, *moments(particles, weights))

    def _near_peak(self, levels_db: Array) -> Array:
        """The model is trained on steady noise, and knows nothing of a sound's dying echoes."""
        fall_db = _PEAK_FALL_DB * np.arange(len(levels_db) + 1)
        peaks_db = np.maximum.accumulate(np.append(self._peak_db, levels_db) + fall_db) - fall_db
        self._peak_db = float(peaks_db[-1])
        return levels_db > peaks_db[1:] - _BELOW_PEAK_DB

    def _prior(self, pose: Array) -> Mixture:
        """A broad ring round the robot, which knows nothing of the room."""
        range_m = self._settings.typical_range_m
        ring = unit_vectors(pose[2] + np.arange(_COMPONENTS) * 2 * np.pi / _COMPONENTS)[:, :2]
        covariances = np.tile((0.4 * range_m) ** 2 * np.eye(2), (_COMPONENTS, 1, 1))
        return Mixture(
            np.full(_COMPONENTS, 1 / _COMPONENTS), pose[:2] + range_m * ring, covariances
        )


class BearingOnlyEstimator(RegressionEstimator):
    """The paper's baseline, whose regression knows nothing of distance."""

    variant = "bearing_only"
