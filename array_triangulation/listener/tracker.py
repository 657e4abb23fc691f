"""Gives the peaks of successive steps an identity, as HARK's SourceTracker does."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from array_triangulation.listener.direction_finder import Peak
from array_triangulation.settings import ListenerSettings
from audition_core.typing import Array

_MAX_TRACKS = 8
_FORGETTING = 0.7
_WANDER = 0.03
_JOINS = 3.0  # Standard deviations.
_WIDEST_RAD = 0.6


@dataclass
class Track:
    """A source's smoothed direction. `peak` is what it was at `heard_s`, the last time."""

    id: int
    direction: Array
    votes: float
    heard_s: float
    peak: Peak


class Tracker:
    """Any peak continues a track, but only one with `min_votes` begins one."""

    def __init__(
        self, apart: Callable[[Array, Array], float], settings: ListenerSettings, ids: Iterator[int]
    ) -> None:
        self._apart, self._settings, self._ids = apart, settings, ids
        self.tracks: list[Track] = []

    def update(self, time_s: float, peaks: Sequence[Peak], pause_s: float) -> None:
        """Take the peaks, the strongest first, and end the tracks unheard for `pause_s`."""
        self.tracks = [track for track in self.tracks if time_s - track.heard_s < pause_s + 1e-6]
        for peak in peaks:
            apart = [self._apart(t.direction, peak.direction) for t in self.tracks]
            track = self.tracks[apart.index(min(apart))] if apart else None
            if track and min(apart) < self._gate(track, peak):
                if track.heard_s < time_s:
                    total = (
                        _FORGETTING * track.votes * track.direction + peak.votes * peak.direction
                    )
                    track.direction = total / math.sqrt(total @ total)
                    # A grating lobe wanders with the pitch, and so earns less than the source.
                    steadiness = 0.5 + 0.5 * math.exp(-((min(apart) / _WANDER) ** 2))
                    track.votes = _FORGETTING * track.votes + steadiness * peak.votes
                    track.heard_s, track.peak = time_s, peak
            elif peak.votes >= self._settings.min_votes:
                self.tracks.append(Track(next(self._ids), peak.direction, peak.votes, time_s, peak))
        while len(self.tracks) > _MAX_TRACKS:
            oldest = min(self.tracks, key=lambda track: (track.heard_s, track.votes))
            self.tracks = [track for track in self.tracks if track is not oldest]

    def _gate(self, track: Track, peak: Peak) -> float:
        """A low call's direction scatters more than a song's."""
        scatter = _JOINS * math.hypot(track.peak.random, peak.random)
        return max(math.radians(self._settings.join_deg), min(scatter, _WIDEST_RAD))
