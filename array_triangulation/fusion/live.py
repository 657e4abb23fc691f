"""Fusion for arrays that join, lag, drop out, or have a clock that is wrong or starts over."""

from collections import deque

import numpy as np

from array_triangulation.doa_table import STEADY_AFTER_S
from array_triangulation.fusion.fixes import Fix
from array_triangulation.fusion.fusion import Fusion
from array_triangulation.settings import FusionSettings
from array_triangulation.site_file.poses import Poses
from array_triangulation.stft import STEP_S
from audition_core.runtime.clocks import STARTED_OVER_S
from audition_core.typing import Array


class _Feed:
    """One array's steps that are not crossed yet."""

    def __init__(self, max_lag_s: float) -> None:
        self.steps: deque[tuple[float, Array]] = deque(maxlen=round((max_lag_s + 5) / STEP_S))
        self.end_s = self.arrived_s = -np.inf
        self._tracks_s: dict[int, tuple[float, float]] = {}

    def add(self, stamp_s: float, rows: Array) -> None:
        if stamp_s < self.end_s - STARTED_OVER_S:
            self.steps.clear()
            self.end_s, self._tracks_s = -np.inf, {}
        if all(abs(stamp_s - held_s) > 0.9 * STEP_S for held_s, _ in self.steps):
            rows["time_s"] = stamp_s
            self._mark_steady(stamp_s, rows)
            self.steps.append((stamp_s, rows))
            self.end_s = max(self.end_s, stamp_s + STEP_S)

    def release(self, until_s: float) -> list[Array]:
        ready = [rows for stamp_s, rows in self.steps if stamp_s < until_s]
        kept = [step for step in self.steps if step[0] >= until_s]
        self.steps = deque(kept, self.steps.maxlen)
        return ready

    def _mark_steady(self, stamp_s: float, rows: Array) -> None:
        """Another program does not say which of its tracks are."""
        tracks_s = {i: span for i, span in self._tracks_s.items() if stamp_s - span[1] < 1}
        for row in rows:
            if not row["spectrum"].any():
                first_s = tracks_s.get(int(row["id"]), (stamp_s,))[0]
                tracks_s[int(row["id"])] = first_s, stamp_s
                row["steady"] |= stamp_s - first_s >= STEADY_AFTER_S
        self._tracks_s = tracks_s


class LiveFusion:
    """The second newest stamp is the present, so that one clock that runs ahead does no harm."""

    def __init__(self, poses: Poses, settings: FusionSettings, max_lag_s: float) -> None:
        self._poses, self._settings, self._max_lag_s = poses, settings, max_lag_s
        self._feeds = [_Feed(max_lag_s) for _ in range(len(poses))]
        self._fusion = Fusion(poses, settings)
        self.until_s = -np.inf

    def add(self, array: int, stamp_s: float, rows: Array, now_s: float) -> None:
        """One step's rows, which arrived at `now_s` on any steady clock."""
        feed = self._feeds[array]
        feed.arrived_s = now_s
        if not self.until_s - STARTED_OVER_S <= stamp_s < self.until_s - STEP_S / 2:
            feed.add(stamp_s, rows)
        else:  # Too late to be used, but it tells where that array's clock stands.
            feed.end_s = max(feed.end_s, stamp_s + STEP_S)

    def lags_s(self, now_s: float) -> list[float | None]:
        """How far each array is behind the present; None if it has fallen silent."""
        ends_s = self._ends_s(now_s)
        present_s = sorted(ends_s.values())[-2:][0] if ends_s else 0.0
        return [present_s - ends_s[i] if i in ends_s else None for i in range(len(self._feeds))]

    def fixes(self, now_s: float) -> list[Fix] | None:
        """Those up to a new `until_s`, or None if that has not moved on by half a second."""
        ends_s = sorted(self._ends_s(now_s).values())
        if len(ends_s) < 2:
            return None
        until_s = max(ends_s[0], ends_s[-2] - self._max_lag_s)
        if ends_s[-2] < self.until_s - STARTED_OVER_S:
            self._fusion, self.until_s = Fusion(self._poses, self._settings), -np.inf
        if until_s < self.until_s + 0.45:
            return None
        self.until_s = until_s
        for array, feed in enumerate(self._feeds):
            for rows in feed.release(until_s - STEP_S / 2):
                self._fusion.add(array, rows)
        return self._fusion.fixes(until_s - STEP_S / 2)

    def _ends_s(self, now_s: float) -> dict[int, float]:
        since_s = now_s - self._max_lag_s - 1
        return {i: feed.end_s for i, feed in enumerate(self._feeds) if feed.arrived_s > since_s}
