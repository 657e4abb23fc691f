"""All that a page shows, kept as named parts of JSON so that only the changed ones are sent."""

import json
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from active_localization.viewer import layers, panel
from active_localization.viewer.layers import Layer
from audition_core.codec import decode_as
from audition_core.geometry import compose, inverse, to_world
from audition_core.geometry.quaternions import planar_pose
from audition_core.position_table import POSITION_ROW
from audition_core.typing import Array

# The layers that come from one topic each.
_DRAWN: dict[str, tuple[str, Callable[[Any], Layer]]] = {
    "map": ("source/map", layers.grid),
    "plan": ("truth/obstacles", layers.plan),
    "path": ("trajectory", layers.path),
    "rollouts": ("planner/rollouts", layers.rollouts),
    "belief": ("source/particles", layers.belief),
    "particles": ("source/all_particles", layers.particles),
    "sources": ("source/list", layers.sources),
    "goal": ("planner/goal", layers.goal),
    "robot": ("robot/markers", layers.robot),
    "arrays": ("sources/markers", layers.arrays),
    "truth": ("truth/sources", layers.truth),
    "birds": ("truth/birds", layers.truth),
}
_TOLD: dict[str, tuple[str, Callable[[Any], object]]] = {
    "task": ("task/status", panel.status),
    "status": ("source/status", panel.status),
    "list": ("source/list", panel.source_rows),
}
_HEARD_S = 0.7  # For how long a direction is shown.
_MOST_POSITIONS = 300
_MOST_NODES = 100


class Scene:
    """Its `frame` is that of the robot's results, or with no robot the site's.

    The page has the same axes, but in a simulation the plan's, so that the walls stand upright.
    """

    def __init__(self, namespace: str, origin: Callable[[str, str], Array | None]) -> None:
        """`origin(frame, parent)` is the pose of one frame in another, if that is known."""
        self._namespace, self._origin = namespace.rstrip("/"), origin
        self._newest: dict[str, tuple[float, Any]] = {}
        self._unread: set[str] = set()
        self._cues: deque[tuple[float, Any]] = deque(maxlen=20)
        self._positions = np.zeros(0, POSITION_ROW)
        self._reports: dict[str, tuple[float, Any]] = {}
        self._made: dict[str, Any] = {}
        self._problems: dict[str, str] = {}
        self._order: str | None = None
        self._page: Array = np.zeros(3)  # In `frame`.
        self.frame = ""

    def place_m(self, x: float, y: float) -> Array:
        """A point of the page, in `frame`."""
        return to_world(self._page, np.array([x, y]))

    @property
    def array_names(self) -> list[str]:
        """Those whose `<array>/doa` it wants."""
        return [pin["label"] for pin in self._made.get("arrays", Layer("")).pins]

    def take(self, topic: str, now_s: float, message: Any) -> None:
        """Keep a message that arrived at `now_s`. Most are never drawn, so little is done here."""
        if topic == "task/status":
            self._note_order(now_s, panel.values_of(message).get("order"))
        self._newest[topic] = now_s, message
        self._unread.add(topic)
        if topic == "ears/cues":
            self._cues.append((now_s, message))
        elif topic == "sources/positions":
            self._make("positions", self._place, message)

    def take_diagnostics(self, now_s: float, message: Any) -> None:
        """Keep those of the nodes in its namespace."""
        for report in message.status:
            namespace, slash, name = report.name.rpartition("/")
            room = name in self._reports or len(self._reports) < _MOST_NODES
            if slash and namespace == self._namespace and room:
                self._reports[name] = now_s, report

    def parts(self, now_s: float) -> dict[str, str]:
        """The layers, each with its frame's `origin`, and the panel's parts."""
        self._read(now_s)
        made = dict(self._made)
        if any(row["main"] for row in made.get("list", ())):
            made.pop("belief", None)
        drawn = {name: part for name, part in made.items() if isinstance(part, Layer)}
        self.frame = next((drawn[n].frame for n in ("robot", "plan", "arrays") if n in drawn), "")
        if "plan" in drawn:
            self._page = planar_pose(self._newest["truth/obstacles"][1].markers[0].pose)
        if self.frame:
            drawn["axes"] = layers.axes(self.frame)
        problems = set(self._problems.values())
        for name, layer in drawn.items():
            self.frame = self.frame or layer.frame
            origin: Array | None = np.zeros(3)
            if layer.frame != self.frame:
                origin = self._origin(layer.frame, self.frame)
            if origin is None:
                problems.add(f"TF does not lead from {layer.frame!r} to {self.frame!r}")
                del made[name]
            else:
                on_page = compose(inverse(self._page), origin)
                made[name] = vars(layer) | {"origin": on_page.round(4).tolist()}
        made["health"] = panel.health(self._reports, now_s) + [
            {"name": "not drawn", "severity": "warning", "text": text} for text in sorted(problems)
        ]
        return {name: json.dumps(part, separators=(",", ":")) for name, part in made.items()}

    def _read(self, now_s: float) -> None:
        newest = {topic: message for topic, (_, message) in self._newest.items()}
        for name, (topic, make) in (_DRAWN | _TOLD).items():
            if topic in self._unread:
                self._make(name, make, newest[topic])
        self._unread.clear()
        cues = [message for at_s, message in self._cues if now_s - at_s < _HEARD_S]
        doa = {
            topic.removesuffix("/doa"): message
            for topic, (at_s, message) in self._newest.items()
            if topic.endswith("/doa") and now_s - at_s < _HEARD_S
        }
        for name in "directions", "levels", "rays":
            self._made.pop(name, None)
            self._problems.pop(name, None)
        if cues:
            self._make("levels", partial(panel.levels, cues[-1]), self._reports)
        if cues and self._made.get("robot"):
            self._make("directions", partial(layers.directions, cues), newest["robot/markers"])
        if doa and self.array_names:
            self._make("rays", partial(layers.rays, doa), newest["sources/markers"])

    def _note_order(self, now_s: float, order: str | None) -> None:
        """A new order ends the goal, unless it has just come with it."""
        if order != self._order and now_s - self._newest.get("planner/goal", (now_s,))[0] > 1:
            self._made.pop("goal", None)
        self._order = order

    def _place(self, message: Any) -> Layer:
        rows = decode_as(message, POSITION_ROW)
        layer = layers.positions(message.header.frame_id, self._positions, rows)
        self._positions = np.concatenate([self._positions, rows])[-_MOST_POSITIONS:]
        self._made["counts"] = panel.counts(self._positions)
        return layer

    def _make(self, name: str, make: Callable[[Any], object], given: Any) -> None:
        """A message that makes no sense costs its own part, and nothing else."""
        try:
            with np.errstate(all="ignore"):
                self._made[name] = make(given)
            self._problems.pop(name, None)
        except (ValueError, TypeError) as error:
            self._made.pop(name, None)
            self._problems[name] = f"{name}: {error}"
