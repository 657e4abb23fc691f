"""What a node that hears tells in its diagnostics: the level, the noise floor and its speed."""

from collections import deque
from time import process_time

import numpy as np

from audition_core.typing import Array

_FLOOR_S = 10.0


class SpeedMeter:
    """The real-time factor: seconds of signal for each second of the whole process's CPU time."""

    def __init__(self) -> None:
        self._cpu_s = process_time()

    def read(self, signal_s: float) -> dict[str, str]:
        """For the `signal_s` since the last reading."""
        cpu_s, self._cpu_s = process_time() - self._cpu_s, process_time()
        return {"real_time_factor": f"{signal_s / max(cpu_s, 1e-3):.1f}"}


class LevelMeter:
    """The noise floor is the 5th percentile of the last 10 s."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, float]] = deque()  # Each one's end, and its level.
        self._heard_s = self._read_s = 0.0
        self._speed = SpeedMeter()

    def add(self, levels_db: Array, frame_s: float) -> None:
        """The levels, relative to full scale, of some frames that each last `frame_s`."""
        for level_db in levels_db.tolist():
            self._heard_s += frame_s
            self._frames.append((self._heard_s, level_db))
        while self._frames and self._frames[0][0] < self._heard_s - _FLOOR_S:
            self._frames.popleft()

    def read(self) -> dict[str, str]:
        """Of the frames since the last reading; empty if there were none."""
        since_s, self._read_s = self._read_s, self._heard_s
        speed = self._speed.read(self._heard_s - since_s)
        if since_s == self._heard_s:
            return {}
        ends_s, levels_db = np.transpose(self._frames)
        level_db = 10 * np.log10(np.mean(10 ** (levels_db[ends_s > since_s] / 10)))
        floor_db = np.percentile(levels_db, 5)
        return {"level_db": f"{level_db:.1f}", "noise_floor_db": f"{floor_db:.1f}", **speed}
