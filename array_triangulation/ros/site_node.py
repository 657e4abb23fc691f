"""The site as a node: the arrays' directions in, `sources/positions` and `sources/markers` out."""

import time
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from array_triangulation.doa_table import read_doa_message
from array_triangulation.fusion.live import LiveFusion
from array_triangulation.ros.display import site_markers
from array_triangulation.ros.odas_input import OdasInput
from array_triangulation.settings import FusionSettings, LiveSiteSettings
from array_triangulation.site_file.live import live_site
from audition_core.codec import stamp_s
from audition_core.position_table import POSITION_ROW
from audition_core.ros.frames import DefaultFrame, FrameListener
from audition_core.ros.messages import header, table_message
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array


class MultiArrayNode(SettingsNode):
    """Publishes twice a second while two arrays are heard from, also when there is no sound."""

    def __init__(self, **options: Any) -> None:
        super().__init__("multi_array", **options)
        self._live = self.settings(LiveSiteSettings)
        self._site = live_site(self._live)
        self._fusion = LiveFusion(
            self._site.poses, self.settings(FusionSettings), self._live.max_lag_s
        )
        self._threshold = self.settings(FusionSettings).threshold
        self.counts: Counter[str] = Counter()
        self._positions = self.publisher(PointCloud2, "sources/positions")
        self._markers = self.publisher(MarkerArray, "sources/markers")
        self._described = dict.fromkeys(self._site.names, True)
        self._pitchless = dict.fromkeys(self._site.names, False)
        self._said = ""
        listener, poses = FrameListener(self), self._site.poses
        self._frames = [
            DefaultFrame(self, listener, name, np.append(place_m[:2], yaw), place_m[2])
            for name, place_m, yaw in zip(self._site.names, poses.places_m, poses.yaws, strict=True)
        ]
        self._odas: list[OdasInput] = []
        for index, name in enumerate(self._site.names):
            # Best effort: a step that is sent again after a lost packet would come too late.
            self.subscribe(PointCloud2, f"{name}/doa", partial(self._on_doa, index), sensor=True)
            self._odas.append(OdasInput(self, name, partial(self._on_rows, index)))
        self.every(2.0, self._report)

    def _on_doa(self, array: int, message: PointCloud2) -> None:
        self._on_rows(array, stamp_s(message), read_doa_message(message))

    def _on_rows(self, array: int, start_s: float, heard: Array) -> None:
        now_s = time.monotonic()
        if len(heard):
            name = self._site.names[array]
            self._described[name] = bool(heard["spectrum"].any())
            self._pitchless[name] = bool(heard["envelope_only"].any())
        self._fusion.add(array, start_s, heard, now_s)
        if (fixes := self._fusion.fixes(now_s)) is None:
            return
        rows = np.array([fix.row(self._threshold) for fix in fixes], POSITION_ROW)
        self.counts.update(fix.label(self._threshold) for fix in fixes)
        when = self._fusion.until_s, self._live.site_frame
        self._positions.publish(table_message(rows, *when))
        if self._markers.get_subscription_count():
            self._markers.publish(site_markers(header(*when), self._site, rows))

    def _report(self) -> None:
        for frame in self._frames:
            frame.offer(self._live.site_frame)
        lags_s = dict(zip(self._site.names, self._fusion.lags_s(time.monotonic()), strict=True))
        problems = [
            f"no directions from {name}"
            if lag_s is None
            else f"the clock of {name} is off, or it lags"
            for name, lag_s in lags_s.items()
            if lag_s is None or abs(lag_s) > self._live.max_lag_s
        ]
        broken = len(lags_s) - len(problems) < 2  # Then nothing can be placed.
        problems += [each.problem for each in self._odas if each.problem]
        if self.settings(FusionSettings).outlier_filter == "variance":
            problems += [
                f"the variance filter needs the spectra of {name}; start it with publish_audio"
                for name, pitchless in self._pitchless.items()
                if pitchless
            ]
        message = "; ".join([*problems, self._evidence()])
        values = {
            f"{name}_lag_s": f"{lag_s:.2f}" for name, lag_s in lags_s.items() if lag_s is not None
        }
        self.diagnose(not problems, message, values, broken=broken)
        if message != self._said:
            self.get_logger().info(message)
        self._said = message

    def _evidence(self) -> str:
        by_sound = self.settings(FusionSettings).compares_sounds
        bare = [name for name, described in self._described.items() if not (described and by_sound)]
        if not bare:
            return "matching by loudness" if any(self._pitchless.values()) else "matching by sound"
        return f"matching {', '.join(bare)} by geometry and timing alone"
