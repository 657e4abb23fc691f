"""Frames, and the tracks that explain them together."""

import numpy as np

from audition_core.typing import Array
from localizer.tracking.association import fit_mixture, shares_of
from localizer.tracking.frames import Frames
from localizer.tracking.track import Track


class Mixture:
    """Arrays have a row for each of the `frames`."""

    def __init__(self) -> None:
        self.frames = Frames()
        self.tracks: list[Track] = []

    @property
    def sources(self) -> list[Track]:
        """The tracks that are not the robot's own noise."""
        return [track for track in self.tracks if not track.aboard]

    def without(self, track: Track | None) -> Array:
        """The frames' likelihoods under all the other tracks."""
        return self._fitted([each for each in self.tracks if each is not track])[1]

    def shares(self) -> dict[Track, Array]:
        """Each track's part of each frame, with hindsight."""
        fits, _, weights = self._fitted(self.tracks)
        return dict(zip(self.tracks, shares_of(fits, weights).T, strict=True))

    def distinct(self, track: Track | None, directions: Array, fits: Array, rest: Array) -> Array:
        """`fits` (frames, n) that say nothing where a source other than `track` lies that way."""
        others = [each.directions for each in self.sources if each is not track]
        return rest[:, None] + (fits - rest[:, None]) * self.frames.apart(directions, others)

    def _fitted(self, tracks: list[Track]) -> tuple[Array, Array, Array]:
        rows = np.array([(track.fits, track.affinity) for track in tracks], np.float32)
        fits, affinities = rows.reshape(len(tracks), 2, len(self.frames)).transpose(1, 2, 0)
        return fits, *fit_mixture(fits, affinities, self.frames.chunks)
