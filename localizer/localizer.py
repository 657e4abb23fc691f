"""Pairs cues with poses, runs the chosen estimator, and says how the search stands."""

from dataclasses import dataclass, replace

import numpy as np

from audition_core.geometry import compose, inverse
from audition_core.geometry.ellipses import semi_major_m
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.pose_track import PoseTrack
from audition_core.position_table import sources_in
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.frontend import CUE_ROW
from localizer.belief import Belief
from localizer.estimator import UsesArrays, UsesWalls, estimator_class
from localizer.reframing import belief_in, positions_in, source_in
from localizer.settings import LocalizerSettings
from localizer.source import Source, State
from localizer.tracking.convergence import ConvergenceTest
from localizer.tracking.ear_order import EarOrder, EarOrderTest
from localizer.tracking.source_motion import RandomWalk
from localizer.walls.surroundings import Surroundings

__all__ = ["Localizer", "Report", "State"]

_FRAMES_PER_STEP = 4
_DIVERGING = (
    "the bearings diverge, so the ears are swapped unless the source is moving: "
    "change the setting swap_ears, or run `calibrate`"
)
_GAP = "there was a gap in the poses, and the audio in it was left out"
_MISMOUNTED = (
    "the scans move against the odometry, so they are not used: "
    "give the lidar's mount in TF, or set lidar_yaw_deg"
)
_GAP_NOTICE_S = 5.0
_MAP_PERIOD_S = 0.95
_MAX_WAITING = 200  # Frames that wait for their poses: five seconds.


@dataclass(frozen=True)
class Report:
    """The belief from all sound up to `time_s`, when the base was at `pose`.

    `last_heard_s` is when the source last sounded, on the same clock; None without a belief.
    A `warning` is a fault that the user should mend; it is a part of `reason` too.
    `grid` holds the walls that the belief has taken into account, renewed each second.
    `sources` are the confirmed ones. All else is about the main source, whose id is `main_id`, or
    0 while it is not confirmed.
    """

    time_s: float
    pose: Array
    state: State
    reason: str
    belief: Belief | None
    last_heard_s: float | None = None
    ear_order: EarOrder = EarOrder.UNCHECKED
    warning: str = ""
    grid: OccupancyGrid | None = None
    sources: tuple[Source, ...] = ()
    main_id: int = 0

    def in_frame(self, origin: Array) -> "Report":
        """The report in a frame in which its own has the pose `origin`."""
        return replace(
            self,
            pose=compose(origin, self.pose),
            belief=self.belief and belief_in(self.belief, origin),
            grid=self.grid and self.grid.in_frame(origin),
            sources=tuple(source_in(source, origin) for source in self.sources),
        )


class Localizer:
    """Cues wait until the poses at which they were heard have arrived, in whatever order."""

    def __init__(self, settings: LocalizerSettings, track: PoseTrack | None = None) -> None:
        self._settings = settings
        self.track = track or PoseTrack()
        self._waiting = np.zeros(0, CUE_ROW)
        # The front end's lookahead holds one frame back. A short step puts the rest in phase with
        # blocks of audio, so that none waits for the next block.
        self._frames = _FRAMES_PER_STEP - 1
        self.newest_cue_s = -np.inf
        self._taken_s: Array = np.zeros(0)
        self._left_out_s = -np.inf
        self._ear_order = EarOrderTest(settings)
        self.surroundings = Surroundings()
        self._grid: OccupancyGrid | None = None
        self._mapped_s = -np.inf
        self.forget()

    @property
    def waiting_cues(self) -> int:
        """How many frames wait for their poses."""
        return len(self._waiting)

    def forget(self) -> None:
        """Clear the belief."""
        settings = self._settings
        motion = RandomWalk(settings.source_diffusion_m2_s)
        rng = np.random.default_rng([settings.seed, 1])
        self._estimator = estimator_class(settings.estimator)(settings, motion, rng)
        if isinstance(self._estimator, UsesWalls):
            self._estimator.listen_among(self.surroundings)
        self._told_s = -np.inf
        self._first_s, self._level_db = np.inf, 0.0
        self._sound_s = -np.inf
        self._convergence = ConvergenceTest(settings.found_within_m)

    def add_cues(self, cues: Array) -> None:
        """Queue `CUE_ROW`s. Non-finite, repeated and late ones are dropped."""
        finite = [np.isfinite(cues[name]) for name in CUE_ROW.names or ()]
        cues = cues[np.column_stack(finite).all(axis=1)]
        times_s = np.append(self.newest_cue_s, cues["time_s"])
        newest_s = np.maximum.accumulate(times_s)
        self.newest_cue_s = float(newest_s[-1])
        cues = cues[times_s[1:] > newest_s[:-1]]
        self._waiting = np.concatenate([self._waiting[-_MAX_WAITING:], cues], dtype=CUE_ROW)
        if len(cues) == _FRAMES_PER_STEP:  # The phase is lost by joining late, and by any gap.
            self._frames = len(self._waiting) % _FRAMES_PER_STEP or _FRAMES_PER_STEP

    def add_positions(self, rows: Array) -> None:
        """Take rows of `POSITION_ROW` in the poses' frame, if the estimator uses them."""
        points_m, covariances = sources_in(positions_in(rows, self.surroundings.origin))
        if len(points_m) and isinstance(self._estimator, UsesArrays):
            self._estimator.add_measurements(max(self.newest_cue_s, 0), points_m, covariances)

    def step(self, *, flush: bool = False) -> Report | None:
        """`take`, and then `report`."""
        return self.report() if self.take(flush=flush) else None

    def take(self, *, flush: bool = False) -> bool:
        """Take the next 100 ms of cues if their poses are known; `flush` takes less, too."""
        if not len(cues := self._next_cues(flush)):
            return False
        self._waiting, self._frames = self._waiting[len(cues) :], _FRAMES_PER_STEP
        time_s = float(cues["time_s"][-1]) + FRAME_S / 2
        if isinstance(self._estimator, UsesWalls):
            trusted = not self.surroundings.mismounted
            self.surroundings.advance(float(cues["time_s"][-1]), self.track)
            if trusted and self.surroundings.mismounted:
                self._ear_order = EarOrderTest(self._settings)
                self.forget()
        self._ear_order.update(cues, self._head_at)
        if self._estimator.update(cues, self._head_at):
            self._told_s, self._level_db = time_s, float(cues["level_db"].max())
        if cues["sound"].any():
            self._sound_s = time_s
        self._taken_s = cues["time_s"][-1:]
        return True

    def report(self) -> Report | None:
        """How things stand after the cues taken so far, if there were any."""
        if not len(self._taken_s):
            return None
        time_s, belief = float(self._taken_s[0]) + FRAME_S / 2, self._estimator.belief()
        pose, heard_s = self.track.at(self._taken_s)[0], self._estimator.heard_s if belief else None
        state, reason = self._judge(time_s, belief)
        warning = _GAP if time_s - self._left_out_s < _GAP_NOTICE_S else ""
        warning = _MISMOUNTED if self.surroundings.mismounted else warning
        if (ear_order := self._ear_order.verdict) in (EarOrder.DIVERGENT, EarOrder.SWAPPED):
            state, warning = min(state, State.SEARCHING), _DIVERGING
        reason = "; ".join(filter(None, [reason, warning]))
        back = inverse(self.surroundings.origin)
        if time_s - self._mapped_s > _MAP_PERIOD_S or not self._grid:
            grid, self._mapped_s = self.surroundings.grid(), time_s
            self._grid = grid and grid.in_frame(back)
        belief = belief_in(belief, back) if belief and back.any() else belief
        report = Report(
            time_s, pose, state, reason, belief, heard_s, ear_order, warning, self._grid
        )
        if not belief or heard_s is None:
            return report
        self._first_s = min(self._first_s, heard_s)
        only = Source(
            1, state, reason, belief, self._level_db, self._first_s, heard_s, False, np.zeros(2)
        )
        return replace(report, sources=(only,), main_id=1)

    def _head_at(self, times_s: Array) -> Array:
        return self._settings.head_poses(compose(self.surroundings.origin, self.track.at(times_s)))

    def _next_cues(self, flush: bool) -> Array:
        """Frames whose poses are known: a step's worth, or the last before a gap in the poses."""
        while True:
            cues = self._waiting[: self._frames]
            covered = self.track.covers(cues["time_s"])
            lost = ~covered & (cues["time_s"] <= self.track.end_s)
            if not lost[:1].any():
                break
            if cues["time_s"][0] > self.track.times_s[0]:
                self._left_out_s = float(cues["time_s"][0])
            self._waiting = self._waiting[1:]
        if lost.any():
            return cues[: lost.argmax()]
        return cues[covered] if flush or covered.sum() == self._frames else cues[:0]

    def _judge(self, time_s: float, belief: Belief | None) -> tuple[State, str]:
        if belief is None:
            if self._sound_s > time_s - self._settings.silent_after_s:
                return State.SILENT, "there is sound, but too faint or diffuse to give a direction"
            return State.SILENT, "no sound above the noise floor"
        spread_m = semi_major_m(belief.covariance)
        found = self._convergence.update(time_s, spread_m)
        # Any sound is worth searching on for, but only the source's own keeps it found.
        heard_s = self._estimator.heard_s
        if time_s - (heard_s if found else self._told_s) > self._settings.silent_after_s:
            return State.SILENT, f"last heard {time_s - heard_s:.0f} s ago, within {spread_m:.2f} m"
        reason = f"within {spread_m:.2f} m"
        if (
            found
            and isinstance(self._estimator, UsesWalls)
            and (why := self._estimator.unconfirmed())
        ):
            return State.SEARCHING, f"{reason}, but {why}"
        return State.FOUND if found else State.SEARCHING, reason
