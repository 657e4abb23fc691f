"""Looks for one more source in what the tracks leave unexplained: track before detect."""

import math
from typing import NamedTuple

import numpy as np

from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS
from localizer.tracking.association.echoes import Heard, Verdict, compare
from localizer.tracking.association.gains import best_run, gains
from localizer.tracking.association.moves import left_at_s
from localizer.tracking.association.places import ANCHORS, Places
from localizer.tracking.banks.mixture import Mixture
from localizer.tracking.track import Track
from localizer.tracking.voice import standing_out

# In nats.
_BIRTH, _BIRTH_OF_A_TONE, _BIRTH_ASKED_FOR, _INDEPENDENT = 8.0, 5.0, 7.0, 9.0
_CERTAIN, _MAY_BE_TWO, _OUTLASTED = 25.0, -4.0, 7.0
_IN_A_CROWD = 6.0  # Against a change of path: where there are two sources, a third is likely.
_MOST_AT_ONE_PLACE = 3.0  # A tone's echoes throw it off in the same way until the robot moves on.
_FEWEST_TONES = 6
_ITS_OWN = 5.0  # A fit, over the others'.
_OUTLASTS_S, _SURELY_OUTLASTED = 4.0, 3
_ONE_HUM = (0.9, 0.5)  # As `Voice.likeness` gives it.
_ONE_PLACE, _ONE_PLACE_M = 14.0, 0.7  # Through the walls, two paths may lead to one place.


class Birth(NamedTuple):
    """The `chosen` places explain those frames from `first` on that are `own` (frames,).

    It is `sure` if it has already been shown to be no echo.
    """

    chosen: Array
    first: int
    own: Array
    sure: bool = False


class Births:
    """`candidates_m` (n, 3) are the best places so far, which the next review tries again."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture = mixture
        self.candidates_m: Array = np.zeros((0, 3))

    def look(self, places: Places) -> Birth | None:
        """The place that explains most of the rest is a new source, or an old one's new path."""
        rest = self._mixture.without()
        fits = self._mixture.distinct(self._mixture.tracks, places.directions, places.fits, rest)
        self.candidates_m = places.places_m[:0]
        return (
            self._tone(places, fits, rest)
            or self._any(places, fits, rest)
            or self._asked_for(places, fits, rest)
            or self._left(places)
        )

    def _asked_for(self, places: Places, fits: Array, rest: Array) -> Birth | None:
        """A faint source stands out more among the frames that are like the user's example.

        One that sounds more like it than the others do is not their echo.
        """
        likeness = self._mixture.frames.likeness
        if not likeness or any(each.asked_for for each in self._mixture.tracks):
            return None
        heard = gains(fits, rest, likeness.odds(), places.chunks)
        if not (birth := self._best(places, heard, np.ones_like(rest), _BIRTH_ASKED_FOR)):
            return None
        own = 1.0 * (fits[:, birth.chosen].mean(axis=1) > _ITS_OWN * rest)
        return birth._replace(own=own, first=0) if likeness.stands_out(own) else None

    def _left(self, places: Places) -> Birth | None:
        """What has passed for a source's new path may turn out to be a place of its own."""
        mixture = self._mixture
        for track in mixture.tracks:
            if not (track.id and track.still) or mixture.frames.steady:
                continue
            if (left_s := left_at_s(track.filter, track.anchors_m, placed=track.placed)) is None:
                continue
            first = int(np.searchsorted(mixture.frames.times_s[:-1], left_s, "right"))
            chosen = places.nearest(track.anchors_m)
            track.anchor(places, places.nearest(track.draw()), first, anew=True)
            return Birth(chosen, first, np.ones_like(track.fits), sure=True)
        return None

    def _tone(self, places: Places, fits: Array, rest: Array) -> Birth | None:
        """A tone tells little of its direction at a time, but all its frames are one source's."""
        tones = self._mixture.frames.tones
        counts = standing_out(np.bincount(tones, minlength=BANDS))
        for track in self._mixture.tracks:
            counts[max(track.pitch - 1, 0) : track.pitch + 2] = 0
        if counts.max() < _FEWEST_TONES:
            return None
        own = (tones == counts.argmax()).astype(np.float32)
        heard = np.minimum(gains(fits, rest, 5 * own + 1e-3, places.chunks), _MOST_AT_ONE_PLACE)
        birth = self._best(places, heard, own, _BIRTH_OF_A_TONE)
        return birth and birth._replace(first=int(own.argmax()))

    def _any(self, places: Places, fits: Array, rest: Array) -> Birth | None:
        mixture, everything = self._mixture, np.ones_like(rest)
        heard = gains(fits, rest, everything, places.chunks)
        if not (birth := self._best(places, heard, everything, _BIRTH)):
            return None
        for track in mixture.tracks:
            if track.still and track.is_at(places.places_m[birth.chosen[0], :2]):
                track.anchor(places, birth.chosen, birth.first)
                return None
        fit = places.fits[:, birth.chosen].mean(axis=1)
        new = Heard(fit, places.directions[:, birth.chosen[0]])
        heard_s = mixture.frames.times_s[fit > fit.max() / 2][-1]
        for track in mixture.tracks:
            verdict = self._compare(track, new, heard_s, mixture.without(track), places)
            if verdict.gain < _INDEPENDENT or verdict.log_odds < _MAY_BE_TWO:
                if verdict.since < len(fit) and track.still:
                    track.anchor(places, birth.chosen, verdict.since, anew=True)
                return None
        walkers = [track for track in mixture.tracks if not track.still]
        return None if any(each.returns(places, heard, birth.first) for each in walkers) else birth

    def likest(
        self, young: Track, others: list[Track], places: Places
    ) -> tuple[Track | None, float]:
        """Which of the `others` it is likeliest to be an echo of, and the log odds against."""
        mixture, new, odds = self._mixture, Heard(young.fits, young.directions), {}
        for track in others:
            rest = mixture.without(track, young)
            verdict = self._compare(track, new, young.presence.heard_s, rest, places)
            apart_m = math.dist(track.belief().position_m, young.belief().position_m)
            log_odds = verdict.log_odds
            if mixture.frames.steady and _is_one_hum(young, track):
                log_odds = -np.inf
            odds[track] = log_odds - _ONE_PLACE * math.exp(-((apart_m / _ONE_PLACE_M) ** 2))
        return min(odds.items(), key=lambda each: each[1], default=(None, np.inf))

    def _compare(
        self, track: Track, new: Heard, heard_s: float, rest: Array, places: Places
    ) -> Verdict:
        """The sound is not that of a track that is heard straight, and silent up to `heard_s`."""
        crowded = sum(each.id > 0 for each in self._mixture.tracks) > 1
        costs = np.append(0, places.switch_costs[1:] + _IN_A_CROWD * crowded)
        costs += _CERTAIN * track.heard_straight
        old = Heard(track.fits, track.directions)
        verdict = compare(self._mixture.frames, old, track.gait.fits, new, rest, costs)
        if self._mixture.frames.steady:  # The odds are for onsets.
            return verdict._replace(log_odds=np.inf)
        most = _SURELY_OUTLASTED if track.heard_straight else 1
        silent = np.clip((heard_s - track.heard_beside(new.fits, rest)) / _OUTLASTS_S, 0, most)
        return verdict._replace(
            log_odds=verdict.log_odds + _OUTLASTED * silent * track.filter.chance_straight()
        )

    def _best(self, places: Places, heard: Array, own: Array, least: float) -> Birth | None:
        scores = best_run(heard) + places.log_prior
        best_m = places.places_m[np.argsort(-scores)[:ANCHORS]]
        self.candidates_m = np.vstack([self.candidates_m, best_m])
        if scores.max() < least:
            return None
        chosen = places.draw(scores)
        sums = np.cumsum(np.append(0, heard[:, chosen[0]]))
        end = max(int(np.argmax(sums - np.minimum.accumulate(sums))), 1)
        return Birth(chosen, places.chunks[sums[:end].argmin()], own)


def _is_one_hum(young: Track, old: Track) -> bool:
    """Steady sound has no runs of frames to tell two sources by, but its spectrum is steady too."""
    alike = np.greater(young.voice.likeness(old.voice), _ONE_HUM).any()
    return bool(alike and not old.heard_straight)
