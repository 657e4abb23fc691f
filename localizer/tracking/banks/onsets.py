"""Sounds with onsets, such as speech and beeps, and the bank of their sources."""

import numpy as np

from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from binaural_frontend.evidence.onsets import TELLING_WEIGHT, adds_up, has_direction
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.tracking.association.anchors import HEARD
from localizer.tracking.association.component import Component
from localizer.tracking.association.elsewhere import log_odds_elsewhere
from localizer.tracking.association.fading import faded_at_s
from localizer.tracking.association.frames import Step
from localizer.tracking.association.gains import gains
from localizer.tracking.banks.bank import Bank
from localizer.tracking.track import Track
from localizer.walls.walls import Walls

_FAINT_S = 10.0  # Faint sounds that follow each other within this are summed, to start a belief.
_CHECK_S, _PAUSE_S = 1.0, 0.35
_IN_DOUBT = -3.2  # Log odds. Waiting with a first `found` costs little.


class Onsets:
    """`time_s` is that of the last onset that counted."""

    def __init__(self, bank: Bank) -> None:
        self.bank, self.time_s = bank, -np.inf
        self._faint: Keyframe | None = None
        self._checked_s = -np.inf
        self._doubts: dict[Track, bool] = {}

    def take(self, step: Step, noisy: bool) -> tuple[bool, Track | None]:
        """Whether it told anything, and whose it clearly was. The robot itself may be `noisy`."""
        bank, telling = self.bank, step.weights.sum() >= TELLING_WEIGHT
        unclaimed = not bank.tracks
        fits = bank.hear(step)
        if unclaimed:
            several = Tells.SECOND_HAND in bank.frames.aperture.tells  # A bearing in each frame.
            first = step.observation(1.0 * (np.arange(len(step.cues)) == 0) if several else 1.0)
            assert first
            if telling and has_direction(first.evidence, first.weight):
                if max(fits.values(), default=0) > 1:
                    return False, None
            elif noisy or not (first := self._sum_faint(first)):
                return False, None
            bank.begin(first)
        if not (telling or unclaimed):
            return True, None
        self.time_s = step.time_s
        owners = [track for track in bank.tracks if fits.get(track, np.inf) > 0]
        return True, max(owners, key=lambda track: fits.get(track, np.inf), default=None)

    def check_places(self, time_s: float) -> None:
        """Whether the placed sources are still there: each second of sound, and as it pauses."""
        bank = self.bank
        if not len(bank.frames) or (last_s := bank.frames.times_s[-1]) <= self._checked_s:
            return
        if last_s - self._checked_s > _CHECK_S or time_s - last_s > _PAUSE_S:
            self._checked_s, self._doubts = last_s, {}
            placed = [track for track in bank.tracks if track.placed]
            shares = bank.shares() if placed else {}
            for track in bank.tracks:
                if track in placed:
                    directions = bank.frames.directions(track.draw())
                    own = self._claims(track, directions, shares)
                    track.faded_s = faded_at_s(bank.frames, directions, own, track.faded_s)
                else:
                    track.faded_s = np.inf

    def may_be_elsewhere(self, track: Track, walls: Walls | None) -> bool:
        """Judged once for each check, and only by onsets. Echoes sway a tone's level too much."""
        bank = self.bank
        if track.faded_s < np.inf:
            return True
        if track not in bank.tracks or track.pitch or track.held_s >= track.presence.heard_s:
            return False
        if track not in self._doubts:
            places_m = track.filter.some_places_m()
            own = self._claims(track, bank.frames.directions(places_m), bank.shares())
            self._doubts[track] = log_odds_elsewhere(bank.frames, own, places_m, walls) > _IN_DOUBT
        return self._doubts[track]

    def _claims(self, track: Track, directions: Array, shares: dict[Component, Array]) -> Array:
        """Its shares, and those of what has begun since it was last clearly heard in its place."""
        bank, frames = self.bank, self.bank.frames
        heard = gains(frames.at(directions), bank.without(track), track.affinity, frames.chunks)
        clear_s = frames.times_s[frames.chunks[heard.max(axis=1) > HEARD]]
        last_s = float(clear_s[-1]) if len(clear_s) else track.presence.heard_s
        later = [each for each in bank.tracks if each is track or each.presence.first_s > last_s]
        return np.sum([shares[each] for each in later], axis=0)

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
