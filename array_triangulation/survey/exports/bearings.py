"""What one array alone can tell: from which direction it heard what, and when."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from array_triangulation.survey.exports.spreadsheet import rounded, write_table
from array_triangulation.survey.result import Result
from audition_core.geometry import wrap
from audition_core.typing import Array

_COLUMNS = (
    *("start_s", "end_s", "time", "azimuth_deg", "elevation_deg", "compass_deg", "power_db"),
    *("low_hz", "high_hz", "steady", "file", "file_offset_s"),
)


def write_bearings(result: Result, path: Path) -> None:
    """A row for each track. `azimuth_deg` is in the array's own frame."""
    rows = []
    for track, compass_deg in zip(result.tracks, _compass_deg(result), strict=True):
        time = result.time_at(track["start_s"])
        moment = result.timeline.moment(0, track["start_s"], track["end_s"])
        rows.append(
            [
                *map(rounded, (track["start_s"], track["end_s"])),
                time and time.isoformat(timespec="milliseconds"),
                *(round(float(np.degrees(track[k])), 1) + 0.0 for k in ("azimuth", "elevation")),
                round(float(compass_deg), 1) % 360,
                round(float(10 * np.log10(track["power"] + 1e-30)), 1) + 0.0,
                *(int(np.nan_to_num(track[name])) or None for name in ("low_hz", "high_hz")),
                int(track["steady"]),
                moment and result.site.shown(moment.chunk.content.path),
                moment and rounded(moment.chunk.in_file_s + moment.into_s),
            ]
        )
    write_table(path, _COLUMNS, rows)


def draw_bearings(result: Result, path: Path | BinaryIO) -> None:
    """The compass direction against the time recorded, so that a season's gaps take no room."""
    from matplotlib.figure import Figure  # Slow to import, and only one array alone needs it.

    spans_s = result.timeline.spans_s[0][np.argsort(result.timeline.spans_s[0][:, 0])]
    ends_s = np.cumsum(np.diff(spans_s))
    played_s = np.c_[np.r_[0, ends_s[:-1]], ends_s].ravel()
    tracks, compass_deg = result.tracks, _compass_deg(result)
    figure = Figure((12, 5), layout="constrained")
    axes = figure.subplots()
    for steady, colour, label in (True, "0.7", "steady"), (False, "#0b5cad", "passing"):
        own = tracks["steady"] == steady
        starts_s, stops_s = (
            np.interp(tracks[own][k], spans_s.ravel(), played_s) for k in ("start_s", "end_s")
        )
        axes.hlines(
            compass_deg[own], starts_s, stops_s, colour, lw=3, capstyle="round", label=label
        )
    ticks_s = np.linspace(0, ends_s[-1], 8, endpoint=False)
    times_s = np.interp(ticks_s + 1e-3, played_s, spans_s.ravel())
    times = [(at_s, result.time_at(at_s)) for at_s in times_s]
    axes.set_xticks(ticks_s, [f"{t:%Y-%m-%d\n%H:%M:%S}" if t else f"{s:.0f} s" for s, t in times])
    axes.set_yticks(range(0, 361, 90), ["N 0°", "E 90°", "S 180°", "W 270°", "N 360°"])
    axes.set(
        xlim=(0, ends_s[-1]), ylim=(-5, 365), xlabel="Time, without the gaps between recordings"
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    figure.savefig(path, format="png")


def _compass_deg(result: Result) -> Array:
    """Clockwise from true north, or from the site's y axis if it is not on the map."""
    starts_s = [period.start_s for period in result.periods]
    yaws = np.array([period.poses.yaws[0] for period in result.periods])
    own = yaws[np.searchsorted(starts_s, result.tracks["start_s"], "right") - 1]
    east_deg = result.site.origin.east_deg if result.site.origin else 0.0
    return (90 + east_deg - np.degrees(wrap(own + result.tracks["azimuth"]))) % 360
