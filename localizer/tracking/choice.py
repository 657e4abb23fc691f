"""Which source is the main one: the user's choice, or else the strongest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from audition_core.files import user_path
from audition_core.geometry import to_world
from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS, EDGES_HZ
from localizer.settings import ChoiceSettings
from localizer.tracking.example import Example
from localizer.tracking.presence import MANY_ONSETS
from localizer.tracking.track import Track

_HYSTERESIS_DB = 2.5
_LEAD_S, _EVERY_S = 4.0, 0.5
_IN_BAND_DB = -20.0  # Of its whole level.
_DB_PER_SCORE, _SILENT_DB = 40.0, 6.0
_SOUNDS = 4  # The highest tier.
# Longer than a pause, so that a second talker does not take over whenever the first is quiet.
_SUCCEEDED_S = 4.0


@dataclass(frozen=True)
class Choice:
    """A source must meet all of the `settings`. `ignored` (n, 3) are circles: x, y and radius."""

    settings: ChoiceSettings = field(default_factory=ChoiceSettings)
    example: Example | None = None
    ignored: Array = field(default_factory=lambda: np.zeros((0, 3)))

    @classmethod
    def of(cls, settings: ChoiceSettings) -> "Choice":
        """It reads the example clip."""
        clip = settings.target_clip
        example = Example.read(user_path(clip)) if clip else None
        circles = np.reshape(settings.ignored_circles(), (-1, 3))
        return cls(ChoiceSettings.pick(vars(settings)), example, circles)

    def in_frame(self, origin: Array) -> "Choice":
        """In a frame in which its own has the pose `origin`."""
        if not len(self.ignored):
            return self
        return replace(
            self, ignored=np.c_[to_world(origin, self.ignored[:, :2]), self.ignored[:, 2]]
        )

    @cached_property
    def bands(self) -> Array:
        """Which bands (BANDS,) are to be listened to for a tone, even while others talk."""
        bands = self.example.tones if self.example else np.zeros(BANDS, bool)
        if band_hz := self.settings.band_hz():
            bands = bands | (np.diff(np.clip(EDGES_HZ, *band_hz)) > 0)
        return bands

    def strength_db(self, track: Track) -> float:
        """How well a track suits, on the scale of a level; minus infinity if not at all."""
        belief = track.belief()
        for *centre_m, radius_m in self.ignored:
            inside = np.linalg.norm(belief.particles_m[:, :2] - centre_m, axis=1) < radius_m
            if belief.weights @ inside > 0.5:
                return -np.inf
        band_hz = self.settings.band_hz()
        if self.settings.target_id not in (0, track.id):
            return -np.inf
        level_db = track.level_db(band_hz or (0, np.inf))
        if band_hz and level_db < track.level_db() + _IN_BAND_DB:
            return -np.inf
        return _DB_PER_SCORE * self.example.score(track.voice) if self.example else level_db


def successor(track: Track, tracks: Sequence[Track]) -> Track | None:
    """A source that has sounded since this one, and never with it. It may be this one, moved."""
    own = track.presence
    last_s = min(own.heard_s, track.faded_s)
    for other in tracks:
        new = other.presence
        began_after = new.first_s > max(last_s - 1, own.first_s)
        began_after |= new.pause_s[0] < own.first_s + 1 and new.pause_s[1] > last_s - 1
        if other.id and new.onsets and began_after and new.heard_s > last_s + _SUCCEEDED_S:
            return other
    return None


def _counts(time_s: float, track: Track, choice: Choice) -> bool:
    """A tone that is asked for, but ends before it is listed, was likely a part of other sound."""
    passed = not track.presence.onsets and time_s - track.presence.told_s > _SUCCEEDED_S
    return bool(track.id or (track.founder and not (passed and choice.bands.any())))


def _is_alarm(track: Track, tracks: Sequence[Track]) -> bool:
    talkers = (each for each in tracks if each.presence.onsets)
    return bool(track.id and track.pitch) and all(
        track.level_db() > each.level_db() for each in talkers
    )


class Chooser:
    """Another takes over only if it is clearly stronger for a while, or the `main` is silent."""

    def __init__(self, silent_after_s: float) -> None:
        self.main: Track | None = None
        self._silent_after_s = silent_after_s
        self._chosen_s = self._led_s = -np.inf
        self._choice = Choice()
        self._known: list[Track] = []

    def update(self, time_s: float, tracks: Sequence[Track], choice: Choice, origin: Array) -> None:
        """`origin` is the pose of the choice's frame in the tracks'."""
        tracks = [track for track in tracks if _counts(time_s, track, choice)]
        changed = choice.settings != self._choice.settings
        if not changed and tracks == self._known and time_s - self._chosen_s < _EVERY_S:
            return
        self._chosen_s, self._known, self._choice = time_s, tracks, choice
        choice = choice.in_frame(origin)
        ranks = {
            track: self._rank(time_s, track, tracks, strength_db)
            for track in tracks
            if (strength_db := choice.strength_db(track)) > -np.inf
        }
        best = max(ranks, key=ranks.__getitem__, default=None)
        if best and self.main in ranks and not changed and ranks[best][0] == ranks[self.main][0]:
            if ranks[best][1] < ranks[self.main][1] + _HYSTERESIS_DB:
                self._led_s = time_s
            if time_s - self._led_s < _LEAD_S:
                return
        self.main, self._led_s = best, time_s

    def _rank(
        self, time_s: float, track: Track, tracks: Sequence[Track], strength_db: float
    ) -> tuple[int, float]:
        """The voice of an example stays the main one while it pauses, and a TV goes on."""
        tier = self._tier(time_s, track, tracks)
        pauses = tier < _SOUNDS and track.id and track.presence.onsets
        if self._choice.example and pauses and not successor(track, tracks):
            return _SOUNDS, strength_db - _SILENT_DB
        return tier, strength_db

    def _tier(self, time_s: float, track: Track, tracks: Sequence[Track]) -> int:
        """A hum, which never had an onset, gives way even to a silent talker.

        It does not if it is asked for, or is a tone that is stronger than they are, as an alarm is.
        """
        last_s = track.presence.heard_s if track.id else track.presence.told_s
        sounds = time_s - last_s < self._silent_after_s and not successor(track, tracks)
        asked = self._choice.example or self._choice.bands.any()
        if sounds and (track.presence.onsets or asked or _is_alarm(track, tracks)):
            return _SOUNDS if track.id else _SOUNDS - 1
        return 2 if track.presence.onsets >= MANY_ONSETS else int(sounds)
