"""The task `locate`: search until the source is placed."""

from audition_core.typing import Array
from localizer.localizer import State
from mce_planner.behaviours.aim import Aim
from mce_planner.behaviours.behaviour import Behaviour
from mce_planner.target import Target
from mce_planner.task import TaskState

_LIKELY, _WITHIN_M = 0.97, 0.5


class Locate(Behaviour):
    """It ends when the localizer says `found`, or has narrowed the source down to one person."""

    def _act(self, time_s: float, pose: Array, target: Target, aim: Aim) -> Array:
        if target.state is State.FOUND or (aim.chance > _LIKELY and aim.spread_m < _WITHIN_M):
            return self._stand(
                TaskState.ARRIVED, "found at ({:.2f}, {:.2f}) m".format(*aim.place_m)
            )
        if target.state is State.SILENT:
            return self._stand(TaskState.SEARCHING, "waiting for another sound")
        return self._listen(time_s, pose, target)
