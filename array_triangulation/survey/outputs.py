"""The folder in which a survey leaves its results."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from array_triangulation.site_file import Site
from array_triangulation.survey.report import write_report
from array_triangulation.survey.survey import Result
from array_triangulation.survey.tables import raven_names, write_csv, write_geojson, write_raven
from audition_core.errors import InputError
from audition_core.output_files import atomic, claim

FORMAT = 1
_NAMES = ("report.html", "positions.csv", "positions.geojson", "refined_site.yaml", "summary.json")


def claim_folder(folder: Path, overwrite: bool) -> None:
    """Check that results may be written there."""
    claim(_results(folder), overwrite)


def _results(folder: Path) -> list[Path]:
    return [*(folder / name for name in _NAMES), *folder.glob("[0-9]*_*.selections.txt")]


def keep_inputs(folder: Path, site: Site) -> None:
    """Refuse a folder in which a result would replace one of the site's own files."""
    named = (entry[key] for entry in site.entries for key in ("mics", "odas") if key in entry)
    for path in site.path, *map(site.beside, named):
        if path.resolve() in {(folder / name).resolve() for name in _NAMES}:
            raise InputError(f"{path}: is an input, and would be replaced; choose another folder")


def summary(result: Result) -> dict[str, Any]:
    """The counts of each label, and what the survey found out about the site."""
    clocks = result.timeline.clocks
    facts = {
        "format": FORMAT,
        **result.counts(),
        "site_adds_up": not result.refinement.faults,
        "refined_from_places": result.refinement.places,
        "clock_offsets_s": {
            name: [round(float(clock.offsets_s[end]), 2) + 0.0 for end in (0, -1)]
            for name, clock in zip(result.site.names, clocks, strict=True)
        },
        "warnings": result.warnings,
    }
    if not facts["source"]:
        facts["reason"] = "no passing sound was heard by two arrays in directions that cross"
    return facts


def write_results(result: Result, folder: Path, clips_mb: float, jobs: int) -> None:
    """All are made before any appears, so that a run that is stopped can simply be repeated."""
    site = result.site
    texts = {
        "refined_site.yaml": site.text(result.refinement.poses, folder),
        "summary.json": json.dumps(summary(result), indent=2) + "\n",
    }
    writers: dict[str, Callable[[Path], object]] = {
        "report.html": partial(write_report, result, clips_mb=clips_mb, jobs=jobs),
        "positions.csv": partial(write_csv, result),
        **{name: partial(write_raven, result, i) for i, name in enumerate(raven_names(site.names))},
        **{n: partial(Path.write_text, data=text, encoding="utf-8") for n, text in texts.items()},
    }
    if site.origin:
        writers["positions.geojson"] = partial(write_geojson, result)
    with ExitStack() as stack:
        for name, write in writers.items():
            write(stack.enter_context(atomic(folder / name)))
    for path in _results(folder):
        if path.name not in writers:  # Those of an earlier site would pass for this one's.
            path.unlink(missing_ok=True)
