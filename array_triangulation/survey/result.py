"""What a survey found."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from array_triangulation.site_file import Deployment, Site
from array_triangulation.survey.clocks.timeline import Timeline
from array_triangulation.survey.event_table import EVENT_LABELS
from array_triangulation.survey.recorders.placement import VERDICTS
from array_triangulation.survey.refinement import Refinement, SiteCheck
from array_triangulation.survey.season.calendar import Calendar
from array_triangulation.survey.season.changes import Change
from array_triangulation.survey.season.deployments import Period
from array_triangulation.survey.season.hours import WorkingDay
from array_triangulation.survey.species.singers import Singers
from audition_core.typing import Array


@dataclass(frozen=True)
class Result:
    """`events` are rows of `EVENT_ROW` in order of time, which counts from `zero`."""

    site: Site
    events: Array
    refinement: Refinement
    timeline: Timeline
    zero: datetime | None
    warnings: list[str]
    readings: dict[str, str]
    """For each array, how its date was read."""
    singers: Singers
    periods: list[Period]
    """In none of which a station changes. `refinement` has the poses of the first."""
    changes: list[Change]
    deployments: list[Deployment]
    """The later ones, stated or found, as a site file would have them."""
    hours: list[WorkingDay]
    tracks: Array
    """Rows of `BEARING`, if the site has only one array."""

    def time_at(self, seconds: float) -> datetime | None:
        """In the site's time zone, if the survey has dates."""
        return Calendar(self.zero, self.site.zone).time_at(seconds)

    def counts(self) -> dict[str, int]:
        """Of the events with each label."""
        counts = np.bincount(self.events["label"], minlength=len(EVENT_LABELS))
        return dict(zip(EVENT_LABELS, counts.tolist(), strict=True))

    def verdict(self) -> str:
        """What the check of the site file showed, as a sentence without its full stop."""
        check, places = self.refinement.check, self.refinement.places
        if self.site.array_count < 2 < len(self.site.names):
            return VERDICTS[check].format(places=places)
        if check is SiteCheck.INCONSISTENT:
            return "The bearings are inconsistent with the site file, so no position is reliable"
        if check is SiteCheck.CORRECTED:
            return (
                f"Sounds from {places} places showed errors in the site file, which were corrected"
            )
        if check is SiteCheck.CONSISTENT:
            return f"The bearings of sounds from {places} places agree with the site file"
        if check is SiteCheck.WEAK:
            return (
                f"The site file was only weakly checked: sounds from {places} place"
                f"{'s' * (places > 1)} may hide a wrong heading or swapped cards"
            )
        why = "two arrays cannot check each other" if self.site.array_count == 2 else ""
        return ": ".join(
            filter(None, ["The site file's headings and places were not checked", why])
        )
