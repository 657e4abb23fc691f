"""Steady sound. It goes on from an onset, as an alarm does, or is a hum, in a bank of its own."""

from collections import deque

import numpy as np

from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS
from binaural_frontend.evidence.steady import VERDICT_FRAMES
from localizer.tracking.association.frames import Step
from localizer.tracking.banks.bank import Bank
from localizer.tracking.banks.onsets import Onsets
from localizer.tracking.presence import MANY_ONSETS
from localizer.tracking.track import Track
from localizer.tracking.voice import held_tone, tones_of, unbroken_tone

_AFTER_AN_ONSET_S = 0.85  # A vowel or a beep is steady too.
_BETWEEN_VERDICTS_S = 0.45
_NEW_PLACE = np.array([0.1, 0.1, 0.2])  # From which a steady sound is heard anew.
_HELD_S, _FEWEST_VERDICTS = 3.0, 4
_UNBROKEN_FRAMES = 120  # Three seconds: longer than a beep, a vowel or most notes.
_TONE_WEIGHT = 10.0  # A verdict from more bins than a tone has is about the other sound.
_LEAST_RISE_DB = 6.0


class Hums:
    """`held` is the source of an onset whose level still holds, and the least level that is so."""

    def __init__(self, bank: Bank, onsets: Onsets) -> None:
        self.bank, self._onsets = bank, onsets
        self.held: tuple[Track, float] | None = None
        self._pitched: tuple[Track, Array] | None = None
        self._levels_db: deque[float] = deque(maxlen=5)
        self._powers: Array = np.zeros((0, BANDS))
        self._began_s = self._verdict_s = -np.inf
        self._pose: Array = np.full(3, np.inf)

    def listen(self, cues: Array, powers: Array) -> None:
        """Follow every step's level and `powers` (n, BANDS)."""
        self._levels_db.append(level_db := float(cues["level_db"].max()))
        self._powers = np.concatenate([self._powers, powers])[-_UNBROKEN_FRAMES:]
        if self.held and level_db < self.held[1]:
            self.held = None
        if cues["steady_weight"].any():
            time_s = float(cues["time_s"][-1])
            if time_s - self._verdict_s > _BETWEEN_VERDICTS_S:
                self._began_s = time_s
            self._verdict_s = time_s

    def hold(self, owner: Track) -> None:
        """The newest step was this one's onset."""
        before_db = min(self._levels_db)
        rise_db = max((self._levels_db[-1] - before_db) / 2, _LEAST_RISE_DB)
        self.held = self.held or (owner, before_db + rise_db)

    def take(self, step: Step, wanted: Array, sudden: bool) -> bool:
        """Says whether it told anything.

        Among onsets only a tone counts: one in the `wanted` bands, or one that has long gone on.
        """
        asked = (tone := self._tone(wanted)) is not None
        since_s = step.time_s - max(self._onsets.time_s, self._began_s)
        if sudden or since_s <= _AFTER_AN_ONSET_S:
            if not asked and len(self._powers) == _UNBROKEN_FRAMES:
                tone = self._tone(unbroken_tone(self._powers))
            if tone is None or step.weights.max() > _TONE_WEIGHT:
                return False
        if tone is not None:
            step = step._replace(powers=np.broadcast_to(tone, step.powers.shape))
        novelty = min(float(np.linalg.norm((step.poses[-1] - self._pose) / _NEW_PLACE)), 1.0)
        step, self._pose = step._replace(novelty=novelty), step.poses[-1]
        if not (observation := step.observation()):
            return False
        if track := self._owner(tone is not None):
            track.hold(step, observation)
            if pitch := tones_of(step.powers)[-1]:
                self._pitched = track, np.arange(BANDS) == pitch
        else:
            self.bank.hear(step)
            if not self.bank.components:
                self.bank.begin(observation)
            track = next((each for each in self.bank.tracks if each.pitch and asked), None)
        lasts = track and step.time_s - track.presence.first_s > _HELD_S
        if track and lasts and len(track.voice.weights) >= _FEWEST_VERDICTS:
            self.bank.confirm(track)
        return bool(track or self.bank.tracks)

    def _tone(self, bands: Array) -> Array | None:
        return held_tone(self._powers[-VERDICT_FRAMES:], bands) if bands.any() else None

    def _owner(self, wanted: bool) -> Track | None:
        """The source with onsets that makes this sound. A talker makes none."""
        tracks = self._onsets.bank.tracks
        if wanted and (track := next((each for each in tracks if each.pitch), None)):
            for hum in [each for each in self.bank.tracks if each.pitch]:
                track.id = track.id or hum.id
                self.bank.tracks.remove(hum)
            return track
        if self._pitched and self._pitched[0] not in tracks:
            self._pitched = None
        owners = [self.held[0]] if self.held and not wanted else []
        if self._pitched and self._tone(self._pitched[1]) is not None:
            owners.append(self._pitched[0])  # However faint a standing wave or a door has made it.
        for track in owners:
            if track in tracks and (track.pitch or track.presence.onsets < MANY_ONSETS):
                return track
        return None
