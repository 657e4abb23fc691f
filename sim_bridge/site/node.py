"""The simulated site as a node: each `<array>/audio` in real time, and `truth/birds`."""

from collections import deque
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2

from audition_core.audio_table import AudioBlock, audio_table, numbered
from audition_core.ros.messages import table_message
from audition_core.ros.node import SettingsNode
from sim_bridge.site.birds import Song
from sim_bridge.site.layout import MICROPHONES_M, NAMES, RATE_HZ
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings

_BLOCK = RATE_HZ // 10
_TICK_S = _BLOCK / RATE_HZ
TRUTH_ROW = np.dtype([(axis, "f4") for axis in "xyz"])


class SiteNode(SettingsNode):
    """Stamps count the samples from the start, so a slow machine plays late but loses nothing."""

    def __init__(self, **options: Any) -> None:
        super().__init__("sim_site", **options)
        scene = SiteScene(self.settings(SiteSceneSettings))
        self._blocks, self._songs = scene.blocks(_BLOCK), scene.songs()
        self._coming = next(self._songs, None)
        self._singing: deque[Song] = deque(maxlen=20)
        self._audio = [self.publisher(PointCloud2, f"{name}/audio") for name in NAMES]
        self._truth = self.publisher(PointCloud2, "truth/birds")
        self._sent, self._zero_s = 0, self.now_s()
        self.every(_TICK_S, self._tick)

    def _tick(self) -> None:
        time_s, block = self._sent / RATE_HZ, next(self._blocks)
        stamp_s, channels = self._zero_s + time_s, numbered(range(len(MICROPHONES_M)))
        for array, publisher in enumerate(self._audio):
            table = audio_table(AudioBlock(stamp_s, self._sent, block[:, array], RATE_HZ), channels)
            publisher.publish(table_message(table, stamp_s, NAMES[array]))
        self._sent += _BLOCK
        while self._coming and self._coming.start_s < time_s + _TICK_S:
            self._singing.append(self._coming)
            self._coming = next(self._songs, None)
        places_m = [tuple(song.position_m) for song in self._singing if song.end_s > time_s]
        self._truth.publish(table_message(np.array(places_m, TRUTH_ROW), stamp_s, "site"))
