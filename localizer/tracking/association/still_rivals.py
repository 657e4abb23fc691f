"""The best that sources which stay put can do. A walker must beat that."""

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.gains import best_run, gains
from localizer.tracking.association.places import ANCHORS, Places

_ROUNDS, _ELITE = 6, 4
_MISHEARD, _PAIR = 1.0, 0.5  # In nats, for each chunk.
_MOST_FRAMES = 24  # Beyond so many, the frames of a chunk only repeat their errors.


class StillRivals:
    """Gains by chunk, for a source with this `affinity` beside the `rest` (frames,).

    `singles` (chunks, n) are the places', given as `theirs`. The chunks end at `ends_s`.
    """

    def __init__(
        self, frames: Frames, places: Places, theirs: Array, rest: Array, affinity: Array
    ) -> None:
        self._frames, self._places, self._rest, self._affinity = frames, places, rest, affinity
        ends = np.append(places.chunks[1:], len(frames))
        self._worth = np.minimum(_MOST_FRAMES / (ends - places.chunks), 1)[:, None]
        self._best = np.argsort(-best_run(theirs))[::4][:ANCHORS]
        self.singles: Array = self._worth * theirs
        self.ends_s: Array = frames.times_s[ends - 1]

    def gains(self, fits: Array) -> Array:
        """Of `fits` (frames, n)."""
        return self._worth * gains(fits, self._rest, self._affinity, self._places.chunks)

    def pairs(self, fits: Array, candidates: Array) -> Array:
        """Of the source's `fits` (frames,) with each of the `candidates`, and the best places.

        A walker's filter can hop between two still sources.
        """
        others = self._places.fits[:, np.append(candidates, self._best)]
        return self.gains((fits[:, None] + others) / 2) - _PAIR

    def refine(self, counted: Array) -> None:
        """Add the best place for the `counted` chunks. The review's are too rough a rival.

        A real head errs by degrees in some directions, which does not average out while the robot
        stands, so there the place may be heard a little off.
        """
        frames, places = self._frames, self._places
        places_m, heard = places.places_m, self.singles
        for _ in range(_ROUNDS):
            elite = np.argsort(-heard[counted].sum(axis=0))[:_ELITE]
            nearby_m = places.near(places_m[elite])
            places_m = np.vstack([places_m[elite], nearby_m])
            heard = np.c_[heard[:, elite], self.gains(frames.at(frames.directions(nearby_m)))]
        best = heard[counted].sum(axis=0).argmax()
        off = self.gains(frames.beside(frames.directions(places_m[[best]])[:, 0])).max(axis=1)
        stood = np.logical_or.reduceat(frames.standing, places.chunks)
        refined = np.maximum(heard[:, best], np.where(stood, off - _MISHEARD, -np.inf))
        self.singles = np.c_[self.singles, refined]
