"""What can be chosen about a graph as a whole."""

from dataclasses import dataclass

from audition_core.settings import Settings, setting


@dataclass(frozen=True)
class ReportSettings(Settings):
    """Where the results go."""

    out: str = setting("", "A folder for the result, the pictures and the recording.")
    overwrite: bool = setting(False, "Replace an earlier run's files in that folder.")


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
