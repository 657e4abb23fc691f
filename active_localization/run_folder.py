"""The folder that a simulated run leaves behind."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from active_localization.run_record import RunRecord
from audition_core.acoustics import RATE_HZ
from audition_core.arrays import Array
from audition_core.audio_table import AudioBlock
from audition_core.output_files import atomic, claim
from audition_core.pose_files import write_poses

_PICTURES = ("map.png", "error.png", "run.gif")
_LONGEST_S = 4 * 3600  # Of the recording; a WAV file cannot hold much more.
FILES = ("result.json", "ears.wav", "poses.csv", *_PICTURES)


class RunFolder:
    """Audio goes to disk as it comes. An earlier run's files stay until `finish`."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        claim([folder / name for name in FILES], overwrite)
        self._folder = folder
        self._open = ExitStack()
        self._ears: soundfile.SoundFile | None = None
        self._poses: list[Array] = []

    def add_audio(self, block: AudioBlock) -> None:
        """Write a block in its place; what was lost before it becomes silence."""
        if self._ears is None:
            scratch = self._open.enter_context(atomic(self._folder / "ears.wav"))
            self._ears = soundfile.SoundFile(scratch, "w", RATE_HZ, 2, "FLOAT")
            self._open.enter_context(self._ears)
        if self._ears.frames <= block.first_sample < _LONGEST_S * RATE_HZ:
            self._ears.write(
                np.pad(block.samples, ((block.first_sample - self._ears.frames, 0), (0, 0)))
            )

    def add_pose(self, time_s: float, pose: Array) -> None:
        """Keep a pose for poses.csv."""
        if time_s <= _LONGEST_S:
            self._poses.append(np.append(time_s, pose))

    def finish(self, record: RunRecord) -> None:
        """Write everything, if the run began. There are no pictures if nothing was heard."""
        if self._ears is None:
            return
        self._open.close()
        write_poses(self._folder / "poses.csv", np.reshape(self._poses, (-1, 4)))
        with atomic(self._folder / "result.json") as scratch:
            scratch.write_text(json.dumps(record.result(), indent=1) + "\n", encoding="utf-8")

        from active_localization.run_figures import animate, draw_error, draw_map  # Slow to import.

        for name, draw in zip(_PICTURES, (draw_map, draw_error, animate), strict=True):
            if record.moments and len(record.room_m):
                draw(record, self._folder / name)
            else:
                (self._folder / name).unlink(missing_ok=True)
