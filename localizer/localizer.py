"""Pairs cues with poses, runs the chosen estimator, and lists the sources."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from audition_core.errors import InputError
from audition_core.geometry import compose, inverse, to_world
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.pose_track import PoseTrack
from audition_core.position_table import sources_in
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.evidence.aperture import Tells
from binaural_frontend.frontend import CUE_ROW
from localizer.belief import Belief
from localizer.estimator import TracksSources, UsesArrays, UsesWalls, estimator_class
from localizer.filter.source_motion import RandomWalk
from localizer.listing.lone_source import LoneSource
from localizer.listing.source import Source, State
from localizer.listing.tracked_sources import TrackedSources
from localizer.reframing import belief_in, positions_in, source_in
from localizer.settings import ChoiceSettings, LocalizerSettings
from localizer.tracking.choice import Choice
from localizer.tracking.ear_order import EarOrder, EarOrderTest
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
NO_SPECTRA = (
    "another program's bearings carry no sound, so target_band_hz and target_clip cannot choose "
    "among them; use target_id or ignore_places"
)
_GAP_NOTICE_S = 5.0
_MAP_PERIOD_S = 0.95
_STEADY_S = 1.0  # Longer than steady evidence takes to come again.
_MAX_WAITING = 200  # Frames that wait for their poses: five seconds.


@dataclass(frozen=True)
class Report:
    """The belief from all sound up to `time_s`, when the base was at `pose`.

    `last_heard_s` is when the source last sounded, on the same clock; None without a belief.
    A `warning` is a fault that the user should mend; it is a part of `reason` too.
    `grid` holds the walls that the belief has taken into account, renewed each second.
    `sources` are the confirmed ones. All else is about the main source, whose id is `main_id`, or
    0 while it is not confirmed. `faint` says that no source sounds, but that the last 100 ms held
    a sound that is not steady, as a fan is.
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
    faint: bool = False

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

    def __init__(
        self,
        settings: LocalizerSettings,
        track: PoseTrack | None = None,
        ids: Iterator[int] | None = None,
    ) -> None:
        """`ids` are those of an earlier localizer, so that none of them is given again."""
        self._settings, self.ids = settings, ids or count(1)
        self.track = track or PoseTrack()
        self._waiting = np.zeros(0, CUE_ROW)
        # The front end's lookahead holds one frame back. A short step puts the rest in phase with
        # blocks of audio, so that none waits for the next block.
        self._frames = _FRAMES_PER_STEP - 1
        self.newest_cue_s = -np.inf
        self._taken_s: Array = np.zeros(0)
        self._left_out_s, self._second_hand = -np.inf, False
        self._ear_order = EarOrderTest(settings)
        self.surroundings = Surroundings()
        self._grid: OccupancyGrid | None = None
        self._mapped_s = -np.inf
        self._choice = Choice.of(settings)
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
        # Checking a protocol is slow, so it is done once.
        estimator = self._estimator
        self._tracks = estimator if isinstance(estimator, TracksSources) else None
        self._uses_walls = isinstance(estimator, UsesWalls)
        if isinstance(self._estimator, UsesWalls):
            self._estimator.listen_among(self.surroundings)
        if self._tracks:
            self._tracks.ids = self.ids
        self.choose(self._choice)
        self._listing = (
            TrackedSources(settings, self._tracks)
            if self._tracks
            else LoneSource(settings, estimator, self.ids)
        )
        self._sound_s = self._steady_s = -np.inf

    def choose(self, choice: Choice) -> None:
        """Say which source is to be the main one."""
        if self._tracks:
            self._tracks.choose(choice)
        elif choice.settings != ChoiceSettings():
            raise InputError(
                f"the estimator {self._settings.estimator} believes in one source, so it takes no "
                "target_id, target_band_hz, target_clip or ignore_places"
            )
        self._choice = choice

    def add_cues(self, cues: Array) -> None:
        """Queue `CUE_ROW`s. Non-finite, repeated and late ones are dropped."""
        finite = [np.isfinite(cues[name]) for name in CUE_ROW.names or ()]
        cues = cues[np.column_stack(finite).all(axis=1)]
        # Sums of blocks differ in their last bits, which would tip tests of whole seconds.
        cues["time_s"] = cues["time_s"].round(6)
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
        if self._uses_walls:
            trusted = not self.surroundings.mismounted
            self.surroundings.advance(float(cues["time_s"][-1]), self.track)
            if trusted and self.surroundings.mismounted:
                self._ear_order = EarOrderTest(self._settings)
                self.forget()
        self._ear_order.update(cues, self._head_at)
        if self._estimator.update(cues, self._head_at) and isinstance(self._listing, LoneSource):
            self._listing.told(time_s, cues, self._head_at)
        if cues["sound"].any():
            self._sound_s = time_s
        if cues["steady_weight"].any():
            self._steady_s = time_s
        self._taken_s = cues["time_s"][-1:]
        self._second_hand = bool(cues["aperture"][-1] & Tells.SECOND_HAND.value)
        return True

    def report(self) -> Report | None:
        """How things stand after the cues taken so far, if there were any."""
        if not len(self._taken_s):
            return None
        time_s, pose = float(self._taken_s[0]) + FRAME_S / 2, self.track.at(self._taken_s)[0]
        origin = self.surroundings.origin
        shifted = origin.any()
        back = inverse(origin) if shifted else origin
        main, sources = self._listing.sources(
            time_s, to_world(origin, pose) if shifted else pose[:2]
        )
        warning = _GAP if time_s - self._left_out_s < _GAP_NOTICE_S else ""
        warning = _MISMOUNTED if self.surroundings.mismounted else warning
        if self._second_hand and (self._choice.example or self._choice.bands.any()):
            warning = NO_SPECTRA
        best = State.FOUND
        if (ear_order := self._ear_order.verdict) in (EarOrder.DIVERGENT, EarOrder.SWAPPED):
            best, warning = State.SEARCHING, _DIVERGING
        if time_s - self._mapped_s > _MAP_PERIOD_S or not self._grid:
            grid, self._mapped_s = self.surroundings.grid(), time_s
            self._grid = grid and grid.in_frame(back)

        shown = {}
        for source in [*sources, main] if main and not main.id else sources:
            moved = source_in(source, back) if shifted else source
            shown[source.id] = replace(moved, state=best) if moved.state > best else moved
        main = main and shown[main.id]
        silent = all(source.state is State.SILENT for source in shown.values())
        reason = main.reason if main else self._why_none(time_s, bool(sources))
        return Report(
            time_s,
            pose,
            main.state if main else State.SILENT,
            "; ".join(filter(None, [reason, warning])),
            main.belief if main else None,
            main.last_s if main else None,
            ear_order,
            warning,
            self._grid,
            tuple(source for source in shown.values() if source.id),
            main.id if main else 0,
            silent and self._sound_s == time_s > self._steady_s + _STEADY_S,
        )

    def _head_at(self, times_s: Array) -> Array:
        poses, origin = self.track.at(times_s), self.surroundings.origin
        return self._settings.head_poses(compose(origin, poses) if origin.any() else poses)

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
        count = int(covered.sum())
        return cues[: count if flush or count == self._frames else 0]

    def _why_none(self, time_s: float, others: bool) -> str:
        if others:
            return "no source meets the choice"
        if self._sound_s > time_s - self._settings.silent_after_s:
            return "there is sound, but too faint or diffuse to give a direction"
        return "no sound above the noise floor"
