"""A node's input from `ears/audio`, or from the topic that the setting `audio_topic` names."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import PointCloud2

from audition_core.audio.faults import EarMonitor
from audition_core.audio_table import AudioBlock
from audition_core.codec import MalformedMessageError
from audition_core.errors import InputError
from audition_core.ros.late_subscription import LateSubscription
from audition_core.ros.node import SettingsNode
from binaural_frontend.inputs.reader import INFO, TABLE, TYPES, TopicReader, info_topic
from binaural_frontend.settings import InputSettings
from binaural_frontend.stream import Heard

_OWN, _FRAME = "ears/audio", "head"


class TopicInput:
    """With no capture to judge it, audio that would give a wrong bearing is withheld here."""

    def __init__(self, node: SettingsNode, hear: Callable[[Heard, str], None]) -> None:
        settings = node.settings(InputSettings)
        self._node, self._hear, self._reader = node, hear, TopicReader(settings)
        self._ears = EarMonitor(len(settings.columns())) if settings.audio_topic else None
        self._subscriptions: list[LateSubscription] = []
        self._fault = ""
        self.topic = settings.audio_topic or _OWN
        if self.topic == _OWN:
            node.subscribe(PointCloud2, _OWN, partial(self._take, TABLE))
        else:
            self._subscriptions.append(LateSubscription(node, self.topic, TYPES, self._take))

    @property
    def problem(self) -> str:
        """What the user should mend, if anything."""
        ears = [self._ears.fault, self._ears.clipping] if self._ears else []
        problems = [*(each.problem for each in self._subscriptions), self._fault, *ears]
        return "; ".join(filter(None, problems))

    def _take(self, kind: str, message: Any) -> None:
        if (info := info_topic(self.topic, kind)) and len(self._subscriptions) == 1:
            self._subscriptions.append(LateSubscription(self._node, info, [INFO], self._on_info))
        try:
            blocks = self._reader.read(kind, message, self._node.now_s())
        except (InputError, MalformedMessageError) as error:
            self._fault = f"{self.topic}: {error}"
            raise MalformedMessageError(error) from error
        self._fault = ""
        for block in blocks:
            if not (self._ears and isinstance(block, AudioBlock)) or self._ears.usable(
                block.samples
            ):
                self._hear(block, message.header.frame_id if self.topic == _OWN else _FRAME)

    def _on_info(self, _: str, info: Any) -> None:
        self._reader.info = info
