"""The list's entries, for the estimator that tracks several sources."""

import numpy as np

from audition_core.typing import Array
from localizer.estimator import TracksSources
from localizer.listing.source import Source, State
from localizer.listing.status import Status
from localizer.settings import LocalizerSettings
from localizer.tracking.track import MOVING, Track

_NOT_RULED_OUT = "it may have moved: the latest sound also fits another place"
_USUAL_PULL_M = 0.36  # So much may remain however near the robot goes. It does not look on for it.


class TrackedSources:
    """Keeps each track's status from report to report."""

    def __init__(self, settings: LocalizerSettings, estimator: TracksSources) -> None:
        self._settings, self._estimator = settings, estimator
        self._statuses: dict[Track, Status] = {}

    def sources(self, time_s: float, listener_m: Array) -> tuple[Source | None, list[Source]]:
        """The main source, and those that are confirmed."""
        tracks, main = self._estimator.tracks, self._estimator.main
        self._statuses = {
            each: self._statuses.get(each) or Status(self._settings) for each in tracks
        }
        sources = {track: self._source(track, time_s, listener_m) for track in tracks}
        return sources[main] if main else None, [source for source in sources.values() if source.id]

    def _doubt(self, track: Track, time_s: float) -> str:
        if (why := track.unconfirmed(time_s)) or self._statuses[track].was_found:
            return why
        return _NOT_RULED_OUT if self._estimator.may_be_elsewhere(track) else ""

    def _source(self, track: Track, time_s: float, listener_m: Array) -> Source:
        belief, heard, status = track.belief(), track.presence, self._statuses[track]
        state, reason = status.judge(
            time_s,
            belief,
            listener_m,
            heard.heard_s,
            heard.told_s,
            lambda: self._doubt(track, time_s),
            min(track.filter.pull_m, _USUAL_PULL_M),
        )
        if state is not State.SILENT and (new := self._estimator.successor(track)):
            state, reason = (
                State.SILENT,
                f"not heard while source {new.id} sounds; it may have moved",
            )
        walking = track.gait.walking and state is not State.SILENT
        if walking and MOVING not in reason:
            reason += f", but {MOVING}"
        velocity_m_s = track.gait.walker.velocity_m_s if walking else np.zeros(2)
        return Source(
            track.id,
            state,
            reason,
            belief,
            track.level_db(),
            heard.first_s,
            heard.heard_s,
            walking,
            velocity_m_s,
        )
