"""Finds the graph that runs, so that `view` needs no arguments."""

from time import monotonic

from active_localization.graph.description import SIM_REMAPPINGS
from audition_core.errors import InputError
from audition_core.ros.node import SettingsNode

_SIGNS = ("/source/status", "/sources/positions")
_SETTLING_S = 1.5  # For a second graph to be discovered too.
_PATIENCE_S = 3.0


class Finder(SettingsNode):
    """It is done once it has found a graph: any, or else the one in the namespace `wanted`."""

    def __init__(self, wanted: str | None) -> None:
        super().__init__("view_finder")
        self._wanted, self._began_s, self._found_s = wanted, monotonic(), float("inf")
        self._topics: set[str] = set()
        self._graphs: set[str] = set()
        self.every(0.25, self._look)

    def place(self) -> tuple[str, list[tuple[str, str]]]:
        """The graph's namespace, and the global topics that it has moved into that."""
        if len(self._graphs) > 1:
            listed = ", ".join(f"/{name}" for name in sorted(self._graphs))
            raise InputError(f"graphs run in {listed}; choose one with --namespace")
        (name,) = self._graphs
        return name, [(old, new) for old, new in SIM_REMAPPINGS if f"/{name}/{new}" in self._topics]

    def _look(self) -> None:
        topics = {name for name, _ in self.get_topic_names_and_types()}
        self._topics |= set(filter(self.count_publishers, topics))
        self._graphs = {
            topic.removesuffix(sign).strip("/")
            for topic in self._topics
            for sign in _SIGNS
            if topic.endswith(sign)
        }
        if self._wanted is not None:
            self._graphs &= {self._wanted.strip("/")}
        if self._graphs:
            self._found_s = min(self._found_s, monotonic())
        elif monotonic() - self._began_s > _PATIENCE_S:
            self.get_logger().info("waiting for a robot or arrays in this ROS_DOMAIN_ID", once=True)
        self.done = monotonic() - self._found_s > _SETTLING_S
