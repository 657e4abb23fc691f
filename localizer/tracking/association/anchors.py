"""Where a source seems to be, which for one out of sight is a doorway or a mirror image."""

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.component import Component
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.gains import best_run, gains
from localizer.tracking.association.places import Places

# In nats.
HEARD = 5.0
_OWN_PLACES, _SETTLED = 1.5, 6.0


class Anchored(Component):
    """Its `anchors_m` (ANCHORS, 3) decide which frames are its own, from `anchored_s` on.

    Earlier frames keep the `fits` and `directions` of the path by which it was heard then.
    """

    def __init__(self, frames: Frames, anchors_m: Array) -> None:
        super().__init__(frames)
        self.anchored_s = -np.inf
        self.anchor_throughout(anchors_m)

    @property
    def still(self) -> bool:
        """While it is not, the fits are not the anchors'."""
        return True

    def gains(self, rest: Array) -> Array:
        """By chunk, beside the `rest` (frames,)."""
        return gains(self.fits[:, None], rest, self.affinity, self._frames.chunks)[:, 0]

    def anchor_throughout(self, anchors_m: Array) -> None:
        """Score all the frames from these."""
        directions = self._frames.directions(anchors_m)
        self.anchors_m, self.directions = anchors_m, directions[:, 0]
        self.fits = self._frames.at(directions).mean(axis=1)

    def anchor(self, places: Places, chosen: Array, first: int, *, anew: bool = False) -> None:
        """It is heard from the `chosen` places from frame `first` on, and if `anew` not before."""
        self.anchors_m = places.places_m[chosen]
        if anew:
            self.anchored_s = self._frames.times_s[first]
        if self.still:
            self.fits[first:] = places.fits[first:, chosen].mean(axis=1)
            self.directions[first:] = places.directions[first:, chosen[0]]

    def take_over(self, echo: "Anchored", since_s: float) -> None:
        """It is heard from where that one was, from `since_s` on."""
        first = np.searchsorted(self._frames.times_s, since_s)
        self.anchors_m, self.anchored_s = echo.anchors_m, since_s
        self.fits[first:], self.directions[first:] = echo.fits[first:], echo.directions[first:]

    def disowns_its_past(self, rest: Array) -> bool:
        """Give up its earlier paths, if the newest is borne out; say if so."""
        frames = self._frames
        since = frames.times_s[frames.chunks] >= self.anchored_s
        if self.gains(rest)[since].sum() < _SETTLED:
            return False
        self.anchor_throughout(self.anchors_m)
        self.anchored_s = -np.inf
        return True

    def move_anchors(
        self,
        places: Places,
        theirs: Array,
        rest: Array,
        drawn: slice,
        *,
        since_s: float,
        needed: float,
    ) -> None:
        """To `places` whose gains `theirs` (chunks, n) are better from `since_s` on.

        They must explain what the old ones did, or they would be another source's. Unless the old
        ones gain the `needed` nats, they go to the places that are `drawn` from its belief.
        """
        chunks = places.chunks
        start = np.searchsorted(self._frames.times_s[chunks], max(self.anchored_s, since_s))
        if start == len(chunks):
            return
        own = self.gains(rest)[start:, None]
        scores = theirs[start:].sum(axis=0) + places.log_prior
        scores[drawn] += _OWN_PLACES
        lost = np.maximum(own - theirs[start:], 0).sum(axis=0)
        if best_run(own)[0] < needed:
            lost[:], lost[drawn] = np.inf, 0
        chosen = places.draw(np.where(lost < lost.min() + HEARD, scores, -1e9))
        self.anchor(places, chosen, chunks[start])
