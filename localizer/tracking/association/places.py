"""The places that a review tries: a random search that remembers its best ones."""

from collections.abc import Sequence

import numpy as np

from audition_core.geometry import unit_vectors
from audition_core.typing import Array
from binaural_frontend.evidence.aperture import Tells
from localizer.belief import normalized, systematic_draw
from localizer.filter.likelihood.bearings import mirrored
from localizer.filter.prior import Heights
from localizer.settings import LocalizerSettings
from localizer.tracking.association.frames import Frames
from localizer.walls.walls import Walls

ANCHORS = 12
_FRESH, _NEARBY, _MIRRORED = 72, 30, 6
_RECENT_S = 8.0
_ANY_HEIGHT = 0.05  # A mirror image may be below the floor, or over the ceiling.
_TEMPERING = 0.7  # Frames that are heard at one pose share their errors.
# In nats. One source changes its path as the robot moves, and hardly ever while it stands.
_SWITCH, _SWITCH_STANDING = 4.0, 12.0
_NEW_PATH = np.array([0.4, 0.4, 1.3])  # Metres and radians.


class Places:
    """`places_m` (n, 3), with their `log_prior` (n,), and `directions` and `fits` (frames, n)."""

    def __init__(
        self,
        frames: Frames,
        given_m: Sequence[Array],
        remembered_m: Sequence[Array],
        explained: Array,
        walls: Walls | None,
        settings: LocalizerSettings,
        rng: np.random.Generator,
    ) -> None:
        """`given_m` come first, as they are. More are drawn near `remembered_m`, and along the
        bearings of new frames that are poorly `explained` (frames,).
        """
        self._rng, self._frames, self._poses = rng, frames, frames.poses
        self._listener_m = listener_m = np.append(frames.poses[-1, :2], 0)
        chances = np.exp((frames.times_s - frames.times_s[-1]) / _RECENT_S) / np.sqrt(explained)
        rays = frames.bearings(chances, _FRESH, rng)
        ranges_m = settings.typical_range_m * rng.lognormal(-0.2, 0.6, (_FRESH, 1))
        fresh_m = rays * [1, 1, 0] + ranges_m * unit_vectors(rays[:, 2])
        heights = Heights(settings)
        fresh_m[:, 2] = heights.draw(_FRESH, rng)
        nearby_m = [self.near(each) for each in remembered_m]
        self.places_m = places_m = np.vstack([*given_m, *remembered_m, *nearby_m, fresh_m])
        squares_m2 = np.square(places_m - listener_m) @ [1, 1, 0]
        self.log_prior: Array = np.log(2 * heights.density(places_m[:, 2]) + _ANY_HEIGHT)
        self.log_prior -= squares_m2 / (2 * settings.typical_range_m) ** 2
        if walls:
            self.log_prior += walls.log_prior(places_m[:, 0] + 1j * places_m[:, 1])
        self.directions = frames.directions(places_m)
        self.fits = frames.at(self.directions)
        self.chunks = frames.chunks
        moves = np.diff(frames.poses[self.chunks], axis=0, prepend=0) / _NEW_PATH
        self.switch_costs: Array = _SWITCH + _SWITCH_STANDING * np.exp(
            -np.linalg.norm(moves, axis=1)
        )
        """For each chunk, how unlikely it is that a source is heard by another path than before."""

    def draw(self, scores: Array) -> Array:
        """The indices (ANCHORS,) of places in proportion to their log `scores`, the best first.

        Another program's bearings are all equally strong, so two sources can tie for good. Of
        those, a place that never lay in the direction of the best is left out.
        """
        drawn = systematic_draw(normalized(_TEMPERING * scores), ANCHORS, self._rng)
        drawn = drawn[np.argsort(-scores[drawn])]
        if Tells.SECOND_HAND not in self._frames.aperture.tells:
            return drawn
        directions = self.directions[:, drawn]
        apart = self._frames.apart(directions, [directions[:, 0]]).min(axis=0)
        return np.resize(drawn[apart < 0.5], ANCHORS)

    def nearest(self, places_m: Array) -> Array:
        """The indices (n,) of those that are nearest to `places_m` (n, 3)."""
        return np.linalg.norm(places_m[:, None] - self.places_m, axis=2).argmin(axis=1)

    def near(self, places_m: Array) -> Array:
        """More places round these (n, 3): mostly along the line of sight, or their mirror images.

        That is where bearings say least.
        """
        rng = self._rng
        sizes = np.exp(rng.uniform(np.log(0.01), np.log(0.12), (_NEARBY, 1)))
        drawn_m, poses = rng.choice(places_m, _NEARBY), rng.choice(self._poses, _MIRRORED)
        drawn_m[:_MIRRORED, :2] = mirrored(poses, drawn_m[:_MIRRORED, :2])
        offsets_m = (drawn_m - self._listener_m) * rng.lognormal(0, 3 * sizes)
        ranges_m = np.linalg.norm(offsets_m, axis=1, keepdims=True)
        return self._listener_m + offsets_m + sizes * ranges_m * rng.standard_normal((_NEARBY, 3))
