"""What one host runs: `host.py FOLDER NAME`, for an array's name or `hub`.

It writes NAME.ready, and the site's time begins at the time that then appears in the file `zero`.
"""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from sensor_msgs.msg import PointCloud2

from active_localization.graph.one_process import make_node
from active_localization.graph.site import site_graph
from array_triangulation.ros.site_node import MultiArrayNode
from audition_core.audio_table import AudioBlock, audio_table, numbered
from audition_core.codec import decode_as, stamp_s
from audition_core.position_table import POSITION_ROW
from audition_core.ros.messages import table_message
from audition_core.ros.node import SettingsNode
from audition_core.ros.process import run_nodes
from audition_core.typing import Array


class Player(SettingsNode):
    """In place of microphones: sends each 100 ms of the array's recording once it has passed."""

    def __init__(self, folder: Path, name: str) -> None:
        super().__init__(f"player_{name}")
        self._zero, self._file = folder / "zero", soundfile.SoundFile(folder / f"{name}.wav")
        self._audio = self.publisher(PointCloud2, f"{name}/audio")
        self.every(0.02, self._play)
        (folder / f"{name}.ready").touch()

    def _play(self) -> None:
        if not self._zero.exists():
            return
        first, rate_hz = self._file.tell(), self._file.samplerate
        start_s = float(self._zero.read_text()) + first / rate_hz
        if time.time() >= start_s + 0.1 and first < self._file.frames:
            block = AudioBlock(start_s, first, self._file.read(rate_hz // 10, "float32"), rate_hz)
            table = audio_table(block, numbered(range(self._file.channels)))
            self._audio.publish(table_message(table, start_s, ""))


class Hub(MultiArrayNode):
    """`multi_array`, which notes what comes and goes. A second subscriber could add traffic."""

    def __init__(self, folder: Path, **options: Any) -> None:
        super().__init__(**options)
        self._folder = folder
        self._steps: list[tuple[int, float, float]] = []
        self._rows: list[Array] = [np.zeros(0, POSITION_ROW)]
        self._published_s: list[float] = []
        self.subscribe(PointCloud2, "sources/positions", self._on_positions)
        (folder / "hub.ready").touch()

    def close(self) -> None:
        """Save the notes."""
        rows, published_s = np.concatenate(self._rows), self._published_s
        np.savez(self._folder / "hub.npz", steps=self._steps, rows=rows, published_s=published_s)

    def _on_doa(self, array: int, message: PointCloud2) -> None:
        self._steps.append((array, stamp_s(message), time.time()))
        super()._on_doa(array, message)

    def _on_positions(self, message: PointCloud2) -> None:
        self._rows.append(decode_as(message, POSITION_ROW))
        self._published_s += [time.time()] * message.width


if __name__ == "__main__":
    folder, name = Path(sys.argv[1]), sys.argv[2]
    site = str(folder / "site.yaml")
    if name == "hub":
        run_nodes([partial(Hub, folder, cli_args=["--ros-args", "-p", f"site:={site}"])])
    else:
        (spec,) = site_graph({"site": site, "run_here": name}, "")
        run_nodes([partial(make_node, spec), partial(Player, folder, name)])
