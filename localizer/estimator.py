"""What an estimator must do, whether built in or a plug-in. See docs/reference/plugins.md."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import numpy as np

from audition_core.settings.plugins import load_class
from audition_core.typing import Array
from localizer.belief import Belief, HeadAt
from localizer.filter.source_motion import SourceMotion
from localizer.settings import ESTIMATORS, LocalizerSettings, MeasurementSettings
from localizer.tracking.choice import Choice
from localizer.tracking.track import Track
from localizer.walls.surroundings import Surroundings


class Estimator(Protocol):
    """A recursive estimate of one source's position."""

    @property
    def heard_s(self) -> float:
        """When a sound last came from the source that is believed in."""

    def update(self, cues: Array, head_at: HeadAt) -> bool:
        """Take the next `CUE_ROW`s. Say whether they told anything."""

    def belief(self) -> Belief | None:
        """The belief now, or nothing before the first evidence."""


class EstimatorClass(Protocol):
    """How every estimator is constructed."""

    def __call__(
        self, settings: LocalizerSettings, motion: SourceMotion, rng: np.random.Generator
    ) -> Estimator:
        """One that has heard nothing yet."""


@runtime_checkable
class UsesArrays(Protocol):
    """An estimator that also takes what fixed arrays have found."""

    def add_measurements(self, time_s: float, points_m: Array, covariances: Array) -> None:
        """Take positions (n, 2) in the poses' frame, with their covariances (n, 2, 2)."""


@runtime_checkable
class UsesWalls(Protocol):
    """An estimator that also takes the walls, and can tell when it may be hearing an echo."""

    def listen_among(self, surroundings: Surroundings) -> None:
        """Called once. The poses that `update` gets are in the frame of `surroundings`."""

    def unconfirmed(self) -> str:
        """Why a belief that is narrow enough is still not found; empty if it is."""


@runtime_checkable
class TracksSources(Protocol):
    """The built-in estimator, which has a list of sources. Others are taken to believe in one."""

    ids: Iterator[int]

    @property
    def tracks(self) -> list[Track]:
        """The confirmed ones, and the main one."""

    @property
    def main(self) -> Track | None:
        """The one that `belief` is about."""

    def successor(self, track: Track) -> Track | None:
        """The source that this one may have become by moving."""

    def may_be_elsewhere(self, track: Track) -> bool:
        """Whether there is a doubt about its place that is enough to wait with a first `found`."""

    def choose(self, choice: Choice) -> None:
        """Say which is to be the main one."""


class Listening(Protocol):
    """A measurement model, with which the planner predicts what a move would tell."""

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """Observations (a, n, m, d) of `sources_m` (m, 3), scaled to unit noise.

        The robot listens at each of `poses` (a, n, 3) in turn, having last listened at `start`.
        """


@runtime_checkable
class HasListening(Protocol):
    """An estimator with a measurement model of its own. Others are taken to measure bearings."""

    @classmethod
    def listening(cls, settings: MeasurementSettings) -> Listening:
        """The model, for poses of the head. The planner has no instance: it is another node."""


def estimator_class(name: str) -> EstimatorClass:
    """The class that the setting `estimator` names."""
    target = ESTIMATORS.get(name, name)
    return load_class(
        "estimator", target, EstimatorClass, Estimator, (UsesArrays, UsesWalls, HasListening)
    )
