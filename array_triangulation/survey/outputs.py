"""The folder in which a survey leaves its results."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from array_triangulation.site_file import Site
from array_triangulation.survey.exports import (
    is_plain_raven,
    raven_names,
    write_csv,
    write_geojson,
    write_raven,
)
from array_triangulation.survey.refinement import INCONSISTENT, SiteCheck
from array_triangulation.survey.report.page import write_report
from array_triangulation.survey.survey import Result
from audition_core.errors import InputError
from audition_core.files.outputs import Outputs

FORMAT = 1
_NAMES = ("report.html", "positions.csv", "positions.geojson", "refined_site.yaml", "summary.json")


def open_folder(folder: Path) -> Outputs:
    """The survey's own files there, locked against other surveys."""
    return Outputs(folder, "survey", _earlier_survey)


def _earlier_survey(folder: Path) -> Iterator[str]:
    facts = json.loads((folder / "summary.json").read_bytes())
    tables = raven_names(list(facts["clock_offsets_s"]))
    on_the_map = Site.read(folder / "refined_site.yaml").origin
    yield from (name for name in _NAMES if on_the_map or name != "positions.geojson")
    yield from (name for name in tables if is_plain_raven(folder / name))


def result_names(site: Site) -> list[str]:
    """The files that a survey of this site writes."""
    names = [name for name in _NAMES if site.origin or name != "positions.geojson"]
    return names + raven_names(site.names)


def keep_inputs(folder: Path, site: Site) -> None:
    """Refuse a folder in which a result would replace one of the site's own files."""
    named = (entry[key] for entry in site.entries for key in ("mics", "odas") if key in entry)
    for path in site.path, *map(site.beside, named):
        if path.resolve() in {(folder / name).resolve() for name in _NAMES}:
            raise InputError(f"{path}: is an input, and would be replaced; choose another folder")


def summary(result: Result) -> dict[str, Any]:
    """The counts of each label, and what the survey found out about the site."""
    clocks, check = result.timeline.clocks, result.refinement.check
    facts = {
        "format": FORMAT,
        **result.counts(),
        "site_adds_up": None if check is SiteCheck.UNCHECKED else not result.refinement.faults,
        "site_check": check.value,
        "refined_from_places": result.refinement.places,
        "clock_offsets_s": {
            name: [round(float(clock.offsets_s[end]), 2) + 0.0 for end in (0, -1)]
            for name, clock in zip(result.site.names, clocks, strict=True)
        },
        "dates": result.readings,
        "warnings": result.warnings,
    }
    if check is SiteCheck.INCONSISTENT:
        facts["reason"] = INCONSISTENT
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
        write_report(result, stage / "report.html", clips_mb, jobs)
        write_csv(result, stage / "positions.csv")
        if site.origin:
            write_geojson(result, stage / "positions.geojson")
        for array, name in enumerate(raven_names(site.names)):
            write_raven(result, array, stage / name)
        refined = f"# {result.verdict()}.\n" + site.text(result.refinement.poses, outputs.folder)
        (stage / "refined_site.yaml").write_text(refined, encoding="utf-8")
        facts = json.dumps(summary(result), indent=2) + "\n"
        (stage / "summary.json").write_text(facts, encoding="utf-8")
