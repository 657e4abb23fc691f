"""One HTML page with a survey's map, timeline and sounds, which needs no other file."""

import base64
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from xstatic.pkg import leaflet

from array_triangulation.survey.report.clips import Clip
from array_triangulation.survey.season.hours import WorkingDay

EVENT_KEYS = (
    *("event", "clock_s", "length_s", "label", "species", "confidence", "score", "evidence"),
    *("x_m", "y_m", "z_m", "sigma_m", "cov_xx_m2", "cov_xy_m2", "cov_yy_m2"),
    *("latitude", "longitude", "low_hz", "high_hz", "song_post", "territory"),
    *("arrays", "file", "file_offset_s"),
)
_SCRIPTS = ("text", "axes", "model", "filters", "dots", "map", "detail", "list", "timeline", "main")


@dataclass(frozen=True)
class Station:
    """An array, or a mono recorder, which has no `yaw_deg`. `spans_s` are when it recorded."""

    name: str
    x_m: float
    y_m: float
    sigma_m: float
    spans_s: list[list[float]]
    yaw_deg: float | None = None
    yaw_sigma_deg: float = 0.0
    moved_m: float = 0.0
    turned_deg: float = 0.0
    offsets_s: Sequence[float] = (0.0,)
    degrees: Sequence[float] = ()
    notes: str = ""


@dataclass(frozen=True)
class Page:
    """What it shows. `events` has a list for each of `EVENT_KEYS`, and `clips` go by `event`.

    All its times are on one clock. That of a `dated` survey counts the seconds from 1970 to the
    site's local time as if that were UTC, so that a reader elsewhere sees the site's dawn.
    """

    name: str
    verdict: str
    counts: dict[str, int]
    stations: list[Station]
    events: dict[str, list[Any]]
    dated: bool
    zone: str = ""
    clips: dict[int, Clip] = field(default_factory=dict)
    areas: list[dict[str, Any]] = field(default_factory=list)
    """The columns of territories.csv, and an `outline_m`."""
    warnings: list[str] = field(default_factory=list)
    notes: str = ""
    readings: dict[str, str] = field(default_factory=dict)
    """How each station's dates were read."""
    deployments: list[Station] = field(default_factory=list)
    """Stations that were later moved or turned."""
    hours: list[WorkingDay] = field(default_factory=list)
    bearings_png: bytes = b""
    """The directions that a lone array heard."""


def write_page(page: Page, path: Path) -> None:
    """With Leaflet and the page's own code inside it."""
    own, library = files(__package__) / "data", Path(leaflet.BASE_DIR)
    styles = [library / "leaflet.css", own / "report.css"]
    scripts = [library / "leaflet.js", *(own / f"{name}.js" for name in _SCRIPTS)]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"fixed": _fixed, "data_url": _data_url, "hours": _hours}
    environment.from_string((own / "report.html").read_text(encoding="utf-8")).stream(
        page=page,
        styles=[style.read_text(encoding="utf-8") for style in styles],
        scripts=[script.read_text(encoding="utf-8") for script in scripts],
        data={
            "dated": page.dated,
            "stations": list(map(asdict, page.stations)),
            "deployments": list(map(asdict, page.deployments)),
            "areas": page.areas,
            "events": {key: _packed(page.events[key]) for key in EVENT_KEYS},
            "clips": {number: _embedded(clip) for number, clip in page.clips.items()},
        },
    ).dump(str(path), errors="replace")


def _packed(column: list[Any]) -> dict[str, list[Any]]:
    """A column of few different values gives each once, and then their places."""
    places = {value: place for place, value in enumerate(dict.fromkeys(column))}
    if 4 * len(places) > len(column):
        return {"values": column}
    return {"values": list(places), "places": [places[value] for value in column]}


def _embedded(clip: Clip) -> dict[str, Any]:
    return {
        "audio": _data_url(clip.mp3, "audio/mpeg"),
        "picture": _data_url(clip.jpeg, "image/jpeg"),
        "duration_s": clip.duration_s,
        "top_hz": clip.top_hz,
    }


def _data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _hours(hours: float) -> str:
    minutes, seconds = divmod(round(3600 * hours), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _fixed(value: float, places: int) -> str:
    """Never minus zero."""
    return f"{round(value, places) + 0.0:.{places}f}".replace("-", "\N{MINUS SIGN}")
