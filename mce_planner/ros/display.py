"""What the planner shows in RViz: its candidate moves."""

import numpy as np
from visualization_msgs.msg import MarkerArray

from audition_core.ros.markers import lines
from audition_core.ros.messages import header
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array
from mce_planner.strategies.strategy import Plan


class Display:
    """Markers are built only while someone subscribes."""

    def __init__(self, node: SettingsNode) -> None:
        self._rollouts = node.publisher(MarkerArray, "planner/rollouts")
        self._drawn: Plan | None = None

    def show(self, plan: Plan | None, pose: Array, time_s: float, frame: str) -> None:
        """Draw a plan that is new, or clear the last one."""
        if plan is self._drawn or not self._rollouts.get_subscription_count():
            return
        self._drawn, head = plan, header(time_s, frame)
        paths = np.empty((0, 0, 3))
        if plan:
            paths = np.insert(plan.paths[np.argsort(-plan.rewards)], 0, pose, axis=1)
        candidates = lines(head, "candidates", paths[1:], 0.02, 0.005, (0.5, 0.6, 0.9, 0.4))
        chosen = lines(head, "chosen", paths[:1], 0.03, 0.025, (0.1, 0.4, 1.0, 1.0))
        self._rollouts.publish(MarkerArray(markers=[candidates, chosen]))
