"""A bank of tracks that share out one kind of sound, and are born, confirmed and dropped by it."""

from collections.abc import Callable

import numpy as np

from audition_core.typing import Array
from localizer.filter.likelihood.keyframes import Keyframe
from localizer.filter.posterior import REVISABLE_S
from localizer.filter.source_filter import SourceFilter
from localizer.settings import LocalizerSettings
from localizer.tracking.association.component import Component, EgoNoise
from localizer.tracking.association.echoes import Overlap, overlap
from localizer.tracking.association.frames import Step
from localizer.tracking.association.gains import best_run, gains, shares_of
from localizer.tracking.association.places import ANCHORS, Places
from localizer.tracking.association.still_rivals import StillRivals
from localizer.tracking.banks.births import Birth, Births
from localizer.tracking.banks.mixture import Mixture
from localizer.tracking.track import Track
from localizer.walls.surroundings import Surroundings

_REVIEW_S = 1.0
_OVERLAPS_EVERY = 3  # Reviews, for a track that has passed that test once. It is slow.
_ACTIVITY_S, _IDLE_FRAMES = 1.5, 1.5
_MOST_TRACKS = 8
_MANY_FRAMES = 30
# In nats.
_CONFIRMED, _CONFIRMED_ALONE, _DEATH = 16.0, 8.0, 4.0
_ABOARD, _NOT_ABOARD = 6.0, 3.0
_ONE, _TWO, _PLACED, _ASKED_FOR = -6.5, 1.5, 3.0, 4.0  # Log odds of a source against an echo.


class Bank(Mixture):
    """Each step is shared out at once. Each second all the kept frames are reviewed."""

    def __init__(
        self,
        settings: LocalizerSettings,
        surroundings: Surroundings,
        new_filter: Callable[[], SourceFilter],
        new_id: Callable[[], int],
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self._settings, self._surroundings = settings, surroundings
        self._new_filter, self._new_id, self._rng = new_filter, new_id, rng
        self._births = Births(self)
        self._reviewed_s, self._reviews = -np.inf, 0

    def begin(self, observation: Keyframe) -> None:
        """Begin a track with the newest sound, which no other could have made."""
        still = self._new_filter()
        still.restart([observation])
        track = self._new_track(still, still.draw(ANCHORS, self._rng))
        track.begin()
        self.tracks.append(track)

    def hear(self, step: Step) -> dict[Component, float]:
        """Give each track its share of a step. Gives the logarithm of the step's fit to each."""
        frames, count = self.frames, len(step.cues)
        elapsed_s = step.time_s - frames.times_s[-1] if len(frames) else 0.0
        dropped = frames.add(step)
        if not (parts := self.components):
            return {}
        for part in parts:
            part.foresee(dropped, count)
        fits, affinities = np.transpose(
            [(part.fits[-count:], part.affinity[-count:]) for part in parts], (1, 2, 0)
        )
        activity = np.array([part.activity for part in parts]) * np.exp(-elapsed_s / _ACTIVITY_S)
        weights = (activity + _IDLE_FRAMES) * affinities
        weights /= weights.sum(axis=1, keepdims=True)
        shares, likelihoods = shares_of(fits, weights), np.sum(fits * weights, axis=1)
        for part, active in zip(parts, activity + shares.sum(axis=0), strict=True):
            part.activity = active
        for track, own, fit, share in zip(self.tracks, weights.T, fits.T, shares.T, strict=False):
            rest = np.maximum(likelihoods - own * fit, 0)
            track.gait.hear(own, rest, fit)
            # Without it, its weight would go to clutter, or to a source in the same direction.
            without = np.maximum(rest + own, rest / (1 - own + 1e-3))
            track.hear(step, share, float(np.log(likelihoods / without).sum()))
        heard: dict[Component, float] = dict(
            zip(parts, np.log(fits).sum(axis=0).tolist(), strict=True)
        )
        if step.time_s - self._reviewed_s > _REVIEW_S:
            self._reviewed_s, self._reviews = step.time_s, self._reviews + 1
            self._review(step.steady)
        return heard

    def confirm(self, track: Track) -> None:
        """Give it an id, unless it has one."""
        track.id = track.id or self._new_id()

    def forget(self, time_s: float, main: Track | None) -> None:
        """Drop one that has long been silent; sooner if it has no place, or the bank is full."""
        settings, full = self._settings, len(self.tracks) == _MOST_TRACKS
        for track in sorted(self.tracks, key=lambda each: each.presence.heard_s):
            silent_s = time_s - track.presence.heard_s
            # While its frames are kept, a source that was dropped would be born again.
            gone = not track.id or silent_s > REVISABLE_S
            needless = silent_s > settings.silent_after_s and (full or (gone and track.is_vague))
            if track is not main and (needless or silent_s > settings.forget_after_s):
                self.tracks.remove(track)
                return

    def _new_track(self, still: SourceFilter, anchors_m: Array) -> Track:
        return Track(still, anchors_m, self.frames, self._settings.ear_height_m, self._rng)

    def _review(self, steady: bool) -> None:
        sources, walls = self.tracks.copy(), self._surroundings.last_walls
        if still := [track.filter for track in sources if track.still]:
            self.frames.correct(min(still, key=lambda each: np.trace(each.belief().covariance)))
        for part, shares in self.shares().items():
            part.learn_tones(shares)
            if isinstance(part, Track) and part.still:
                part.ledger.revise(shares, most=1)
        if self.ego_noise:
            self.ego_noise.learn(self.without(self.ego_noise))
        candidates_m = self._births.candidates_m
        remembered_m = [track.anchors_m for track in sources]
        # A walk may be taken back, to where it began.
        remembered_m += [each.filter.draw(ANCHORS, self._rng) for each in sources if not each.still]
        places = Places(
            self.frames,
            [track.draw() for track in sources],
            [candidates_m] * bool(len(candidates_m)) + remembered_m,
            self.without(),
            walls,
            self._settings,
            self._rng,
        )
        candidates = len(sources) * ANCHORS + np.arange(len(candidates_m))
        for index, track in enumerate(sources):
            if track not in self.tracks:  # Merged into one before it.
                continue
            rest, drawn = self.without(track), slice(index * ANCHORS, (index + 1) * ANCHORS)
            theirs = gains(places.fits, rest, track.affinity, places.chunks)
            if not steady:
                rivals = StillRivals(self.frames, places, theirs, rest, track.affinity)
                if track.judge_gait(places, rivals, candidates, bool(walls) or len(sources) > 1):
                    track.ledger.restart(self.shares()[track], track.gait.since_s)
            track.review_anchors(places, theirs, rest, drawn)
            if not steady and any(each.id for each in sources if each is not track):
                self._part_from_others(track, rest)
            self._judge(track, places, rest, steady)
        if len(self.tracks) < _MOST_TRACKS and (birth := self._births.look(places)):
            self._bear(places, birth)

    def _part_from_others(self, track: Track, rest: Array) -> None:
        """If a track's paths lead to no one place, the earlier ones were other sources' turns."""
        changed = track.anchored_s > -np.inf
        if changed and track.still and not track.placed and track.disowns_its_past(rest):
            track.ledger.restart(self.shares()[track], track.gait.since_s)

    def _judge(self, track: Track, places: Places, rest: Array, steady: bool) -> None:
        """Whether it is the robot's own, or no source at all, or confirmed."""
        frames, alone = self.frames, track.founder and len(self.tracks) == 1
        if track.id and alone:
            return
        riding = frames.tables[:, ::2]
        if not steady:  # Only a robot that moves rattles.
            riding = np.where(frames.standing[:, None], np.minimum(riding, 0.5), riding)
        seniors = self.seniors(track)
        own = self.distinct(seniors, track.directions[:, None], track.fits[:, None], rest)
        fits = np.column_stack([own, track.fits, track.gait.fits, riding])
        affinity = track.affinity * (frames.likeness.odds() if track.asked_for else 1)
        distinct, gain, walking, *by_azimuth = best_run(gains(fits, rest, affinity, frames.chunks))
        overlaps = self._overlaps(track, seniors)
        if not track.id and max(by_azimuth) > max(gain, walking) + _ABOARD:
            self.tracks.remove(track)
            self.ego_noise = EgoNoise(frames, self.without(self.ego_noise))
        elif distinct < _DEATH and seniors:
            # One that is silent explains nothing either, but takes no frames.
            if not track.id or (self.shares()[track].sum() > _MANY_FRAMES and self._doubles(track)):
                self.tracks.remove(track)
        elif same := next((each for each in overlaps if overlaps[each].one), None):
            self._unite(*((same, track) if overlaps[same].younger else (track, same)))
        elif track.id:
            twins = [each for each in self._twins(track) if each.still and track.still]
            twin, log_odds = self._births.likest(track, twins, places)
            if twin and log_odds < _ONE:
                self._merge(track, twin)
        else:
            # A pitch that no other has shows a source, long before its bearings do.
            pitched = [each for each in self.tracks if each.pitch] == [track]
            lasting = pitched and self.shares()[track].sum() > _MANY_FRAMES / 2
            enough = lasting or distinct > (
                _CONFIRMED_ALONE if alone or pitched or track.asked_for else _CONFIRMED
            )
            enough = (enough and gain > max(by_azimuth) + _NOT_ABOARD) or (alone and track.placed)
            sure = (pitched and not steady) or track.founder
            other, log_odds = self._births.likest(track, [] if sure else seniors, places)
            apart = sure or all(each.two for each in overlaps.values())
            if other and log_odds < _ONE:
                self._merge(track, other)
            elif (
                enough
                and log_odds + _PLACED * track.placed + _ASKED_FOR * track.asked_for > _TWO
                and apart
            ):
                self.confirm(track)

    def _overlaps(self, track: Track, others: list[Track]) -> dict[Track, Overlap]:
        """There are none without walls, or for sound whose echoes cannot be told from it."""
        if self.frames.steady or not (self._surroundings.last_walls and track.still):
            return {}
        if track.id and self._reviews % _OVERLAPS_EVERY:
            return {}
        alike = [each for each in others if each.still and each.pitch == track.pitch]
        return {each: overlap(track.filter, each.filter) for each in alike}

    def _unite(self, echo: Track, source: Track) -> None:
        """The source keeps the older id."""
        source.id = min(source.id or echo.id, echo.id or source.id)
        source.founder |= echo.founder
        self._merge(echo, source)
        source.presence.first_s = min(source.presence.first_s, echo.presence.first_s)

    def _merge(self, echo: Track, source: Track) -> None:
        """The source gets the frames, and is heard from there if that is the later path."""
        self.tracks.remove(echo)
        if source.still:
            if echo.presence.heard_s > source.presence.heard_s and not source.heard_straight:
                source.take_over(echo, echo.presence.first_s)
            source.ledger.revise(self.shares()[source])

    def _doubles(self, track: Track) -> bool:
        """Whether one that lies in the others' directions is vague, or where an older one is."""
        return not track.placed or bool(self._twins(track))

    def _twins(self, track: Track) -> list[Track]:
        return [each for each in self.seniors(track) if each.is_at(track.belief().position_m)]

    def _bear(self, places: Places, birth: Birth) -> None:
        """The newborn takes its frames from the tracks that had them."""
        frames, first = self.frames, birth.first
        newborn = self._new_track(self._new_filter(), places.places_m[birth.chosen])
        newborn.learn_tones(birth.own)
        newborn.fits[:first] = np.minimum(newborn.fits[:first], 1)
        self.tracks.append(newborn)
        shares = self.shares()
        shares[newborn][:first] = 0
        newborn.note_again(shares[newborn])
        newborn.ledger.restart(shares[newborn], -np.inf, first)
        if not newborn.filter.keyframes:
            self.tracks.remove(newborn)
            return
        if birth.sure:
            self.confirm(newborn)
        presence = newborn.presence
        presence.first_s, presence.heard_s = self.span_s(newborn, shares[newborn])
        newborn.learn_tones(shares[newborn])
        if newborn.pitch:  # That tells its earlier sounds, wherever they seemed to come from.
            presence.first_s = min(presence.first_s, *frames.times_s[frames.tones == newborn.pitch])
        for track in self.tracks[:-1]:
            track.make_way(presence.first_s)
            track.note_again(shares[track])
            if track.still:
                track.ledger.revise(shares[track])
