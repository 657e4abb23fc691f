"""The folder that a simulated run leaves behind."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from active_localization.graph.reporter.record import RunRecord
from audition_core.audio import RATE_HZ
from audition_core.audio_table import AudioBlock
from audition_core.files.outputs import Outputs
from audition_core.files.poses import write_poses
from audition_core.typing import Array

_PICTURES = ("map.png", "error.png", "run.gif")
_LONGEST_S = 4 * 3600  # Of two ears' recording; a WAV file cannot hold much more.
_MOST_SAMPLES = 2 * _LONGEST_S * RATE_HZ
FILES = ("result.json", "ears.wav", "poses.csv", *_PICTURES)


class RunFolder:
    """Audio goes to disk as it comes. An earlier run's files stay until `finish`."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        with ExitStack() as stack:
            self._outputs = stack.enter_context(Outputs(folder, "sim", _earlier_run))
            self._outputs.claim(FILES, overwrite)
            self._open = stack.pop_all()
        self._ears: soundfile.SoundFile | None = None
        self._poses: list[Array] = []

    def add_audio(self, block: AudioBlock) -> None:
        """Write a block in its place; what was lost before it becomes silence."""
        if self._ears is None:
            self._stage = self._open.enter_context(self._outputs.writing())
            path, channels = self._stage / "ears.wav", block.samples.shape[1]
            self._ears = soundfile.SoundFile(path, "w", RATE_HZ, channels, "FLOAT")
            self._open.enter_context(self._ears)
        if self._ears.frames <= block.first_sample < _MOST_SAMPLES / self._ears.channels:
            self._ears.write(
                np.pad(block.samples, ((block.first_sample - self._ears.frames, 0), (0, 0)))
            )

    def add_pose(self, time_s: float, pose: Array) -> None:
        """Keep a pose for poses.csv."""
        if time_s <= _LONGEST_S:
            self._poses.append(np.append(time_s, pose))

    def finish(self, record: RunRecord) -> None:
        """Write everything, if the run began. There are no pictures if nothing was heard."""
        with self._open:
            if self._ears is None:
                return
            write_poses(self._stage / "poses.csv", np.reshape(self._poses, (-1, 4)))
            result = json.dumps(record.result(), indent=1) + "\n"
            (self._stage / "result.json").write_text(result, encoding="utf-8")
            if record.moments and len(record.walls_m):
                from active_localization.graph.reporter import (
                    figures as run_figures,  # Slow to import.
                )

                draws = run_figures.draw_map, run_figures.draw_error, run_figures.animate
                for name, draw in zip(_PICTURES, draws, strict=True):
                    draw(record, self._stage / name)


def _earlier_run(folder: Path) -> tuple[str, ...]:
    result = json.loads((folder / "result.json").read_bytes())
    return FILES if {"status", "error_m", "x_m", "duration_s"} <= set(result) else ()
