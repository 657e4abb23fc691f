"""The default estimator: banks of tracks, one for onsets and one for steady sound."""

from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np

from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.evidence.onsets import TELLING_WEIGHT, adds_up, has_direction
from binaural_frontend.evidence.steady import LAG_FRAMES
from localizer.belief import Belief, HeadAt
from localizer.filter.keyframes import Keyframe
from localizer.filter.odometry import CLOCK, SUMS, step_of
from localizer.filter.source_filter import SourceFilter
from localizer.filter.source_motion import SourceMotion
from localizer.settings import LocalizerSettings
from localizer.tracking.bank import Bank
from localizer.tracking.choice import Choice, Chooser, successor
from localizer.tracking.frames import Step
from localizer.tracking.track import MANY_ONSETS, Track
from localizer.tracking.voice import Rises, powers_of
from localizer.walls.surroundings import Surroundings

_LEAST_WEIGHT = 4.0  # Noise alone gives up to 3 in 100 ms.
_FAINT_S = 10.0  # Faint sounds that follow each other within this are summed, to start a belief.
_FOLLOW_AFTER_S, _FOLLOW_AFTER_RAD = 0.45, 0.1  # Less driving moves a source by under 1 cm.
_AFTER_AN_ONSET_S = 0.85  # A vowel or a beep is steady too.
_NEW_PLACE = np.array([0.1, 0.1, 0.2])  # From which a steady sound is heard anew.
_STILL = 0.003  # Metres or radians.
_AT_ONCE_S = 1.0
_WALK_EVERY_S = 0.45
_HELD_S = 3.0
_VAGUE_M = 1.0
_LEAST_RISE_DB = 6.0


class EvidenceEstimator:
    """`tracks` are the sources that are confirmed, and the `main` one even if it is not yet."""

    def __init__(
        self, settings: LocalizerSettings, motion: SourceMotion, rng: np.random.Generator
    ) -> None:
        self._settings, self._motion, self._rng = settings, motion, rng
        self._chooser = Chooser(settings.silent_after_s)
        self._rises = Rises()
        self._last: Array | None = None
        self._last_s = self._moved_s = self._walked_s = 0.0
        self._driven: Array = np.zeros(SUMS)
        self._unfollowed: Array = np.zeros(SUMS)
        self._faint: Keyframe | None = None
        self._levels_db: deque[float] = deque(maxlen=5)
        self._held: tuple[Track, float] | None = None
        self._onset_s = self._steady_s = self._verdict_s = -np.inf
        self._hummed: Array = np.full(3, np.inf)
        self._choice = Choice()
        self.ids: Iterator[int] = count(1)
        self.listen_among(Surroundings())

    def listen_among(self, surroundings: Surroundings) -> None:
        """Take the walls from here, as they become known."""
        self._surroundings = surroundings
        self._onsets, self._hums = (
            Bank(self._settings, surroundings, self._new_filter, self._new_id, self._rng)
            for _ in range(2)
        )

    @property
    def main(self) -> Track | None:
        """The source that `belief` is about."""
        return self._chooser.main

    @property
    def tracks(self) -> list[Track]:
        """In the order of their ids. A vague one that has a successor was that one, misheard."""
        listed = [
            track
            for track in self._sources
            if track is self.main or (track.id and not (self.successor(track) and _is_vague(track)))
        ]
        return sorted(listed, key=lambda track: track.id)

    def successor(self, track: Track) -> Track | None:
        """The source that this one may have become by moving."""
        return successor(track, self._sources)

    @property
    def heard_s(self) -> float:
        """Faint sounds, and those from elsewhere, do not count."""
        return self.main.heard_s if self.main else -np.inf

    def belief(self) -> Belief | None:
        """The belief in the main source, or nothing before the first evidence."""
        return self.main.belief() if self.main else None

    def unconfirmed(self) -> str:
        """Why the main source is not found, though its belief be narrow."""
        return self.main.unconfirmed() if self.main else ""

    def choose(self, choice: Choice) -> None:
        """Say which source is to be the main one, with places in the odometry's frame."""
        self._choice = choice

    def add_measurements(self, time_s: float, points_m: Array, covariances: Array) -> None:
        """Take positions (n, 2) from fixed arrays. Alone, they make no belief."""
        for track in self._sources:
            sounding = time_s - track.heard_s < _AT_ONCE_S
            track.filter.add_measurements(time_s, points_m, covariances, sounding=sounding)

    def update(self, cues: Array, head_at: HeadAt) -> bool:
        """Take about 100 ms of cues."""
        time_s, pose = float(cues["time_s"][-1]), head_at(cues["time_s"][-1:])[0]
        self._follow(time_s, pose)
        self.add_measurements(time_s, np.zeros((0, 2)), np.zeros((0, 2, 2)))
        powers = powers_of(cues["spectrum_db"])
        rises, weight = self._rises.of(powers), cues["onset_weight"].sum()
        self._walk(time_s, pose, weight >= _LEAST_WEIGHT)
        self._levels_db.append(level_db := float(cues["level_db"].max()))
        if self._held and level_db < self._held[1]:
            self._held = None
        noisy = any(t.aboard for t in self._hums.tracks + self._onsets.tracks)
        told, steady = False, cues["steady_weight"].any()
        if steady:
            self._steady_s = time_s if time_s - self._verdict_s > 0.45 else self._steady_s
            self._verdict_s = time_s
        if weight >= (TELLING_WEIGHT if noisy and not self._held else _LEAST_WEIGHT):
            heard = cues["onset_weight"] > 0
            told = self._take_onsets(self._step(cues[heard], rises[heard], head_at, False), noisy)
        elif time_s - max(self._onset_s, self._steady_s) > _AFTER_AN_ONSET_S and steady:
            heard = cues["steady_weight"] > 0
            told = self._take_steady(self._step(cues[heard], powers[heard], head_at, True))
        self._chooser.update(time_s, self._sources, self._choice, self._surroundings.origin)
        for bank in self._onsets, self._hums:
            bank.forget(time_s, self.main)
        return told

    @property
    def _sources(self) -> list[Track]:
        return self._onsets.sources + self._hums.sources

    def _new_id(self) -> int:
        return next(self.ids)

    def _new_filter(self) -> SourceFilter:
        still = SourceFilter(self._settings, self._motion, self._surroundings, self._rng)
        still.follow(self._driven)
        return still

    def _step(self, cues: Array, powers: Array, head_at: HeadAt, steady: bool) -> Step:
        self._catch_up()
        poses = head_at(cues["time_s"] - steady * LAG_FRAMES * FRAME_S)
        standing, novelty = self._last_s - self._moved_s > 0.5, 1.0
        if steady:
            novelty = min(float(np.linalg.norm((poses[-1] - self._hummed) / _NEW_PLACE)), 1.0)
            self._hummed = poses[-1]
        return Step(cues, poses, self._driven, powers, steady, standing, novelty)

    def _take_onsets(self, step: Step, noisy: bool) -> bool:
        bank, observation = self._onsets, step.observation()
        assert observation
        telling = observation.weight >= TELLING_WEIGHT
        unclaimed = not bank.sources
        fits = bank.hear(step)
        if unclaimed:
            if telling and has_direction(observation.evidence, observation.weight):
                if max(fits.values(), default=0) > 1:
                    return False
            elif noisy or not (observation := self._sum_faint(observation)):
                return False
            bank.found(observation)
        if telling or unclaimed:
            self._onset_s, before_db = step.time_s, min(self._levels_db)
            rise_db = max((self._levels_db[-1] - before_db) / 2, _LEAST_RISE_DB)
            owner = max(bank.sources, key=lambda track: fits.get(track, np.inf), default=None)
            if owner and fits.get(owner, np.inf) > 0 and not self._held:
                self._held = owner, before_db + rise_db
        return True

    def _take_steady(self, step: Step) -> bool:
        observation = step.observation()
        if not observation:
            return False
        # A sound that holds the level of an onset has that onset's source, unless that is a talker.
        track = self._held and self._held[0]
        if track and track in self._sources and (track.tonal or track.onsets < MANY_ONSETS):
            if step.time_s - track.first_s > _HELD_S:
                self._onsets.confirm(track)
            track.hear(step, np.ones(len(step.cues)), np.inf)
            return True
        self._hums.hear(step)
        if not self._hums.tracks:
            self._hums.found(observation)
        return bool(self._hums.sources)

    def _sum_faint(self, observation: Keyframe) -> Keyframe | None:
        """The faint sounds heard at this pose, once they add up to a direction."""
        faint, time_s = self._faint, observation.time_s
        if faint and faint.reaches(observation.pose) and time_s - faint.time_s < _FAINT_S:
            faint.absorb(observation)
        else:
            faint, observation.heaviest = observation, observation.weight
        # One alone may be noise that was switched on.
        enough = faint.weight > 2 * faint.heaviest and adds_up(faint.evidence, faint.weight)
        self._faint = None if enough else faint
        return faint if enough else None

    def _walk(self, time_s: float, pose: Array, sounds: bool) -> None:
        view = self._surroundings.legs.newest
        new = view if view and view.time_s > self._walked_s else None
        for track in self._onsets.sources:
            if time_s - track.told_s > self._settings.silent_after_s:
                continue
            if sounds or new or track.gait.walking or time_s - track.walker.time_s > _WALK_EVERY_S:
                walls = self._surroundings.last_walls
                track.walker.predict(time_s, track.anchors_m, pose[:2], walls)
            if new:
                track.walker.see(new)
        self._walked_s = view.time_s if view else self._walked_s

    def _follow(self, time_s: float, pose: Array) -> None:
        if self._last is not None and (pose != self._last).any():
            elapsed_s, reliance = time_s - self._last_s, self._surroundings.reliance
            self._unfollowed += step_of(self._last, pose, elapsed_s, reliance)
            self._moved_s = time_s if np.abs(pose - self._last).max() > _STILL else self._moved_s
        self._last, self._last_s = pose, time_s
        if (
            self._unfollowed[CLOCK] > _FOLLOW_AFTER_S
            or abs(self._unfollowed[0]) > _FOLLOW_AFTER_RAD
        ):
            self._catch_up()

    def _catch_up(self) -> None:
        if self._unfollowed.any():
            for track in self._sources:
                track.filter.follow(self._unfollowed)
            self._driven, self._unfollowed = self._driven + self._unfollowed, np.zeros(SUMS)


def _is_vague(track: Track) -> bool:
    return semi_major_m(track.belief().covariance) > _VAGUE_M
