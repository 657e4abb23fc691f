"""What can be chosen about a simulation's report."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class ReportSettings(Settings):
    """Where the results go."""

    out: str = setting("", "A folder for the result, the pictures and the recording.")
    overwrite: bool = setting(False, "Replace an earlier run's files in that folder.")
