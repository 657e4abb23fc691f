"""What the robot expects to hear: the measurement models as black-box simulators."""

from dataclasses import dataclass

import numpy as np

from audition_core.geometry import to_local
from audition_core.heads.mount import MountSettings
from audition_core.typing import Array
from localizer.estimator import HasListening, Listening, estimator_class
from localizer.filter.bearing_likelihood import even_error_angle
from localizer.settings import MeasurementSettings

# A second or so of listening in an ordinary room: the error grows with the distance.
_NEAR_SIGMA_RAD = np.radians(2.0)
_SIGMA_RAD_PER_M = np.radians(0.7)
_NEW_POSE = np.array([0.25, 0.25, 2.0])  # A change of x, y or yaw that brings fresh evidence.


class BearingListening:
    """The lateral angle alone, so front and back stay confused until a turn parts them."""

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """The lateral angle over its error. The same pose again would only repeat that error."""
        local = to_local(poses[:, :, None], sources_m)
        ahead, left = local[..., 0], local[..., 1]
        off_axis = np.hypot(ahead, sources_m[:, 2])
        distance_m = np.hypot(off_axis, left).mean(axis=-1, keepdims=True)
        sigma = float(_NEAR_SIGMA_RAD) + float(_SIGMA_RAD_PER_M) * distance_m
        steps = np.diff(poses, axis=1, prepend=np.tile(start, (len(poses), 1, 1)))
        novelty = 1 - np.exp(-np.sum((steps / _NEW_POSE) ** 2, axis=-1, keepdims=True))
        precision = (np.sqrt(novelty) / sigma).astype(np.float32)
        return (even_error_angle(np.arctan2(left, off_axis)) * precision)[..., None]


@dataclass(frozen=True)
class Mounted:
    """A model of the head, for poses of the base."""

    listening: Listening
    mount: MountSettings

    def expect(self, start: Array, poses: Array, sources_m: Array) -> Array:
        """What the head hears."""
        heads = self.mount.head_poses
        return self.listening.expect(heads(start), heads(poses), sources_m)


def listening_for(settings: MeasurementSettings) -> Listening:
    """The model that matches the localizer's estimator."""
    kind = estimator_class(settings.estimator)
    return kind.listening(settings) if isinstance(kind, HasListening) else BearingListening()
