"""One source over time. It stands still, or walks."""

import math

import numpy as np

from audition_core.geometry.ellipses import semi_major_m
from audition_core.typing import Array
from binaural_frontend.evidence.onsets import TELLING_WEIGHT
from localizer.belief import Belief, covering_covariance
from localizer.filter.hypotheses import likeliest_m
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.source_filter import SourceFilter
from localizer.tracking.association.anchors import HEARD, Anchored
from localizer.tracking.association.frames import Frames, Step
from localizer.tracking.association.gains import gains
from localizer.tracking.association.ledger import Ledger
from localizer.tracking.association.places import ANCHORS, Places
from localizer.tracking.association.still_rivals import StillRivals
from localizer.tracking.motion.gait import Gait
from localizer.tracking.motion.walker import Walker
from localizer.tracking.presence import Presence
from localizer.tracking.voice import CLEARLY_OWN, Voice, powers_of, tones_of

_PLACED_M, _SAME_PLACE_M, _VAGUE_M = 0.5, 0.6, 2.0
_STRAIGHT = 0.7
_AS_WELL = 0.5  # Of the gain of a place that was chosen with hindsight.
_STOOD_S = 20.0
_CLOSE, _OWN_TONE = 2.0, 2.0  # In nats.
_LEAST_DOUBT, _DOUBT_LASTS_S = 0.03, 0.45
_BRIEF_S = 3.5  # Another sound may interrupt a source for so long.
_BANG_S = (0.5, 10.0)  # Sound that is so short, after so long a silence, shows no walk.
_MANY_FRAMES = 24
_RIVALS = 64
_BODY_M = 0.07
_BY_EAR = 0.8  # More variance: without legs to hold them, a walker's particles lose ranges.
MOVING = "it is moving"
_MAY_HAVE_MOVED = "it may have moved, as the sound now comes from elsewhere"
_MAY_BE_AN_ECHO = "it may be an echo, until it is heard in plain sight from a second side"


class Track(Anchored):
    """`id` is 0 until it is confirmed. A `founder` began with one sound, and not with a review.

    Its anchors decide which frames are its own, and the `filter` decides where it is.
    """

    def __init__(
        self,
        still: SourceFilter,
        anchors_m: Array,
        frames: Frames,
        ears_m: float,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(frames, anchors_m)
        self.filter, self._rng = still, rng
        self.id, self.founder = 0, False
        time_s = float(frames.times_s[-1])
        self.presence, self.voice = Presence(time_s), Voice()
        self.faded_s = np.inf
        """Since when its place has been heard far less well."""
        self.held_s = -np.inf
        """When it was last heard as a steady sound."""
        self.gait = Gait(Walker(time_s, anchors_m, ears_m, rng), len(frames))
        self.ledger = Ledger(frames, still)
        self._stood: Belief | None = None
        self._mixed: tuple[float, Belief] | None = None
        self._level: tuple[Belief, tuple[float, float], float] | None = None

    @property
    def still(self) -> bool:
        """Whether it does not walk."""
        return not self.gait.walking

    @property
    def placed(self) -> bool:
        """Whether it stands in a known place."""
        if not self.still:
            return False
        spread_m = semi_major_m(self.filter.belief().covariance)
        narrow = spread_m < math.hypot(_PLACED_M, self.filter.pull_m)
        return narrow and self.filter.heard_from_two_sides()

    @property
    def is_vague(self) -> bool:
        """Whether its belief is too wide to know it again by its place."""
        return semi_major_m(self.belief().covariance) > _VAGUE_M

    @property
    def heard_straight(self) -> bool:
        """Whether it is placed, with a straight way to the robot, so other sound is not its own."""
        return self.placed and self.filter.chance_straight() > _STRAIGHT

    def belief(self) -> Belief:
        """The walker's and the still source's, each by its chance."""
        chance, walker = 1.0 if self.gait.walking else self.gait.doubt, self.gait.walker
        if chance < _LEAST_DOUBT:
            return self.filter.belief()
        lasts_s = _DOUBT_LASTS_S if self.still else 0.0
        if not self._mixed or walker.time_s > self._mixed[0] + lasts_s:
            places_m, weights = walker.places_m, chance * walker.weights
            if chance < 1:
                still = self.filter.belief()
                places_m = np.vstack([places_m, still.particles_m])
                weights = np.append(weights, (1 - chance) * still.weights)
            position_m = likeliest_m(places_m, weights, self._frames.poses[-1, :2])
            offsets_m = places_m[:, :2] - position_m
            offsets_m[: len(walker.weights)] *= math.sqrt(1 + _BY_EAR * (1 - walker.on_legs))
            covariance = covering_covariance(offsets_m, weights) + chance * _BODY_M**2 * np.eye(2)
            self._mixed = walker.time_s, Belief(places_m, weights, position_m, covariance)
        return self._mixed[1]

    def is_at(self, place_m: Array) -> bool:
        """Whether a source at `place_m` (2,) would be this one."""
        return math.dist(self.belief().position_m, place_m) < _SAME_PLACE_M

    def unconfirmed(self, time_s: float) -> str:
        """Why a belief that is narrow enough is still not found; empty if it is."""
        if self.gait.walking:
            return MOVING
        if self.faded_s < np.inf and time_s > min(self.faded_s, self.presence.heard_s) + _BRIEF_S:
            return _MAY_HAVE_MOVED
        return "" if self.filter.heard_from_two_sides() else _MAY_BE_AN_ECHO

    def level_db(self, band_hz: tuple[float, float] = (0, np.inf)) -> float:
        """At 1 m, relative to full scale."""
        belief = self.belief()
        if not (self._level and self._level[0] is belief and self._level[1] == band_hz):
            place_m = np.append(belief.position_m, belief.height_m)
            self._level = belief, band_hz, self.voice.level_db(place_m, band_hz)
        return self._level[2]

    def draw(self) -> Array:
        """Places (ANCHORS, 3) from its belief."""
        return (self.filter if self.still else self.gait.walker).draw(ANCHORS, self._rng)

    def begin(self) -> None:
        """Its filter has begun with the newest step."""
        step, self.founder = self._frames.steps[-1], True
        self.ledger.enter(np.ones(len(step.cues)))
        self._note(step, np.ones(len(step.cues)), 0.0)

    def foresee(self, dropped: int, count: int) -> None:
        """Score the last `count` frames, for which the first `dropped` have made way."""
        frames, walker = self._frames, self.gait.walker
        places_m = np.vstack([self.anchors_m, walker.places_m])
        moving = walker.time_s, np.append(np.zeros(ANCHORS), walker.velocities_m_s)
        directions = frames.directions(places_m, len(frames) - count, moving)
        fits = frames.at(directions)
        self.gait.foresee(dropped, fits[:, ANCHORS:])
        own, direction = fits[:, :ANCHORS].mean(axis=1), directions[:, 0]
        if self.gait.walking:
            own = self.gait.fits[-count:]
            direction = directions[:, ANCHORS + walker.weights.argmax()]
        self.fits = np.append(self.fits[dropped:], own)
        self.ledger.extend(dropped, count)
        self.directions = np.append(self.directions[dropped:], direction)

    def make_way(self, since_s: float) -> None:
        """For a sound that began at `since_s`, and which its walker may have run after."""
        if not self.gait.revoke(since_s):
            return
        if self.gait.walking:
            self.anchor_throughout(self.filter.draw(ANCHORS, self._rng))
            self.ledger.release()
        self._mixed = None
        self.gait.fits = np.minimum(self.gait.fits, self.fits)
        self.gait.walker.restart(self.anchors_m)

    def returns(self, places: Places, new: Array, first: int) -> bool:
        """Take back its walk if a new sound, from frame `first` on, comes from where it set off.

        `new` (chunks, n) are the places' gains. What passed for a walk was another source's turn.
        """
        frames, began_s = self._frames, self.gait.began_s
        clutter, before = np.ones_like(self.fits), frames.times_s[frames.chunks] < began_s
        old = gains(np.c_[places.fits, self.fits], clutter, clutter, frames.chunks)[before].sum(0)
        new = new[frames.chunks >= first].sum(axis=0)
        both = (old[:-1] > max(_AS_WELL * old[-1], HEARD)) & (new > _AS_WELL * new.max())
        if both.any():
            self.make_way(began_s)
        if self.still:
            self.anchor(places, places.draw(np.where(both, old[:-1] + new, -1e9)), 0)
        return self.still

    def heard_beside(self, fits: Array, rest: Array) -> float:
        """When it last sounded, with hindsight, beside a source with `fits` and the `rest`."""
        frames = self._frames
        own = self.gains((rest + fits) / 2)
        return float(frames.times_s[frames.chunks[own > HEARD]].max(initial=self.presence.heard_s))

    def hear(self, step: Step, shares: Array, support: float) -> None:
        """Take its `shares` (n,) of the newest step, which bear it out by log odds `support`."""
        self._note(step, shares, support)
        # A door that slams elsewhere says nothing of a silent source.
        if self.still and not (self.presence.is_pausing(step.time_s) and self.heard_straight):
            self.ledger.enter(shares)
            if observation := step.observation(shares):
                self.filter.hear(observation)

    def hold(self, step: Step, observation: Keyframe) -> None:
        """Take a steady sound that is its own, and is not among the frames."""
        self._note(step, np.ones(len(step.cues)), np.inf)
        self.faded_s, self.held_s = np.inf, step.time_s
        if self.still:
            self.filter.hear(observation)

    def note_again(self, shares: Array) -> None:
        """Take its voice and times from other `shares` (frames,), unless it has long paused."""
        oldest_s = float(self._frames.times_s[0])
        all_kept = not self.id or self.presence.first_s >= oldest_s
        if all_kept or np.sum(shares > CLEARLY_OWN) > _MANY_FRAMES:
            self.voice = Voice()
            self.presence.recount(oldest_s)
            supports = np.log(self.fits) * (shares > CLEARLY_OWN)
            for step, own in self._frames.slices():
                self._note(step, shares[own], float(supports[own].sum()))

    def review_anchors(self, places: Places, theirs: Array, rest: Array, drawn: slice) -> None:
        """As `move_anchors`. One that is heard straight, or is silent, keeps to its belief."""
        needed = np.inf if self.heard_straight else HEARD * bool(self.id)
        self.move_anchors(places, theirs, rest, drawn, since_s=self.gait.since_s, needed=needed)

    def judge_gait(
        self, places: Places, rivals: StillRivals, candidates: Array, crowded: bool
    ) -> bool:
        """Says whether it has stopped, so that its filter must begin again.

        The `candidates` among the places may be sources that have no track yet.
        """
        gait, times_s, ends_s = self.gait, self._frames.times_s, rivals.ends_s
        walking, own = rivals.gains(np.c_[gait.fits, self.fits]).T
        counted = gait.counts(ends_s)
        best = rivals.singles[counted].sum(axis=0).max()
        if self.still and walking[counted].sum() > best - _CLOSE:
            rivals.refine(counted, self.filter.draw(_RIVALS, self._rng))
        stops = gait.walking and gait.stops()
        if stops:
            self._stop()
        elif gait.walking:
            if gait.never_walked(ends_s, rivals.singles, walking):
                self.make_way(gait.began_s)
        elif np.ptp(times_s[times_s > times_s[-1] - _BANG_S[1]]) > _BANG_S[0] and gait.sets_off(
            ends_s,
            np.c_[rivals.singles, own, rivals.pairs(self.fits, candidates)],
            walking,
            places.switch_costs,
            strain=self.filter.strain(),
            placed=self.placed,
            crowded=crowded,
        ):
            self.fits, self._stood = np.where(times_s > gait.began_s, gait.fits, self.fits), None
        if (stood := self._stood) and times_s[-1] < gait.since_s + _STOOD_S:
            self.filter.add_measurements(
                times_s[-1], stood.position_m[None], stood.covariance[None], sounding=False
            )
        return stops

    def _note(self, step: Step, shares: Array, support: float) -> None:
        own, self._level = shares > CLEARLY_OWN, None
        own_tone = self.id and self.pitch and self.pitch in tones_of(step.powers[own])
        if own_tone and not self.heard_straight:
            support = max(support, _OWN_TONE)  # That tells it, from wherever it seems to come.
        telling = not step.steady and shares @ step.weights >= TELLING_WEIGHT
        self.presence.note(step.time_s, support, own=bool(own.any()), onset=bool(telling))
        self.voice.add(step.powers, step.poses, shares, powers_of(step.cues["spectrum_db"]))

    def _stop(self) -> None:
        """If the lidar followed the walker closely, the filter is told its place."""
        last, self.anchors_m = self.belief(), self.draw()
        seen = self.gait.walker.is_watched and semi_major_m(last.covariance) < _PLACED_M
        self._stood = last if seen else None
        self.gait.stand()
        self._mixed = None
