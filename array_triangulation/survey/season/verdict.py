"""One check of the site file, from those of a season's periods."""

from collections.abc import Sequence
from dataclasses import replace

from array_triangulation.survey.refinement import Refinement, SiteCheck
from array_triangulation.survey.season.changes import When
from array_triangulation.survey.season.deployments import Season


def overall(refinements: Sequence[Refinement], season: Season, when: When) -> Refinement:
    """With the first period's poses. It is inconsistent only if every period is."""
    faults = []
    for own, period in zip(refinements, season.periods, strict=True):
        first, last = period is season.periods[0], period is season.periods[-1]
        since = "" if first else f"from {when(period.start_s)} "
        until = "" if last else f"until {when(period.end_s)} "
        faults += [f"{since}{until}{fault}" for fault in own.faults]
    sound = [own for own in refinements if own.check is not SiteCheck.INCONSISTENT]
    check = max(sound or refinements, key=lambda own: own.places).check
    # Wiring is mended without the bearings, so it says nothing of the poses.
    mended = [c for c in season.changes if c.kind != "rewired" or check is SiteCheck.CONSISTENT]
    if sound and (mended or any(own.check is SiteCheck.CORRECTED for own in sound)):
        check = SiteCheck.CORRECTED
    return replace(
        refinements[0],
        places=sum(own.places for own in refinements),
        faults=[*(change.text for change in season.changes), *season.doubts, *faults],
        check=check,
    )
