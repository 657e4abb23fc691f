"""One source over time. It stands still, or walks, or rides on the robot."""

import numpy as np

from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array
from binaural_frontend.cues.spectrum import BANDS
from binaural_frontend.evidence.onsets import TELLING_WEIGHT
from localizer.belief import Belief, normalized
from localizer.filter.source_filter import SourceFilter, belief_of
from localizer.tracking.association import best_run, gains
from localizer.tracking.frames import Frames, Step
from localizer.tracking.motion.gait import Gait
from localizer.tracking.motion.walker import Walker
from localizer.tracking.places import ANCHORS, Places
from localizer.tracking.voice import Voice

MANY_ONSETS = 4
_PLACED_M, _IN_SIGHT = 0.5, 0.7
_SUPPORT, _SUPPORT_S = 1.5, 1.0
_OWN_PLACES, _LOST, _PAIR = 1.5, 5.0, 0.5  # In nats.
_LEAST_DOUBT = 0.03
_USUAL_FRAMES = 3.0
_ANOTHERS = 2.5  # A fit.
_MOST_FRAMES = 24
_LONG_PAUSE_S = 4.0
_BODY_M = 0.07
_CLEARLY_OWN = 0.85
_MAY_BE_AN_ECHO = "it may be an echo, until it is heard in plain sight from a second side"


class Track:
    """`id` is 0 until it is confirmed. A `founder` began with one sound, and not with a review.

    `anchors_m` (ANCHORS, 3) are where it seems to be, which for a source out of sight is a doorway
    or a mirror image. They decide which frames are its own, and the `filter` decides where it is.
    `fits`, `walking_fits` and `directions` have a row for each of the bank's frames. The robot's
    own fan, motors and rattles turn with the head; a track of those has a `pattern` of azimuths.
    """

    def __init__(
        self, still: SourceFilter, anchors_m: Array, frames: Frames, rng: np.random.Generator
    ) -> None:
        self.filter, self.anchors_m, self._frames, self._rng = still, anchors_m, frames, rng
        self.id, self.founder = 0, False
        self.first_s = self.heard_s = self.told_s = self._noted_s = float(frames.times_s[-1])
        self.walker, self.gait, self.voice = Walker(self.first_s, anchors_m, rng), Gait(), Voice()
        directions = frames.directions(anchors_m)
        self.fits: Array = frames.at(directions).mean(axis=1)
        self.walking_fits: Array = np.ones_like(self.fits)
        self.directions: Array = directions[:, 0]
        self.pattern: Array | None = None
        self._affinities: Array = np.ones(BANDS, np.float32)
        self._tonal = False
        self.activity = 1.0
        """How many of the last frames were its own."""
        self.onsets = 0
        self.pause_s = -np.inf, -np.inf
        """When its last long pause began and ended."""
        self._anchored_s = -np.inf
        self._support = 0.0
        self._stood: Belief | None = None
        self._mixed: tuple[float, Belief] | None = None

    @property
    def affinity(self) -> Array:
        """How much likelier (frames,) it is than the others to make each frame's tone, or none."""
        return self._affinities[self._frames.tones]

    @property
    def tonal(self) -> bool:
        """Whether it mostly makes one tone."""
        return self._tonal

    def learn_tones(self, shares: Array) -> None:
        """From its `shares` (frames,). So a smoke alarm keeps its beeps apart from a voice."""
        everyones = np.bincount(self._frames.tones, minlength=BANDS)
        own = np.bincount(self._frames.tones, shares, BANDS) / (shares.mean() + 1e-6)
        self._tonal = bool(own[1:].max() > own[0])
        ratios = (own + _USUAL_FRAMES) / (everyones + _USUAL_FRAMES)
        self._affinities = np.clip(ratios, 0.05, 20).astype(np.float32)

    @property
    def aboard(self) -> bool:
        """Whether it is the robot's own noise."""
        return self.pattern is not None

    @property
    def still(self) -> bool:
        """Whether it neither walks nor rides."""
        return not (self.aboard or self.gait.walking)

    @property
    def placed(self) -> bool:
        """Whether it stands in a known place."""
        narrow = self.still and semi_major_m(self.filter.belief().covariance) < _PLACED_M
        return narrow and self.filter.heard_from_two_sides()

    @property
    def heard_straight(self) -> bool:
        """Whether it is placed and in sight, so that sound from elsewhere is not its own."""
        return self.placed and self.filter.in_sight() > _IN_SIGHT

    def belief(self) -> Belief:
        """The walker's and the still source's, each by its chance."""
        chance, walker = 1.0 if self.gait.walking else self.gait.doubt, self.walker
        if chance < _LEAST_DOUBT:
            return self.filter.belief()
        if not self._mixed or self._mixed[0] != walker.time_s:
            places_m, weights = walker.places_m, chance * walker.weights
            if chance < 1:
                still = self.filter.belief()
                places_m = np.vstack([places_m, still.particles_m])
                weights = np.append(weights, (1 - chance) * still.weights)
            belief = belief_of(places_m, weights, self._frames.poses[-1, :2])
            belief.covariance[:] += chance * _BODY_M**2 * np.eye(2)
            self._mixed = walker.time_s, belief
        return self._mixed[1]

    def unconfirmed(self) -> str:
        """Why a belief that is narrow enough is still not found; empty if it is."""
        if self.gait.walking:
            return "it is moving"
        return "" if self.filter.heard_from_two_sides() else _MAY_BE_AN_ECHO

    def level_db(self, band_hz: tuple[float, float] = (0, np.inf)) -> float:
        """At 1 m, relative to full scale."""
        belief = self.belief()
        return self.voice.level_db(np.append(belief.position_m, belief.height_m), band_hz)

    def draw(self) -> Array:
        """Places (ANCHORS, 3) from its belief."""
        return (self.walker if self.gait.walking else self.filter).draw(ANCHORS, self._rng)

    def foresee(self, dropped: int, count: int) -> Array:
        """Score the last `count` frames. Gives the fits (count, n) of the walker's particles."""
        frames, first = self._frames, len(self._frames) - count
        directions = frames.directions(np.vstack([self.anchors_m, self.walker.places_m]), first)
        fits = frames.at(directions)
        walkers = fits[:, ANCHORS:]
        walking = walkers @ self.walker.weights.astype(np.float32)
        own, direction = fits[:, :ANCHORS].mean(axis=1), directions[:, 0]
        if self.pattern is not None:
            own = frames.tables[first:] @ self.pattern
        elif self.gait.walking:
            own, direction = walking, directions[:, ANCHORS + self.walker.weights.argmax()]
        self.fits = np.append(self.fits[dropped:], own)
        self.walking_fits = np.append(self.walking_fits[dropped:], walking)
        self.directions = np.append(self.directions[dropped:], direction)
        return walkers

    def walk_on(self, fits: Array, weights: Array, rest: Array) -> None:
        """Give the walker the `fits` (n, particles) of the frames that are not another source's.

        The track has `weights` (n,) in the mixture, to which the others add `rest` (n,).
        """
        free = rest <= _ANOTHERS * (1 - weights) + 1e-6
        self.walker.hear(np.prod((rest[:, None] + weights[:, None] * fits)[free], axis=0))
        newest = slice(-len(free), None)
        self.walking_fits[newest] = np.where(free, self.walking_fits[newest], self.fits[newest])

    def make_way(self, since_s: float) -> None:
        """For a source that began at `since_s`, and which its walker may have run after."""
        walked = self.gait.walking
        if self.gait.revoke(since_s):
            if walked:
                self.anchors_m = self.draw()
                directions = self._frames.directions(self.anchors_m)
                self.fits, self.directions = (
                    self._frames.at(directions).mean(axis=1),
                    directions[:, 0],
                )
            self.walking_fits = np.minimum(self.walking_fits, self.fits)
            self.walker.restart(self.anchors_m)

    def hear(self, step: Step, shares: Array, support: float) -> None:
        """Take its `shares` (n,) of a step, which bear it out by the log odds `support`."""
        self.note(step, shares, support)
        silent = not self._support and step.time_s - self.heard_s > _LONG_PAUSE_S
        if silent and self.heard_straight:  # Then a door that slams elsewhere says nothing of it.
            return
        if self.still and (observation := step.observation(shares)):
            self.filter.hear(observation)

    def note(self, step: Step, shares: Array, support: float) -> None:
        """As `hear`, for a step that the filter has had already."""
        faded = self._support * np.exp((self._noted_s - step.time_s) / _SUPPORT_S)
        self._support, self._noted_s = min(max(faded + support, 0.0), 2 * _SUPPORT), step.time_s
        if support > 0 and self._support > _SUPPORT:
            if step.time_s - self.heard_s > _LONG_PAUSE_S:
                self.pause_s = self.heard_s, step.time_s
            self.heard_s = step.time_s
        own = shares > _CLEARLY_OWN
        if own.any():
            self.told_s = max(self.told_s, step.time_s)
            self.voice.add(step.powers[own], step.poses[own])
        self.onsets += bool(shares @ step.cues["onset_weight"] >= TELLING_WEIGHT)

    def hear_again(self, shares: Array, since_s: float) -> None:
        """Take other `shares` (frames,) of the kept frames, and believe in them from `since_s`."""
        steps = self._frames.shared_out(shares)
        if not self.id or np.sum(shares > _CLEARLY_OWN) > _MOST_FRAMES:
            self.voice, self.onsets, self._support, self._noted_s = Voice(), 0, 0.0, -np.inf
            for step, part in steps:
                self.note(step, part, -np.inf)
        if not self.still:
            return
        since_s = max(since_s, self.gait.since_s)
        kept = [each for each in self.filter.keyframes if self.gait.since_s < each.time_s < since_s]
        since_s = kept[-1].time_s if kept else self.gait.since_s
        new = [step.observation(part) for step, part in steps if step.time_s > since_s]
        if observations := kept + [each for each in new if each]:
            self.filter.restart(observations)

    def move_anchors(self, places: Places, theirs: Array, rest: Array, drawn: slice) -> None:
        """To `places` whose gains `theirs` (chunks, n) are better. Its belief's are `drawn`.

        They must explain what the old ones did, or they would be another source's.
        """
        chunks = places.chunks
        start = np.searchsorted(
            self._frames.times_s[chunks], max(self._anchored_s, self.gait.since_s)
        )
        if start == len(chunks):
            return
        own = gains(self.fits[:, None], rest, self.affinity, chunks)
        scores = theirs[start:].sum(axis=0) + places.log_prior
        scores[drawn] += _OWN_PLACES
        lost = np.maximum(own[start:] - theirs[start:], 0).sum(axis=0)
        if self.heard_straight or (self.id and best_run(own)[0] < _LOST):  # Or it is silent.
            lost[:], lost[drawn] = np.inf, 0
        self.anchor(
            places, places.draw(np.where(lost < lost.min() + _LOST, scores, -1e9)), chunks[start]
        )

    def anchor(self, places: Places, chosen: Array, first: int, *, anew: bool = False) -> None:
        """It is heard from the `chosen` places from frame `first` on, and if `anew` not before."""
        self.anchors_m = places.places_m[chosen]
        if anew:
            self._anchored_s = self._frames.times_s[first]
        if self.still:
            self.fits[first:] = places.fits[first:, chosen].mean(axis=1)
            self.directions[first:] = places.directions[first:, chosen[0]]

    def judge_gait(
        self, places: Places, theirs: Array, rivals: Array, rest: Array, crowded: bool
    ) -> bool:
        """Says whether it has stopped, so that its filter must begin again.

        `theirs` (chunks, n) are the places' gains beside the `rest`. A walker's filter can also hop
        between two still sources, so it must beat pairs of them too: this one and any of `rivals`.
        """
        gait, times_s, walked = self.gait, self._frames.times_s, self.gait.walking
        others = np.c_[rivals, places.fits[:, np.argsort(-best_run(theirs))[::4][:ANCHORS]]]
        fits = np.c_[self.walking_fits, self.fits, (others + self.fits[:, None]) / 2]
        own, last = gains(fits, rest, self.affinity, places.chunks), self.belief()
        # Beyond so many, the frames of a chunk only repeat their errors.
        worth = np.minimum(_MOST_FRAMES / np.diff(places.chunks, append=len(times_s)), 1)[:, None]
        theirs, own = worth * theirs, worth * own
        gait.judge(
            times_s[np.append(places.chunks[1:], len(times_s)) - 1],
            theirs if walked else np.c_[theirs, own[:, 1], own[:, 2:] - _PAIR],
            own[:, 0],
            places.switch_costs,
            self.walker,
            strain=self.filter.strain(),
            placed=self.placed,
            crowded=crowded,
        )
        if gait.walking and not walked:
            self.fits = np.where(times_s > gait.began_s, self.walking_fits, self.fits)
        self._stood = (self._stood or last) if gait.stands_in_view else None
        if stood := self._stood:
            self.filter.add_measurements(
                times_s[-1], stood.position_m[None], stood.covariance[None], sounding=False
            )
        return walked and not gait.walking

    def ride(self, rest: Array) -> None:
        """Become the mixture of azimuths that explains most of what the `rest` does not, by EM."""
        tables = self._frames.tables
        pattern = normalized(np.zeros(tables.shape[1], np.float32))
        for _ in range(12):
            pattern *= (1 / (tables @ pattern + 0.3 * rest)) @ tables
            pattern /= pattern.sum()
        self.pattern, self.fits = pattern, tables @ pattern
