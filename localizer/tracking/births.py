"""Looks for one more source in what the tracks leave unexplained: track before detect."""

from typing import NamedTuple

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association import best_run, gains, independence, runs
from localizer.tracking.mixture import Mixture
from localizer.tracking.places import ANCHORS, Places

# In nats.
_BIRTH, _BIRTH_OF_A_TONE, _INDEPENDENT = 8.0, 5.0, 9.0
_CERTAIN = 50.0
_MOST_AT_ONE_PLACE = 3.0  # A tone's echoes throw it off in the same way until the robot moves on.
_FEWEST_TONES = 8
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
        rest = self._mixture.without(None)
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
        return self._best(places, heard, own, _BIRTH_OF_A_TONE)

    def _any(self, places: Places, fits: Array, rest: Array) -> Birth | None:
        mixture, everything = self._mixture, np.ones_like(rest)
        heard = gains(fits, rest, everything, places.chunks)
        if not (birth := self._best(places, heard, everything, _BIRTH)):
            return None
        fit, direction = (
            places.fits[:, birth.chosen].mean(axis=1),
            places.directions[:, birth.chosen[:1]],
        )
        for track in mixture.sources:
            apart = mixture.frames.apart(direction, [track.directions])[:, 0]
            ratios = np.log(fit / track.fits) * (np.arange(len(fit)) >= birth.first)
            worth = np.clip(runs(ratios, mixture.frames.times_s, places.chunks) / _RUNS, 0.25, 1.2)
            costs = np.append(0, places.switch_costs[1:]) + _CERTAIN * track.heard_straight
            evidence, first = independence(
                track.fits,
                track.walking_fits,
                track.fits + apart * (fit - track.fits),
                mixture.without(track),
                places.chunks,
                costs,
                worth,
            )
            if evidence < _INDEPENDENT:
                if first < len(fit) and track.still:
                    track.anchor(places, birth.chosen, first, anew=True)
                return None
        return birth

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
