"""`survey`: positions from the recordings of several arrays or mono recorders."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from active_localization.commands.console import add_preset, add_settings, settings_from, show, warn
from audition_core.errors import InputError

SUMMARY = "map who sang where, from the recordings of arrays or mono recorders"
_EXAMPLE_S = 40
_MOST_JOBS = 4  # Each takes about 100 MB.


def add_arguments(command: ArgumentParser) -> None:
    """The flags of `survey`."""
    add, site = command.add_argument, command.add_mutually_exclusive_group(required=True)
    site.add_argument("site_file", type=Path, nargs="?", metavar="SITE.yaml", help="the stations")
    site.add_argument("--example", action="store_true", help="simulate a site, and survey that")
    add(
        "--out",
        dest="folder",
        type=Path,
        default=Path("survey"),
        metavar="DIR",
        help="resumed if a run was stopped there (default: survey)",
    )
    add("--overwrite", action="store_true", help="replace the results in DIR")
    add(
        "--sounds",
        dest="with_sounds",
        action="store_true",
        help="also write each source's sound into DIR/sounds",
    )
    add_preset(command)
    add("--jobs", type=int, default=0, metavar="N", help="processes (default: the cores, up to 4)")
    add(
        "--dask",
        metavar="ADDRESS",
        help="listen on the Dask cluster with this scheduler, such as tcp://host:8786",
    )
    add_settings(command, head=False)


def run(arguments: Namespace) -> int:
    """Nothing is computed until every file has been checked."""
    from joblib import cpu_count

    from array_triangulation.settings import SurveySettings
    from array_triangulation.site_file import Site
    from array_triangulation.survey.exports.sounds import write_sounds
    from array_triangulation.survey.outputs import (
        keep_inputs,
        open_folder,
        result_names,
        summary,
        write_into,
    )
    from array_triangulation.survey.survey import Survey
    from audition_core.position_table import LABELS

    values, folder = settings_from(arguments), arguments.folder
    settings = SurveySettings.pick(values)
    if not 0 <= arguments.jobs <= 256:
        raise InputError("--jobs must be 0 to 256")
    jobs = arguments.jobs or min(cpu_count(), _MOST_JOBS)
    # A cluster's workers do not share this folder.
    path = Path if arguments.dask is None else Path.absolute
    site = None if arguments.example else Site.read(path(arguments.site_file))
    with open_folder(folder) as outputs:
        if not site:
            outputs.claim([], arguments.overwrite)
            site = Site.read(path(_example(values, folder / "example", arguments.overwrite)))
        keep_inputs(folder, site)
        outputs.claim(result_names(site), arguments.overwrite)
        survey = Survey(site, settings, folder / "heard", progress=True)
        for name, reading in survey.readings.items():
            title = site.title(site.names.index(name))
            print(f"{title[0].upper()}{title[1:]}: {reading}", file=sys.stderr)
        if arguments.dask is None:
            result = survey.run(jobs)
        else:
            from active_localization.evaluation.runs import cluster

            with cluster.pool(arguments.dask, [{"audio": survey.audio_paths}]) as workers:
                result = survey.run(workers)
        write_into(outputs, result, settings.report_mb, jobs)
        if arguments.with_sounds and not write_sounds(result, folder / "sounds", jobs):
            warn("no sounds were written, since no source has audio")
    for warning in result.warnings:
        warn(warning)
    facts = summary(result) | {"out": str(folder)}
    counts = ", ".join(
        f"{n} {label}" for label, n in result.counts().items() if n or label in LABELS
    )
    text = "; ".join(filter(None, [counts, facts.get("reason"), f"open {folder / 'report.html'}"]))
    show(arguments, facts, f"{text}\n{result.verdict()}.")
    return 0


def _example(values: dict[str, Any], folder: Path, overwrite: bool) -> Path:
    """Simulate a site, and give its file."""
    from array_triangulation.site_file import Site
    from audition_core.files.outputs import Outputs
    from sim_bridge.site.files import FILES, write_site  # Only now is it worth its memory.
    from sim_bridge.site.scene import SiteScene
    from sim_bridge.site.settings import SiteSceneSettings

    def earlier_example(_: Path) -> tuple[str, ...]:
        return FILES if Site.read(folder / "site.yaml").name == "Simulated site" else ()

    with Outputs(folder, "example", earlier_example) as outputs:
        outputs.claim(FILES, overwrite)
        with outputs.writing() as stage:
            write_site(SiteScene(SiteSceneSettings.pick(values)), stage, _EXAMPLE_S)
    return folder / "site.yaml"
