"""The folder in which a survey leaves its results."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from array_triangulation.site_file import Site
from array_triangulation.survey.exports.bearings import draw_bearings, write_bearings
from array_triangulation.survey.exports.geojson import write_points, write_polygons
from array_triangulation.survey.exports.raven import is_plain_raven, raven_names, write_raven
from array_triangulation.survey.exports.records import (
    write_hours,
    write_positions,
    write_territories,
)
from array_triangulation.survey.refinement import INCONSISTENT, SiteCheck
from array_triangulation.survey.report.contents import page_of
from array_triangulation.survey.report.page import write_page
from array_triangulation.survey.result import Result
from array_triangulation.survey.species.territories import SONG_POST, TERRITORY
from audition_core.errors import InputError
from audition_core.files.outputs import Outputs

FORMAT = 1
_NAMES = (
    *("report.html", "positions.csv", "positions.geojson", "refined_site.yaml", "summary.json"),
    *("territories.csv", "territories.geojson", "working_hours.csv"),
)
_OF_ONE_ARRAY = ("bearings.csv", "bearings.png")


def open_folder(folder: Path) -> Outputs:
    """The survey's own files there, locked against other surveys."""
    return Outputs(folder, "survey", _earlier_survey)


def _earlier_survey(folder: Path) -> Iterator[str]:
    facts = json.loads((folder / "summary.json").read_bytes())
    tables = raven_names(list(facts["clock_offsets_s"]))
    on_the_map = Site.read(folder / "refined_site.yaml").origin
    names = (name for name in _NAMES if on_the_map or not name.endswith(".geojson"))
    newer = ("territories", "working_hours")
    yield from (name for name in names if "territories" in facts or not name.startswith(newer))
    yield from _OF_ONE_ARRAY * ("bearings" in facts)
    yield from (name for name in tables if is_plain_raven(folder / name))


def result_names(site: Site) -> list[str]:
    """The files that a survey of this site writes."""
    names = [name for name in _NAMES if site.origin or not name.endswith(".geojson")]
    return names + [*_OF_ONE_ARRAY] * (site.array_count == 1) + raven_names(site.names)


def keep_inputs(folder: Path, site: Site) -> None:
    """Refuse a folder in which a result would replace one of the site's own files."""
    keys = "mics", "odas", "detections"
    named = (
        entry[key] for entry in site.entries for key in keys if isinstance(entry.get(key), str)
    )
    for path in site.path, *map(site.beside, named):
        if path.resolve() in {(folder / name).resolve() for name in _NAMES}:
            raise InputError(f"{path}: is an input, and would be replaced; choose another folder")


def summary(result: Result) -> dict[str, Any]:
    """The counts of each label, and what the survey found out about the site."""
    clocks, check = result.timeline.clocks, result.refinement.check
    kinds = Counter(area.kind for area in result.singers.areas)
    facts = {
        "format": FORMAT,
        **result.counts(),
        "site_adds_up": None if check is SiteCheck.UNCHECKED else not result.refinement.faults,
        "site_check": check.value,
        "refined_from_places": result.refinement.places,
        "clock_offsets_s": {
            name: [
                round(float(ends.sum()), 2) + 0.0
                for ends in (clock.offsets_s[:1], clock.offsets_s[-1:])
            ]
            for name, clock in zip(result.site.names, clocks, strict=True)
        },
        "species": dict(Counter(filter(None, result.singers.species)).most_common()),
        "song_posts": kinds[SONG_POST],
        "territories": kinds[TERRITORY],
        "changes": [
            {
                "array": result.site.names[change.array],
                "kind": change.kind,
                "at_s": round(change.at_s, 1),
                "time": (time := result.time_at(change.at_s))
                and time.isoformat(timespec="seconds"),
            }
            for change in result.changes
        ],
        "dates": result.readings,
        "warnings": result.warnings,
    }
    if result.site.array_count == 1:
        facts["bearings"] = len(result.tracks)
    if len(result.site.names) == 1:
        facts["reason"] = "one array gives directions but no positions; they are in bearings.csv"
    elif check is SiteCheck.INCONSISTENT:
        facts["reason"] = INCONSISTENT if result.site.array_count > 1 else result.verdict()
    elif not facts["source"] and result.site.array_count < len(result.site.names):
        facts["reason"] = "no passing sound reached enough recorders at times that fit one place"
    elif not facts["source"]:
        facts["reason"] = "no passing sound was heard by two arrays in directions that cross"
    return facts


def write_results(result: Result, folder: Path, clips_mb: float, jobs: int) -> None:
    """Replace an earlier survey's results. Raises `InputError` if another file is in the way."""
    keep_inputs(folder, result.site)
    with open_folder(folder) as outputs:
        outputs.claim(result_names(result.site), overwrite=True)
        write_into(outputs, result, clips_mb, jobs)


def write_into(outputs: Outputs, result: Result, clips_mb: float, jobs: int) -> None:
    """All are made before any appears, so that a run that is stopped can simply be repeated."""
    site = result.site
    with outputs.writing() as stage:
        write_page(page_of(result, clips_mb, jobs), stage / "report.html")
        write_positions(result, stage / "positions.csv")
        write_territories(result, stage / "territories.csv")
        write_hours(result, stage / "working_hours.csv")
        if site.array_count == 1:
            write_bearings(result, stage / "bearings.csv")
            draw_bearings(result, stage / "bearings.png")
        if site.origin:
            write_points(result, stage / "positions.geojson")
            write_polygons(result, site.origin, stage / "territories.geojson")
        for array, name in enumerate(raven_names(site.names)):
            write_raven(result, array, stage / name)
        refined = site.text(result.refinement.poses, outputs.folder, result.deployments)
        refined = f"# {result.verdict()}.\n{refined}"
        (stage / "refined_site.yaml").write_text(refined, encoding="utf-8")
        facts = json.dumps(summary(result), indent=2) + "\n"
        (stage / "summary.json").write_text(facts, encoding="utf-8")
