"""`survey`: positions from the recordings of several arrays."""

from argparse import Namespace

from joblib import cpu_count

from active_localization.commands.console import settings_from, show, warn
from array_triangulation.settings import SurveySettings
from array_triangulation.site_file import Site
from array_triangulation.survey.outputs import claim_folder, keep_inputs, summary, write_results
from array_triangulation.survey.survey import Survey
from audition_core.errors import InputError
from audition_core.output_files import claim
from sim_bridge.site.settings import SiteSceneSettings

_EXAMPLE_S = 40
_MOST_JOBS = 4  # Each takes about 100 MB.


def run(arguments: Namespace) -> int:
    """Nothing is computed until every file has been checked."""
    values, folder = settings_from(arguments), arguments.folder
    settings = SurveySettings.pick(values)
    if not 0 <= arguments.jobs <= 256:
        raise InputError("--jobs must be 0 to 256")
    jobs = arguments.jobs or min(cpu_count(), _MOST_JOBS)
    path = arguments.site_file
    if arguments.example:  # Only then is the simulator worth its memory.
        from sim_bridge.site.files import FILES, write_site
        from sim_bridge.site.scene import SiteScene

        claim_folder(folder, arguments.overwrite)
        claim([folder / "example" / name for name in FILES], arguments.overwrite)
        path = write_site(SiteScene(SiteSceneSettings.pick(values)), folder / "example", _EXAMPLE_S)
    site = Site.read(path)
    survey = Survey(site, settings, folder / "heard", progress=True)
    keep_inputs(folder, site)
    claim_folder(folder, arguments.overwrite)

    result = survey.run(jobs)
    write_results(result, folder, settings.report_mb, jobs)
    for warning in result.warnings:
        warn(warning)
    facts = summary(result) | {"out": str(folder)}
    counts = ", ".join(f"{count} {label}" for label, count in result.counts().items())
    text = "; ".join(filter(None, [counts, facts.get("reason"), f"open {folder / 'report.html'}"]))
    show(arguments, facts, text)
    return 0
