"""How the arrays stood over a season: by the site file, and by the sounds if there are enough."""

from dataclasses import replace

from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.refinement import (
    CONVINCING,
    INCONSISTENT,
    Refinement,
    SiteCheck,
    refine,
)
from array_triangulation.survey.refinement.matching import Matcher
from array_triangulation.survey.refinement.misplacement import shows_a_move
from array_triangulation.survey.refinement.scale import Stretch, stretch
from array_triangulation.survey.season.changes import When
from array_triangulation.survey.season.deployments import Deployments, Period, Season
from array_triangulation.survey.season.layouts.bundle import Bundle
from array_triangulation.survey.season.swaps import swapped_cards


def refined(
    site: Site, settings: SurveySettings, period: Period, season: Season, matcher: Matcher
) -> Refinement:
    """The arrays' poses in one of the season's periods, and their check."""
    arrays, times_s = slice(site.array_count), (period.start_s, period.end_s)
    if site.array_count < 2 or not settings.refine_poses:
        return Refinement(period.poses.of(arrays))
    refinement = refine(
        period.poses.of(arrays),
        site.names[arrays],
        *matcher.places(*times_s),
        lambda poses: stretch(matcher.sounds(*times_s), poses, settings),
    )
    if not season.suspicion:
        return refinement
    # Bearings may pass the check, and yet suit another reading of the site file far better.
    fault = (
        f"{INCONSISTENT}: {season.suspicion}. The positions cannot be trusted until that is checked"
    )
    return replace(refinement, places=0, faults=[fault], check=SiteCheck.INCONSISTENT)


def find_season(
    site: Site, settings: SurveySettings, deployments: Deployments, matcher: Matcher, when: When
) -> Season:
    """It takes three arrays to overrule the site file."""
    arrays, stated = slice(site.array_count), deployments.stated()
    if site.array_count < 3 or not settings.refine_poses:
        return stated
    found = deployments.sessions.bearings(matcher)
    if not len(found[0]):
        return stated

    def stretch_in(period: Period) -> Stretch:
        sounds = () if period.mirrored else matcher.sounds(period.start_s, period.end_s)
        return stretch(sounds, period.poses.of(arrays), settings)

    season = deployments.found(bundle := Bundle(*found), stretch_in, when)
    if len(season.periods) == 1 and {change.kind for change in season.changes} == {"moved"}:
        # With no day to compare, a housing's errors can look like a wrong place.
        given, moved = (own.periods[0].poses.of(arrays) for own in (stated, season))
        season = season if shows_a_move(given, moved, *matcher.places()) else stated
    if len(season.periods) > 1 or bundle.weights.sum() >= CONVINCING:
        return season
    groups, poses = (sound.bearings for sound in matcher.sounds()), season.periods[0].poses
    return replace(season, suspicion=swapped_cards(groups, poses.of(arrays), site.names, settings))
