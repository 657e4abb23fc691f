"""Frames, and the tracks that explain them together."""

from collections.abc import Sequence

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association.component import Component, EgoNoise
from localizer.tracking.association.frames import Frames
from localizer.tracking.association.gains import fit_mixture, gains, shares_of
from localizer.tracking.track import Track

_STANDS_OUT = 2.0  # In nats, in a chunk.
_CLEAR_FIT = 4.0


class Mixture:
    """Arrays have a row for each of the `frames`."""

    def __init__(self) -> None:
        self.frames = Frames()
        self.tracks: list[Track] = []
        self.ego_noise: EgoNoise | None = None

    @property
    def components(self) -> list[Track | EgoNoise]:
        """The tracks come first."""
        return [*self.tracks, self.ego_noise] if self.ego_noise else [*self.tracks]

    def without(self, *left_out: Component | None) -> Array:
        """The frames' likelihoods under all the others."""
        return self._fitted([each for each in self.components if each not in left_out])[1]

    def shares(self) -> dict[Component, Array]:
        """Each one's part of each frame, with hindsight."""
        fits, _, weights = self._fitted(self.components)
        return dict(zip(self.components, shares_of(fits, weights).T, strict=True))

    def distinct(self, others: list[Track], directions: Array, fits: Array, rest: Array) -> Array:
        """`fits` (frames, n) that say nothing where one of the `others` lies that way."""
        apart = self.frames.apart(directions, [each.directions for each in others])
        return rest[:, None] + (fits - rest[:, None]) * apart

    def span_s(self, track: Track, shares: Array) -> tuple[float, float]:
        """Its first and last clear frames. None counts before it stood out from the others."""
        frames, rest = self.frames, self.without(track)
        others = [each for each in self.tracks if each is not track]
        fits = self.distinct(others, track.directions[:, None], track.fits[:, None], rest)
        heard = gains(fits, rest, track.affinity, frames.chunks)[:, 0]
        own = shares * track.fits
        own[: frames.chunks[np.argmax(heard >= min(heard.max(), _STANDS_OUT))]] = 0
        first_s, last_s = frames.times_s[own >= min(own.max() / 3, _CLEAR_FIT)][[0, -1]].tolist()
        return first_s, last_s

    def seniors(self, track: Track) -> list[Track]:
        """Those that it must give way to: all others, until it has an id."""
        others = [each for each in self.tracks if each is not track]
        return [each for each in others if 0 < each.id < track.id] if track.id else others

    def _fitted(self, parts: Sequence[Component]) -> tuple[Array, Array, Array]:
        rows = np.array([(part.fits, part.affinity) for part in parts], np.float32)
        fits, affinities = rows.reshape(len(parts), 2, len(self.frames)).transpose(1, 2, 0)
        return fits, *fit_mixture(fits, affinities, self.frames.chunks)
