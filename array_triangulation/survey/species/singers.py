"""What is known of who sang each event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from array_triangulation.settings import SurveySettings
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.event_table import UNRELIABLE, labelled
from array_triangulation.survey.season.deployments import Period, places_at
from array_triangulation.survey.species.assignment import assign_species
from array_triangulation.survey.species.detections import Detections
from array_triangulation.survey.species.territories import Area, find_areas
from audition_core.position_table import SOURCE
from audition_core.typing import Array


@dataclass(frozen=True)
class Singers:
    """For each event, its `species` and the classifier's `confidence`, or "" and NaN."""

    species: Array
    confidence: Array
    areas: list[Area]

    def numbers(self, kind: str) -> Array:
        """That of each event's song post or territory, or 0."""
        numbers = np.zeros(len(self.species), int)
        for area in self.areas:
            if area.kind == kind:
                numbers[area.events] = area.number
        return numbers


def identify(
    events: Array,
    detections: Detections,
    timeline: Timeline,
    periods: Sequence[Period],
    settings: SurveySettings,
) -> tuple[Singers, list[str]]:
    """With warnings. A detection in an event's separated sound overrules those in the mixture."""
    species, confidence = np.full(len(events), "", object), np.full(len(events), np.nan)
    rows, warnings = detections.timed(timeline.recordings, timeline.spans_s)
    songs = labelled(events, SOURCE, UNRELIABLE)
    if len(rows):
        places_m = places_at(periods, events["start_s"][songs])
        species[songs], confidence[songs] = assign_species(
            events[songs], rows, places_m, settings.song_post_m
        )
    own, stale = detections.in_sounds(events)
    for index, detection in own.items():
        species[index], confidence[index] = detection.species, detection.confidence
    sources = labelled(events, SOURCE)
    areas = find_areas(events, sources, species, settings.song_post_m, settings.territory_m)
    return Singers(species, confidence, list(areas)), warnings + stale
