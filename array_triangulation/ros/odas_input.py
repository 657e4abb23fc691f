"""An array's directions from odas_ros, which runs in a namespace of the array's name."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from array_triangulation.importers.odas import OdasTracks
from array_triangulation.importers.tracks import as_doa_rows
from audition_core.codec import stamp_s
from audition_core.microphones.bearings import ODAS_TYPES, BearingSteps, read_odas_message
from audition_core.ros.late_subscription import LateSubscription
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array

_TOPICS = ("sst", "ssl")
_TRACKED_FOR_S = 2.0


class OdasInput:
    """Gives `take` each step's start and `DOA_ROW`s: from `sst`, or while that is silent `ssl`."""

    def __init__(self, node: SettingsNode, name: str, take: Callable[[float, Array], None]) -> None:
        self._take, self._tracks = take, OdasTracks()
        self._steps = {topic: BearingSteps() for topic in _TOPICS}
        self._tracked_s = -float("inf")
        self._subscriptions = [
            LateSubscription(node, f"{name}/{topic}", ODAS_TYPES, partial(self._on_hop, topic))
            for topic in _TOPICS
        ]

    @property
    def problem(self) -> str:
        """Why a topic that is there cannot be read."""
        return next(filter(None, (each.problem for each in self._subscriptions)), "")

    def _on_hop(self, topic: str, _: str, message: Any) -> None:
        if topic == "sst":
            self._tracked_s = time.monotonic()
        elif time.monotonic() - self._tracked_s < _TRACKED_FOR_S:
            return
        for heard in self._steps[topic].push(stamp_s(message), read_odas_message(message)):
            self._take(heard.start_s, as_doa_rows(self._tracks.rows(heard)))
