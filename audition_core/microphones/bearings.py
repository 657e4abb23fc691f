"""Directions from another program's front end, gathered into steps of 100 ms."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from audition_core.codec import MalformedMessageError
from audition_core.typing import Array

STEP_S = 0.1
ODAS_TYPES = ("odas_ros_msgs/msg/OdasSstArrayStamped", "odas_ros_msgs/msg/OdasSslArrayStamped")
MOST_SOURCES = 16  # At one time.
_LEAST = {"activity": 0.5, "E": 0.25}
_HEARD = 0.25  # Of a step's hops.
_CLUSTER = math.cos(math.radians(15))
_MOST_HOPS = 100
Sources = list[tuple[float, ...]]
"""The id, x, y, z and strength of each. An id of 0 is none."""


@dataclass(frozen=True)
class Bearings:
    """The unit `directions` (n, 3) of one step, and their mean strengths over it, largest first."""

    start_s: float
    ids: Sequence[int]
    directions: Array
    shares: Sequence[float]

    @classmethod
    def of(cls, start_s: float, sources: Sources, hops: float) -> "Bearings":
        """One for each id, or without ids for each cluster, that lasts for enough of the step."""
        heard = np.reshape(sources, (-1, 5))
        directions = heard[:, 1:4] / np.linalg.norm(heard[:, 1:4], axis=1, keepdims=True)
        ids, strengths = heard[:, 0].astype(int), heard[:, 4].copy()
        together = ids[:, None] == ids if ids.any() else directions @ directions.T > _CLUSTER
        kept, means, shares = [], [], []
        while strengths.any():
            centre = int(np.argmax(together @ strengths * (strengths > 0)))
            own = together[centre] * strengths
            mean = own @ directions
            if np.count_nonzero(own) >= _HEARD * hops and mean.any():
                kept.append(int(ids[centre]))
                means.append(mean / np.linalg.norm(mean))
                shares.append(float(own.sum() / hops))
            strengths[together[centre]] = 0
        return cls(start_s, kept, np.reshape(means, (-1, 3)), shares)

    @property
    def end_s(self) -> float:
        """When the next step begins."""
        return self.start_s + STEP_S


def odas_sources(sources: Iterable[Mapping[str, Any]]) -> Sources:
    """The active ones of a hop, tracked (SST) or potential (SSL), as ODAS names their fields."""
    active = []
    for source in sources:
        kind = "activity" if "activity" in source else "E"
        row = tuple(map(float, [source.get("id", 0), *(source[k] for k in (*"xyz", kind))]))
        usable = all(abs(value) < 2**31 for value in row) and math.hypot(*row[1:4]) > 1e-6
        if usable and row[4] >= _LEAST[kind] and (row[0] or kind == "E"):
            active.append(row)
    return active


def read_odas_message(message: Any) -> Sources:
    """The same from one of `ODAS_TYPES`. On ROS 2, the energy `E` is `e`."""
    if len(message.sources) > MOST_SOURCES:
        raise MalformedMessageError(f"an array hears at most {MOST_SOURCES} sources at once")
    fields = {name: name for name in ("id", "x", "y", "z", "activity", "E")} | {"e": "E"}
    return odas_sources(
        {name: getattr(source, field) for field, name in fields.items() if hasattr(source, field)}
        for source in message.sources
    )


class BearingSteps:
    """Gathers hops that come at any rate. A step is complete when the next one begins."""

    def __init__(self) -> None:
        self._step = self._hops = 0
        self._sources: Sources = []

    def push(self, time_s: float, sources: Sources) -> list[Bearings]:
        """Take a hop, and give the step that it completes, if any."""
        # The margin keeps stamps that are themselves multiples of a step off the steps' edges.
        step, done = math.floor(time_s / STEP_S + 0.05), []
        if step != self._step and self._hops:
            done = [Bearings.of(self._step * STEP_S, self._sources, self._hops)]
            self._sources, self._hops = [], 0
        self._step = step
        if self._hops < _MOST_HOPS:
            self._sources += sources
            self._hops += 1
        return done
