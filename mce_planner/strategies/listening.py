"""What the robot expects to hear: the measurement models as black-box simulators."""

from dataclasses import dataclass

import numpy as np

from audition_core.geometry import to_local
from audition_core.heads.mount import MountSettings
from audition_core.microphones import Microphones
from audition_core.typing import Array
from localizer.estimator import HasListening, Listening, estimator_class
from localizer.filter.likelihood.bearings import even_error_angle
from localizer.settings import MeasurementSettings

# A second or so of listening in an ordinary room: the error grows with the distance.
_NEAR_SIGMA_RAD = np.radians(2.0)
_SIGMA_RAD_PER_M = np.radians(0.7)
_NEW_POSE = np.array([0.25, 0.25, 2.0])  # A change of x, y or yaw that brings fresh evidence.


class BearingListening:
    """The lateral angle alone, so front and back stay confused until a turn parts them."""

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """The lateral angle over its error."""
        local = to_local(poses[:, :, None], sources_m)
        ahead, left = local[..., 0], local[..., 1]
        off_axis = np.hypot(ahead, sources_m[:, 2])
        precision = _precision(start, poses, np.hypot(off_axis, left))
        return (even_error_angle(np.arctan2(left, off_axis)) * precision)[..., None]


@dataclass(frozen=True)
class ArrayListening:
    """An open array measures a direction's components along its `axes` (1 to 3, 3).

    A level one so loses a source that is overhead, but needs no turn to tell front from back.
    """

    axes: Array

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """Those components over their error."""
        local = to_local(poses[:, :, None], sources_m)
        axes = self.axes.astype(np.float32)
        distances_m = np.sqrt(local[..., 0] ** 2 + local[..., 1] ** 2 + sources_m[:, 2] ** 2 + 1e-6)
        along_m = local @ axes[:, :2].T + sources_m[:, 2:] * axes[:, 2]
        return along_m * (_precision(start, poses, distances_m) / distances_m)[..., None]


def _precision(start: Array, poses: Array, distances_m: Array) -> Array:
    """The same pose again would only repeat its error."""
    mean_m = distances_m.mean(axis=-1, keepdims=True)
    steps = np.diff(poses, axis=1, prepend=np.tile(start, (len(poses), 1, 1)))
    novelty = 1 - np.exp(-np.sum((steps / _NEW_POSE) ** 2, axis=-1, keepdims=True))
    return np.asarray(np.sqrt(novelty) / (_NEAR_SIGMA_RAD + _SIGMA_RAD_PER_M * mean_m), np.float32)


@dataclass(frozen=True)
class Mounted:
    """A model of the head, for poses of the base."""

    listening: Listening
    mount: MountSettings

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """What the head hears."""
        heads = self.mount.head_poses
        return self.listening.expect(heads(start), heads(poses), sources_m)


def listening_for(
    settings: MeasurementSettings, microphones: Microphones | None = None
) -> Listening:
    """The model that matches the localizer's estimator, and the `microphones` if not a head's."""
    kind = estimator_class(settings.estimator)
    if isinstance(kind, HasListening):
        return kind.listening(settings)
    return ArrayListening(microphones.axes) if microphones else BearingListening()
