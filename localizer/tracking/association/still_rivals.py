"""The best that sources which stay put can do. A walker must beat that."""

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.gains import best_run, gains
from localizer.tracking.association.places import ANCHORS, Places

_ELITE = 4
_APART_M = (0.3, 0.3, 0.3, 0.3, 0, 0, 0, 0)  # How far the elite of each round keep from each other.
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

    def refine(self, counted: Array, believed_m: Array) -> None:
        """Add the best place for the `counted` chunks. The review's are too rough a rival.

        It may lie in any mode of the belief, for which `believed_m` (n, 3) stand: on a circle, a
        source's front/back image can lead for half a lap.

        A real head errs by degrees in some directions, which does not average out while the robot
        stands, so there the place may be heard a little off.
        """
        frames, places = self._frames, self._places
        places_m = np.vstack([places.places_m, believed_m])
        heard = np.c_[self.singles, self._gains_at(believed_m)]
        for apart_m in _APART_M:
            elite = _elite(places_m, heard[counted].sum(axis=0), apart_m)
            nearby_m = places.near(places_m[elite])
            places_m = np.vstack([places_m[elite], nearby_m])
            heard = np.c_[heard[:, elite], self._gains_at(nearby_m)]
        best = heard[counted].sum(axis=0).argmax()
        off = self.gains(frames.beside(frames.directions(places_m[[best]])[:, 0])).max(axis=1)
        stood = np.logical_or.reduceat(frames.standing, places.chunks)
        refined = np.maximum(heard[:, best], np.where(stood, off - _MISHEARD, -np.inf))
        self.singles = np.c_[self.singles, refined]

    def _gains_at(self, places_m: Array) -> Array:
        return self.gains(self._frames.at(self._frames.directions(places_m)))


def _elite(places_m: Array, scores: Array, apart_m: float) -> list[int]:
    """The best of `places_m` (n, 3) that are over `apart_m` from each other."""
    ranked, elite = np.argsort(-scores), list[int]()
    while len(ranked) and len(elite) < _ELITE:
        elite.append(best := ranked[0])
        ranked = ranked[np.hypot(*(places_m[ranked, :2] - places_m[best, :2]).T) > apart_m]
    return elite
