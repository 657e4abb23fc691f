"""The default estimator: banks of tracks, one for onsets and one for steady sound."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from audition_core.typing import Array
from binaural_frontend.cues.interaural import FRAME_S
from binaural_frontend.evidence.onsets import TELLING_WEIGHT
from binaural_frontend.evidence.steady import LAG_FRAMES
from localizer.belief import Belief, HeadAt
from localizer.filter.odometry import Odometer
from localizer.filter.source_filter import SourceFilter
from localizer.filter.source_motion import SourceMotion
from localizer.settings import LocalizerSettings
from localizer.tracking.association.frames import Step
from localizer.tracking.banks.bank import Bank
from localizer.tracking.banks.hums import Hums
from localizer.tracking.banks.onsets import Onsets
from localizer.tracking.choice import Choice, Chooser, successor
from localizer.tracking.track import Track
from localizer.tracking.voice import Rises, powers_of
from localizer.walls.surroundings import Surroundings

_LEAST_WEIGHT = 4.0  # Noise alone gives up to 3 in 100 ms.
_STANDING_S = 0.5
_AT_ONCE_S = 1.0
_WALK_EVERY_S = 0.45
_A_TURN_OF_SPEECH = 36  # Clear onsets, about 8 s. Chosen on loops with seeds from 100000.


class EvidenceEstimator:
    """`tracks` are the sources that are confirmed, and the `main` one even if it is not yet."""

    def __init__(
        self, settings: LocalizerSettings, motion: SourceMotion, rng: np.random.Generator
    ) -> None:
        self._settings, self._motion, self._rng = settings, motion, rng
        self._chooser = Chooser(settings.silent_after_s)
        self._rises = Rises()
        self._odometer = Odometer()
        self._walked_s = 0.0
        self._choice = Choice()
        self.ids: Iterator[int] = count(1)
        self.listen_among(Surroundings())

    def listen_among(self, surroundings: Surroundings) -> None:
        """Take the walls from here, as they become known."""
        self._surroundings = surroundings
        onsets, hums = self._banks = [
            Bank(self._settings, surroundings, self._new_filter, self._new_id, self._rng)
            for _ in range(2)
        ]
        onsets.frames.listen_for(self._choice.example)
        self._onsets = Onsets(onsets)
        self._hums = Hums(hums, self._onsets)

    @property
    def main(self) -> Track | None:
        """The source that `belief` is about."""
        return self._chooser.main

    @property
    def tracks(self) -> list[Track]:
        """In the order of their ids."""
        listed = [
            track
            for track in self._sources
            if track is self.main or (track.id and not self._was_misheard(track))
        ]
        return sorted(listed, key=lambda track: track.id)

    def successor(self, track: Track) -> Track | None:
        """The source that this one may have become by moving."""
        return successor(track, self._sources)

    def may_be_elsewhere(self, track: Track) -> bool:
        """Whether there is a doubt about its place that is enough to wait with a first `found`."""
        return self._onsets.may_be_elsewhere(track, self._surroundings.last_walls)

    @property
    def heard_s(self) -> float:
        """Faint sounds, and those from elsewhere, do not count."""
        return self.main.presence.heard_s if self.main else -np.inf

    def belief(self) -> Belief | None:
        """The belief in the main source, or nothing before the first evidence."""
        return self.main.belief() if self.main else None

    def unconfirmed(self) -> str:
        """Why the main source is not found, though its belief be narrow."""
        return self.main.unconfirmed(self._odometer.time_s) if self.main else ""

    def choose(self, choice: Choice) -> None:
        """Say which source is to be the main one, with places in the odometry's frame."""
        if choice.example is not self._choice.example:
            self._onsets.bank.frames.listen_for(choice.example)
        self._choice = choice

    def add_measurements(self, time_s: float, points_m: Array, covariances: Array) -> None:
        """Take positions (n, 2) from fixed arrays. Alone, they make no belief."""
        for track in self._sources:
            sounding = time_s - track.presence.heard_s < _AT_ONCE_S
            track.filter.add_measurements(time_s, points_m, covariances, sounding=sounding)

    def update(self, cues: Array, head_at: HeadAt) -> bool:
        """Take about 100 ms of cues."""
        poses = head_at(cues["time_s"])
        time_s, pose = float(cues["time_s"][-1]), poses[-1]
        self._odometer.follow(time_s, pose, self._surroundings.reliance)
        self.add_measurements(time_s, np.zeros((0, 2)), np.zeros((0, 2, 2)))
        told = self._hear(cues, poses, head_at)
        for track in self._sources:
            track.filter.update()
        self._onsets.check_places(time_s)
        self._chooser.update(time_s, self._sources, self._choice, self._surroundings.origin)
        for bank in self._banks:
            bank.forget(time_s, self.main)
        return told

    @property
    def _sources(self) -> list[Track]:
        return self._onsets.bank.tracks + self._hums.bank.tracks

    def _was_misheard(self, track: Track) -> bool:
        """A brief, vague one that has a successor was likely that one, by another path."""
        brief = track.presence.onsets < _A_TURN_OF_SPEECH
        return bool(brief and self.successor(track) and track.is_vague)

    def _new_id(self) -> int:
        return next(self.ids)

    def _new_filter(self) -> SourceFilter:
        return SourceFilter(
            self._settings, self._motion, self._surroundings, self._odometer, self._rng
        )

    def _hear(self, cues: Array, poses: Array, head_at: HeadAt) -> bool:
        odometer, hums, powers = self._odometer, self._hums, powers_of(cues["spectrum_db"])
        rises, weight, told = self._rises.of(powers), cues["onset_weight"].sum(), False
        standing = odometer.time_s - odometer.moved_s > _STANDING_S
        self._walk(odometer.time_s, poses[-1], weight >= _LEAST_WEIGHT)
        hums.listen(cues, powers)
        for bank in self._banks:
            bank.frames.wanted = self._choice.bands
        noisy = any(bank.ego_noise for bank in self._banks)
        if sudden := weight >= (TELLING_WEIGHT if noisy and not hums.held else _LEAST_WEIGHT):
            heard = cues["onset_weight"] > 0
            step = Step(cues[heard], poses[heard], odometer.driven, rises[heard], False, standing)
            told, owner = self._onsets.take(step, noisy)
            if owner:
                hums.hold(owner)
        if (heard := cues["steady_weight"] > 0).any():
            poses = head_at(cues["time_s"][heard] - LAG_FRAMES * FRAME_S)
            step = Step(cues[heard], poses, odometer.driven, powers[heard], True, standing)
            told |= hums.take(step, self._choice.bands, sudden)
        return told

    def _walk(self, time_s: float, pose: Array, sounds: bool) -> None:
        view = self._surroundings.legs.newest
        new = view if view and view.time_s > self._walked_s else None
        for track in self._onsets.bank.tracks:
            if time_s - track.presence.told_s > self._settings.silent_after_s:
                continue
            if (
                sounds
                or new
                or track.gait.walking
                or time_s - track.gait.walker.time_s > _WALK_EVERY_S
            ):
                walls = self._surroundings.last_walls
                track.gait.walker.predict(time_s, track.anchors_m, pose[:2], walls)
            if new:
                track.gait.walker.see(new)
        self._walked_s = view.time_s if view else self._walked_s
