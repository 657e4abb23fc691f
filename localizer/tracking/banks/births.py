"""Looks for one more source in what the tracks leave unexplained: track before detect."""

from typing import NamedTuple

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.gains import best_run, gains, independence, runs
from localizer.tracking.association.places import ANCHORS, Places
from localizer.tracking.banks.mixture import Mixture
from localizer.tracking.track import Track

# In nats.
_BIRTH, _BIRTH_OF_A_TONE, _INDEPENDENT = 8.0, 5.0, 9.0
_CERTAIN, _PROVED, _PER_RUNS = 50.0, 28.0, 50.0
_MOST_AT_ONE_PLACE = 3.0  # A tone's echoes throw it off in the same way until the robot moves on.
_FEWEST_TONES = 8
_OUTLASTS_S = 4.0
_RUNS = 0.28  # As two talkers give it. An echo gives up to 0.1.


class Birth(NamedTuple):
    """The `chosen` places explain those frames from `first` on that are `own` (frames,)."""

    chosen: Array
    first: int
    own: Array


class Births:
    """`candidates_m` (n, 3) are the best places so far, which the next review tries again."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture = mixture
        self.candidates_m: Array = np.zeros((0, 3))

    def look(self, places: Places) -> Birth | None:
        """The place that explains most of the rest is a new source, or an old one's new path."""
        rest = self._mixture.without()
        fits = self._mixture.distinct(None, places.directions, places.fits, rest)
        self.candidates_m = places.places_m[:0]
        return self._tone(places, fits, rest) or self._any(places, fits, rest)

    def _tone(self, places: Places, fits: Array, rest: Array) -> Birth | None:
        """A tone tells little of its direction at a time, but all its frames are one source's."""
        tones = self._mixture.frames.tones
        counts = np.bincount(tones, minlength=2)[1:]
        if counts.max() < _FEWEST_TONES:
            return None
        own = (tones == counts.argmax() + 1).astype(np.float32)
        heard = np.minimum(gains(fits, rest, 5 * own + 1e-3, places.chunks), _MOST_AT_ONE_PLACE)
        birth = self._best(places, heard, own, _BIRTH_OF_A_TONE)
        return birth and birth._replace(first=int(own.argmax()))

    def _any(self, places: Places, fits: Array, rest: Array) -> Birth | None:
        mixture, everything = self._mixture, np.ones_like(rest)
        heard = gains(fits, rest, everything, places.chunks)
        if not (birth := self._best(places, heard, everything, _BIRTH)):
            return None
        fit = places.fits[:, birth.chosen].mean(axis=1)
        direction = places.directions[:, birth.chosen[0]]
        for track in mixture.tracks:
            if track.still and track.is_at(places.places_m[birth.chosen[0], :2]):
                track.anchor(places, birth.chosen, birth.first)
                return None
        for track in mixture.tracks:
            rest = mixture.without(track)
            evidence, first = self._apart_from(track, places, fit, direction, rest, birth.first)
            if evidence < _INDEPENDENT:
                if first < len(fit) and track.still:
                    track.anchor(places, birth.chosen, first, anew=True)
                return None
        return birth

    def stands_alone(self, young: Track, places: Places) -> bool:
        """Whether it has proved not to be another's sound by a second path.

        An echo's evidence stays near what bore it, and its frames do not come in runs.
        """
        mixture, fit = self._mixture, young.fits
        for track in mixture.tracks:
            if track is young or track.presence.heard_s < young.presence.heard_s - _OUTLASTS_S:
                continue
            rest = mixture.without(track, young)
            evidence, _ = self._apart_from(track, places, fit, young.directions, rest, 0)
            in_runs = runs(np.log(fit / track.fits), mixture.frames.times_s, places.chunks)
            if evidence + _PER_RUNS * in_runs < _PROVED:
                return False
        return True

    def _apart_from(
        self, track: Track, places: Places, fit: Array, direction: Array, rest: Array, first: int
    ) -> tuple[float, int]:
        """`gains.independence`, for a place with this `fit` and `direction` from frame `first`."""
        frames = self._mixture.frames
        apart = frames.apart(direction[:, None], [track.directions])[:, 0]
        ratios = np.log(fit / track.fits) * (np.arange(len(fit)) >= first)
        worth = np.clip(runs(ratios, frames.times_s, places.chunks) / _RUNS, 0.25, 1.2)
        costs = np.append(0, places.switch_costs[1:]) + _CERTAIN * track.heard_straight
        new = track.fits + apart * (fit - track.fits)
        return independence(track.fits, track.gait.fits, new, rest, places.chunks, costs, worth)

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
