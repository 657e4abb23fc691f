"""The front end as a node: audio in; `ears/cues`, the three cues and `ears/heard` out."""

from dataclasses import replace
from typing import Any

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float32, Header

from audition_core.microphones.monitor import left_out
from audition_core.ros.messages import header, table_message
from audition_core.ros.meters import LevelMeter
from audition_core.ros.node import SettingsNode
from audition_core.runtime.clocks import ClockOffset, Timeline
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.inputs.node import TopicInput
from binaural_frontend.settings import FrontendSettings
from binaural_frontend.stream import EarStream, Heard


class FrontendNode(SettingsNode):
    """Cues are stamped with the time of their first frame."""

    def __init__(self, **options: Any) -> None:
        super().__init__("binaural_frontend", **options)
        self._stream = EarStream(self.settings(FrontendSettings))
        self._cues = self.publisher(PointCloud2, "ears/cues")
        self._heard = self.publisher(Header, "ears/heard")
        self._plots = {
            column: self.publisher(Float32, f"ears/{column.split('_')[0]}")
            for column in ("itd_s", "ild_db", "ic")
        }
        self._meter = LevelMeter()
        self._timeline = Timeline()
        self._audio_clock = ClockOffset(tolerance_s=0.4)
        self._input = TopicInput(self, self.hear)
        self._said = ""
        self.every(1.0, self._report)

    def hear(self, block: Heard, frame: str) -> None:
        """Take a block from a topic, or from microphones in this process."""
        if not self._timeline.admits(block.start_s):
            return
        offset_s = self.local_time_s(self._audio_clock, block.end_s) - block.end_s
        rows = self._stream.process(replace(block, start_s=block.start_s + offset_s))
        if not len(rows):
            return
        self._meter.add(rows["level_db"], FRAME_S)
        self._cues.publish(table_message(rows, rows["time_s"][0], frame))
        if not self._stream.deaf:
            self._heard.publish(header(block.start_s + offset_s, frame))
        for column, publisher in self._plots.items():
            if publisher.get_subscription_count():
                for value in rows[column]:
                    publisher.publish(Float32(data=float(value)))

    def _report(self) -> None:
        heard = self._meter.read()
        values: dict[str, object] = {
            "gaps": self._stream.gaps,
            "audio_clock_offset_s": f"{-self._audio_clock.offset_s:.3f}",
        }
        faulty = self._stream.left_out
        problem = self._input.problem or (left_out(faulty) if len(faulty) else "")
        if problem not in ("", self._said):
            self.get_logger().warning(problem)
        self._said = problem
        if not heard:
            problem = problem or f"no audio from ear_capture or on {self._input.topic}"
        self.diagnose(
            not problem, problem or "hearing", values | heard, broken=not heard or self._stream.deaf
        )
