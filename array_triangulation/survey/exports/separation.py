"""Each event's own sound, apart from the others that were heard with it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from array_triangulation.survey.clocks.timeline import Moment
from array_triangulation.survey.event_table import labelled
from array_triangulation.survey.exports.unmixing import FRAME_S, unmix
from array_triangulation.survey.recordings.chunks import Content, Sound
from array_triangulation.survey.result import Result
from array_triangulation.survey.season.deployments import places_at
from audition_core.audio.resampling import resample
from audition_core.geometry import unit_vectors
from audition_core.position_table import SOURCE
from audition_core.typing import Array

_MARGIN_S = 0.15
_PEAK = 0.7
_RECORDERS = 6
_RIVALS = 5
_RIVALS_WITHIN = 100  # Events before and after.
_SAME_BIRD_M = 3.0


@dataclass(frozen=True)
class Excerpt:
    """All that a worker needs to cut an event out. An array turns its beam to `direction`."""

    takes: list[tuple[Content, float]]
    """Recordings, and one instant in each: when the event begins in the first."""
    duration_s: float
    direction: Array
    distances_m: Array
    """From the event, and then its rivals, to the place of each take."""
    speed_m_s: float

    @classmethod
    def of(cls, result: Result, index: int, longest_s: float) -> "Excerpt | None":
        """None if the event lies in no recording."""
        event, first_mono = result.events[index], result.site.array_count
        stations, rivals = [int(event["loudest"])], []
        if stations[0] >= first_mono and (rivals := _rivals(result.events, index)):
            nearest = np.argsort(_distances_m(result, [index])[0]).tolist()
            stations += [n for n in nearest if stations[0] != n >= first_mono][: _RECORDERS - 1]
        times_s = _times_s(result, index, stations[0])
        takes = {
            station: (moment.chunk.content, moment.chunk.in_file_s + moment.into_s)
            for station in stations
            if (moment := result.timeline.moment(station, *times_s))
        }
        if stations[0] not in takes:
            return None
        return cls(
            list(takes.values()),
            min(times_s[1] - times_s[0], longest_s - 2 * _MARGIN_S),
            unit_vectors(event["azimuth"], event["elevation"]),
            _distances_m(result, [index, *rivals])[:, list(takes)],
            result.site.poses.speed_m_s,
        )

    def sound(self) -> Sound | None:
        """With a margin, and at one peak level. None if the recording has no sound there."""
        lead_s = min(_MARGIN_S, self.takes[0][1])
        span_s = lead_s + self.duration_s + _MARGIN_S
        tail_s = float(np.ptp(self.distances_m[0])) / self.speed_m_s
        own, *others = (
            content.sound(start_s - lead_s, span_s + tail_s, self.direction)
            if start_s >= lead_s
            else None
            for content, start_s in self.takes
        )
        if not own or len(own[0]) < 2 * FRAME_S * own[1]:
            return None
        samples, rate_hz = own
        heard = {0: samples} | {
            take: resample(*other, to_hz=rate_hz) for take, other in enumerate(others, 1) if other
        }
        if len(heard) > 1:
            rows = [np.pad(one, (0, len(samples)))[: len(samples)] for one in heard.values()]
            samples = unmix(
                np.array(rows), rate_hz, self.distances_m[:, list(heard)], self.speed_m_s
            )
        samples = samples[: round(span_s * rate_hz)] - samples.mean()
        return samples * (_PEAK / (np.abs(samples).max() + 1e-12)), rate_hz


def arrival(result: Result, index: int, station: int) -> Moment | None:
    """Where an event begins in a station's recording, if that holds any of it."""
    return result.timeline.moment(station, *_times_s(result, index, station))


def _times_s(result: Result, index: int, station: int) -> tuple[float, float]:
    """An event is timed where it arrives first.

    Only mono recorders are synchronized well enough for the rest of its way to count.
    """
    event, late_s = result.events[index], 0.0
    if station >= result.site.array_count:
        distances_m = _distances_m(result, [index])[0]
        late_s = (distances_m[station] - distances_m.min()) / result.site.poses.speed_m_s
    return float(event["start_s"] + late_s), float(event["end_s"] + late_s)


def _rivals(events: Array, index: int) -> list[int]:
    """The nearest sources that sound at the same time."""
    first = max(index - _RIVALS_WITHIN, 0)
    others = first + labelled(events[first : index + _RIVALS_WITHIN], SOURCE)
    event, near = events[index], events[others]
    apart_m = np.hypot(near["x"] - event["x"], near["y"] - event["y"])
    at_once = np.minimum(near["end_s"], event["end_s"]) + 2 * _MARGIN_S > np.maximum(
        near["start_s"], event["start_s"]
    )
    rival = at_once & (apart_m > _SAME_BIRD_M)
    return others[rival][np.argsort(apart_m[rival])][:_RIVALS].tolist()


def _distances_m(result: Result, which: list[int]) -> Array:
    """From some events to every station."""
    points_m = result.events[["x", "y", "z"]][which].tolist()
    places_m = places_at(result.periods, result.events["start_s"][which[:1]])[0]
    return np.maximum(cdist(points_m, places_m), 1.0)
