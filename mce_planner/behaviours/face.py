"""The task `face`: turn to the source, on the spot."""

import numpy as np

from audition_core.geometry import unit_vectors, wrap
from audition_core.typing import Array
from mce_planner.behaviours.aim import Aim
from mce_planner.behaviours.behaviour import Behaviour
from mce_planner.target import Target
from mce_planner.task import TaskState

_WITHIN_RAD, _SURE = np.radians(15), 0.85
_ASIDE_RAD, _GLANCE_S = 0.6, 2.0


class Face(Behaviour):
    """It needs only the direction. While that is in doubt, as between front and back, it glances
    to either side.
    """

    @property
    def explores(self) -> bool:
        """It stays on the spot."""
        return False

    def _act(self, time_s: float, pose: Array, target: Target, aim: Aim) -> Array:
        bearings = np.angle((aim.sources_m - pose[:2]) @ [1, 1j])
        near = np.abs(wrap(bearings[:, None] - bearings)) < _WITHIN_RAD
        mode = near[near.sum(axis=1).argmax()]
        bearing, sure = np.angle(np.exp(1j * bearings[mode]).sum()), mode.mean() > _SURE
        if aim.chance > _SURE:
            bearing, sure = np.angle((aim.place_m - pose[:2]) @ [1, 1j]), True
        if not (sure or aim.quiet):
            bearing += _ASIDE_RAD * (-1) ** int((time_s - self._begun_s) / _GLANCE_S)
        ahead_m = pose[:2] + unit_vectors(bearing)[:2]
        if not self._planner.faces(pose, ahead_m):
            state = TaskState.APPROACHING if sure else TaskState.SEARCHING
            self._task.advance(state, "turning to the source" if sure else "listening")
            return self._planner.head_for(time_s, pose, ahead_m, 0.0)
        if sure:
            return self._stand(TaskState.ARRIVED, "facing the source")
        return self._stand(
            TaskState.SEARCHING, "waiting for another sound" if aim.quiet else "listening"
        )
