"""What can be chosen about a graph as a whole."""

from dataclasses import dataclass

from audition_core.errors import InputError
from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class ReportSettings(Settings):
    """Where the results go."""

    out: str = setting("", "A folder for the result, the pictures and the recording.")
    overwrite: bool = setting(False, "Replace an earlier run's files in that folder.")


@dataclass(frozen=True)
class ViewSettings(Settings):
    """Where the view in the browser is served."""

    view_host: str = setting(
        "127.0.0.1", "The address to listen on. On any but 127.0.0.1 and ::1, it is read-only."
    )
    view_port: int = setting(0, "Its port; 0 for 8080, or any if that is in use.", "", (0, 65_535))
    open_browser: bool = setting(True, "Open it in the desktop's browser, if there is a desktop.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.view_host.strip():
            raise InputError("view_host must be an address, such as 0.0.0.0 for all")


@dataclass(frozen=True)
class SiteGraphSettings(Settings):
    """How a site's graph is shared among machines."""

    run_here: str = setting(
        "", "The arrays, and perhaps multi_array, that this machine runs, as a,b; empty for all."
    )


@dataclass(frozen=True)
class RobotSettings(Settings):
    """How the graph is joined to a real base."""

    listen_only: bool = setting(
        False, "Localize while something else drives; never command the base."
    )
    cmd_vel_topic: str = setting("cmd_vel", "Where the base takes its commands.")
    odom_topic: str = setting("odom", "Where it publishes its odometry.")
    scan_topic: str = setting("scan", "Where its lidar publishes.")
    tf_in_namespace: bool = setting(
        False, "The base keeps `tf` and `tf_static` in its namespace, as a TurtleBot 4 does."
    )
