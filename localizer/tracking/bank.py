"""A bank of tracks that share out one kind of sound, and are born, confirmed and dropped by it."""

from collections.abc import Callable

import numpy as np

from audition_core.typing import Array
from localizer.filter.keyframes import Keyframe
from localizer.filter.source_filter import SourceFilter
from localizer.settings import LocalizerSettings
from localizer.tracking.association import best_run, gains, shares_of
from localizer.tracking.births import Birth, Births
from localizer.tracking.frames import Step
from localizer.tracking.mixture import Mixture
from localizer.tracking.places import ANCHORS, Places
from localizer.tracking.track import Track
from localizer.walls.surroundings import Surroundings

_REVIEW_S = 1.0
_ACTIVITY_S, _IDLE_FRAMES = 1.5, 1.5
_MOST_TRACKS = 8
_MANY_FRAMES = 30
# In nats.
_CONFIRMED, _CONFIRMED_ALONE, _DEATH = 16.0, 8.0, 4.0
_ABOARD, _NOT_ABOARD = 6.0, 3.0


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
        self._reviewed_s = -np.inf

    def found(self, observation: Keyframe) -> None:
        """Begin a track with the newest sound, which no other could have made."""
        still, step = self._new_filter(), self.frames.steps[-1]
        still.hear(observation)
        track = Track(still, still.draw(ANCHORS, self._rng), self.frames, self._rng)
        track.founder = True
        track.note(step, np.ones(len(step.cues)), 0.0)
        self.tracks.append(track)

    def hear(self, step: Step) -> dict[Track, float]:
        """Give each track its share of a step. Gives the logarithm of the step's fit to each."""
        frames, count = self.frames, len(step.cues)
        elapsed_s = step.time_s - frames.times_s[-1] if len(frames) else 0.0
        dropped = frames.add(step)
        if not self.tracks:
            return {}
        walkers = [track.foresee(dropped, count) for track in self.tracks]
        fits = np.column_stack([track.fits[-count:] for track in self.tracks])
        activity = np.array([t.activity for t in self.tracks]) * np.exp(-elapsed_s / _ACTIVITY_S)
        weights = (activity + _IDLE_FRAMES) * np.transpose(
            [t.affinity[-count:] for t in self.tracks]
        )
        weights /= weights.sum(axis=1, keepdims=True)
        shares, likelihoods = shares_of(fits, weights), np.sum(fits * weights, axis=1)
        for index, track in enumerate(self.tracks):
            track.activity = activity[index] + shares[:, index].sum()
            if not track.aboard:
                own = weights[:, index]
                rest = np.maximum(likelihoods - own * fits[:, index], 0)
                track.walk_on(walkers[index], own, rest)
                track.hear(step, shares[:, index], float(np.log(likelihoods / (rest + own)).sum()))
        heard = dict(zip(self.tracks, np.log(fits).sum(axis=0).tolist(), strict=True))
        if step.time_s - self._reviewed_s > _REVIEW_S:
            self._reviewed_s = step.time_s
            self._review(step.steady)
        return heard

    def confirm(self, track: Track) -> None:
        """Give it an id, unless it has one."""
        track.id = track.id or self._new_id()

    def forget(self, time_s: float, main: Track | None) -> None:
        """Drop the source that has been silent longest, if that is too long or the bank is full."""
        settings, full = self._settings, len(self.tracks) == _MOST_TRACKS
        longest_s = settings.silent_after_s if full else settings.forget_after_s
        if others := [track for track in self.sources if track is not main]:
            oldest = min(others, key=lambda track: track.heard_s)
            if time_s - oldest.heard_s > longest_s:
                self.tracks.remove(oldest)

    def _review(self, steady: bool) -> None:
        sources, walls = self.sources, self._surroundings.last_walls
        if still := [track.filter for track in sources if track.still]:
            self.frames.correct(min(still, key=lambda each: np.trace(each.belief().covariance)))
        for track, shares in self.shares().items():
            track.learn_tones(shares)
            if track.aboard:
                track.ride(self.without(track))
        candidates_m = self._births.candidates_m
        places = Places(
            self.frames,
            [track.draw() for track in sources],
            [candidates_m] * bool(len(candidates_m)) + [track.anchors_m for track in sources],
            self.without(None),
            walls,
            self._settings,
            self._rng,
        )
        rivals = places.fits[:, len(sources) * ANCHORS :][:, : len(candidates_m)]
        for index, track in enumerate(sources):
            rest, drawn = self.without(track), slice(index * ANCHORS, (index + 1) * ANCHORS)
            theirs = gains(places.fits, rest, track.affinity, places.chunks)
            crowded = bool(walls) or len(sources) > 1
            if not steady and track.judge_gait(places, theirs, rivals, rest, crowded):
                track.hear_again(self.shares()[track], -np.inf)
            track.move_anchors(places, theirs, rest, drawn)
            self._judge(track, rest, steady)
        if len(self.tracks) < _MOST_TRACKS and (birth := self._births.look(places)):
            self._bear(places, birth)

    def _judge(self, track: Track, rest: Array, steady: bool) -> None:
        """Whether it is the robot's own, or no source at all, or confirmed."""
        frames, alone = self.frames, track.founder and len(self.sources) == 1
        if track.id and alone:
            return
        riding = frames.tables[:, ::2]
        if not steady:  # Only a robot that moves rattles.
            riding = np.where(frames.standing[:, None], np.minimum(riding, 0.5), riding)
        own = self.distinct(track, track.directions[:, None], track.fits[:, None], rest)
        fits = np.column_stack([own, track.fits, track.walking_fits, riding])
        distinct, gain, walking, *by_azimuth = best_run(
            gains(fits, rest, track.affinity, frames.chunks)
        )
        if not track.id and max(by_azimuth) > max(gain, walking) + _ABOARD:
            self.tracks = self.sources  # One track holds all of the robot's own noises.
            track.ride(self.without(track))
        elif distinct < _DEATH and len(self.sources) > 1:
            # One that is silent explains nothing either, but takes no frames.
            if not track.id or (self.shares()[track].sum() > _MANY_FRAMES and not track.placed):
                self.tracks.remove(track)
        elif not track.id:
            enough = distinct > (_CONFIRMED_ALONE if alone or track.tonal else _CONFIRMED)
            if (enough and gain > max(by_azimuth) + _NOT_ABOARD) or (alone and track.placed):
                self.confirm(track)

    def _bear(self, places: Places, birth: Birth) -> None:
        """The newborn takes its frames from the tracks that had them."""
        frames, first = self.frames, birth.first
        newborn = Track(self._new_filter(), places.places_m[birth.chosen], frames, self._rng)
        newborn.learn_tones(birth.own)
        newborn.fits[:first] = np.minimum(newborn.fits[:first], 1)
        self.tracks.append(newborn)
        shares = self.shares()
        shares[newborn][:first] = 0
        newborn.hear_again(shares[newborn], -np.inf)
        if not newborn.filter.keyframes:
            self.tracks.remove(newborn)
            return
        own = shares[newborn] * newborn.fits
        newborn.first_s, newborn.heard_s = frames.times_s[own >= own.max() / 3][[0, -1]].tolist()
        for track in self.sources[:-1]:
            track.make_way(newborn.first_s)
            track.hear_again(shares[track], frames.times_s[first])
