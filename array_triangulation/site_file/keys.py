"""What a site file may say, and its entries as checked values."""

import os
from pathlib import Path
from typing import Any

from array_triangulation.site_file.georeference import typed_degrees
from array_triangulation.site_file.stations import read_stations
from array_triangulation.site_file.zones import zone_named
from audition_core.errors import InputError
from audition_core.files.yaml import read_yaml
from audition_core.settings import Declaration, require_known

FORMAT = 1
MAX_ARRAYS = 32
MAX_STATIONS = 64  # Arrays and recorders together.
_FAR_M = 1e7  # Admits a map grid's eastings and northings.


def _number(help: str, unit: str, low: float, high: float) -> Declaration:
    return Declaration(0.0, help, unit, (low, high), (), False)


def _text(help: str) -> Declaration:
    return Declaration("", help, "", None, (), False)


ARRAY_KEYS = {
    "name": _text("What the array is called in results and topics."),
    "notes": _text("Anything; it is kept in the refined site file."),
    "x_m": _number(
        "Its place, or `easting`; east, if there are compass headings.", "m", -_FAR_M, _FAR_M
    ),
    "y_m": _number(
        "Its place, or `northing`; north, if there are compass headings.", "m", -_FAR_M, _FAR_M
    ),
    "z_m": _number("Its height; 0 if not given.", "m", -1e4, 1e4),
    "latitude": _number("In place of x_m and y_m: WGS 84, north positive.", "deg", -89.9, 89.9),
    "longitude": _number("East positive. Both may have minutes and seconds.", "deg", -180, 180),
    "yaw_deg": _number("Its +x axis, counter-clockwise from the site's.", "deg", -360, 360),
    "heading_deg": _number("In place of yaw_deg: its +x axis by the compass.", "deg", -360, 360),
    "declination_deg": _number("East positive; 0 for true north.", "deg", -180, 180),
    "sigma_m": _number("Error of the place; 0.1, or 3 for latitudes, if not given.", "m", 0, 100),
    "yaw_sigma_deg": _number("Error of the yaw or heading; 5 if not given.", "deg", 0, 45),
    "bearing_sigma_deg": _number(
        "Error of its bearings. A survey with three arrays estimates it.", "deg", 0, 45
    ),
    "temperature_c": _number("Of the air, for the speed of sound; 20 if not given.", "°C", -50, 60),
    "mics": _text("The microphones: a table of x,y,z in metres, or HARK's XML or zip."),
    "channels": _text("The microphones' channels, from 0, such as 1-4; all if not given."),
    "mirrored": Declaration(
        False, "The microphones' y is reversed, as when it hangs upside down.", "", None, (), False
    ),
    "audio": _text("A file, a folder or glob of timestamped files, or a list played in order."),
    "harkbird": _text(
        "In place of audio: a HARKBird result folder, or a folder, glob or list of them."
    ),
    "odas": _text(
        "In place of audio: ODAS's SST or SSL output, or a folder, glob or list of them."
    ),
    "odas_hop_s": _number("ODAS's hop over its rate; 0.008 if not given.", "s", 0.001, 0.1),
    "detections": _text(
        "Tables of species from BirdNET, Raven or OpenSoundscape: a file, a folder or a glob."
    ),
    "start": _text("When it began, as 2026-05-01T05:30:00. It overrules the file names."),
    "date_order": Declaration(
        "", "How to read a date such as 01-05-2026.", "", None, ("dmy", "mdy", "ymd"), False
    ),
    "clock_timezone": _text("That of its files' names, if it is not the site's `timezone`."),
    "offset_s": _number(
        "Added to its times, if it began late or its clock is slow.", "s", -1e6, 1e6
    ),
    "from": _text("When it was set up so. It matters only with `deployments`."),
    "deployments": _text(
        "A list of later changes: each has `from`, a date, and the keys that change."
    ),
    "device": _text(
        "Live: the audio input, by name or USB port. Without one, `<name>/audio` is heard."
    ),
    "rate_hz": _number("Live: the device's rate; its own if not given.", "Hz", 8000, 192_000),
}
"""Any of them but name, start and deployments may also stand above `arrays`, for all the arrays.

A mono recorder has the same keys but these. Its entry is marked with `mono`.
"""
_NOT_FOR_RECORDERS = {
    *("mics", "yaw_deg", "heading_deg", "declination_deg", "yaw_sigma_deg", "mirrored"),
    "bearing_sigma_deg",
    *("harkbird", "odas", "odas_hop_s", "device", "rate_hz"),
}
SITE_KEYS = {
    "name": "What the site is called in the report.",
    "notes": "Anything; it is kept in the refined site file.",
    "arrays": "A list of arrays, or a table of stations.",
    "recorders": "The same for mono recorders.",
    "origin": "`{latitude: …, longitude: …}` of the point where x and y are 0.",
    "crs": "The map grid of x and y, such as `EPSG:32612` or `UTM 12N`.",
    "timezone": "Such as `Europe/Berlin` or `UTC+1`: that of the results and of the files' names.",
    "format": f"{FORMAT}, if given.",
}
INPUTS = ("audio", "harkbird", "odas")
PATH_KEYS = ("mics", *INPUTS, "detections")
_ALIASES = {"easting": "x_m", "northing": "y_m", "time_zone": "timezone", "note": "notes"}
_SIDES = {"latitude": "NS", "longitude": "EW", "declination_deg": "EW"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_MOST_DEPLOYMENTS = 100
# In a table, `device` is more likely a recorder's make than a live input.
_COLUMNS = ARRAY_KEYS.keys() - {"deployments", "device"}


def read_entries(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """What is said of the whole site, and of each array and then each recorder."""
    top = (
        _of_table(path)
        if path.suffix.lower() in (".csv", ".tsv")
        else read_yaml(path, as_text=True)
    )
    if not isinstance(top, dict):
        raise InputError("must hold a list `arrays:` or `recorders:`")
    for key in (top := _lowered(top)):
        require_known(key, [*SITE_KEYS, *ARRAY_KEYS], "key")
    if "start" in top:
        raise InputError("start belongs to one array; the others without a date begin with it")
    if "deployments" in top:
        raise InputError("deployments belong to one array")
    if top.get("format", str(FORMAT)) not in (str(FORMAT), f"{FORMAT}.0"):
        raise InputError(f"is not in format {FORMAT}; update active_localization")
    arrays, recorders = (_listed(top, key, path.parent) for key in ("arrays", "recorders"))
    if not (0 if recorders else 1) <= len(arrays) <= MAX_ARRAYS:
        raise InputError(f"a site has 1 to {MAX_ARRAYS} arrays, not {len(arrays)}")
    if recorders and not 3 <= len(recorders) <= MAX_STATIONS - len(arrays):
        raise InputError(
            f"this site can have 3 to {MAX_STATIONS - len(arrays)} recorders, not {len(recorders)}"
        )
    common = {key: value for key, value in top.items() if key not in SITE_KEYS}
    entries = []
    for kind, own in ("array", arrays), ("recorder", recorders):
        for number, entry in enumerate(own, 1):
            try:
                entries.append(_station(f"{kind}{number}", common, entry, kind == "recorder"))
            except InputError as error:
                raise InputError(f"{kind} {number}: {error}") from error
    if not isinstance(top.setdefault("origin", {}), dict):
        raise InputError("origin must be {latitude: ..., longitude: ...}")
    said = {
        key: _checked({"notes": top.get(key, "")}) for key in ("name", "notes", "crs", "timezone")
    }
    site = {key: own["notes"] for key, own in said.items() if own}
    return site | {"origin": _checked(top["origin"])}, entries


def title(entry: dict[str, Any]) -> str:
    """As in `array oak` or `recorder r1`."""
    return f"{'recorder' if 'mono' in entry else 'array'} {entry['name']}"


def portable(name: str) -> str:
    """A site file may have been written on Windows."""
    return os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111


def _of_table(path: Path) -> dict[str, Any]:
    """Stations with a heading are arrays. Their folders, or else their files, have their names."""
    top: dict[str, Any] = {"arrays": [], "recorders": []}
    files = list(path.parent.glob("*.*"))
    for entry in read_stations(path, _COLUMNS):
        named = any(
            file.stem.startswith(f"{entry['name']}_") or file.stem == entry["name"]
            for file in files
        )
        loose = named and not (path.parent / entry["name"]).is_dir()
        folder = {} if entry.keys() & INPUTS else {"audio": "{name}[_.]*" if loose else "{name}"}
        turned = entry.keys() & {"yaw_deg", "heading_deg", "mics"}
        top["arrays" if turned else "recorders"].append(folder | entry)
    return top


def _listed(top: dict[str, Any], key: str, folder: Path | None = None) -> list[dict[str, Any]]:
    entries = top.get(key) or []
    if folder and isinstance(entries, str):
        unfit = _NOT_FOR_RECORDERS if key == "recorders" else set()
        return read_stations(folder / portable(entries), _COLUMNS - unfit)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        first = "name: ..., x_m" if folder else "from: ..., yaw_deg"
        raise InputError(f"must hold a list `{key}:`, with `- {{{first}: ...}}` for each")
    return entries


def _station(
    name: str, common: dict[str, Any], entry: dict[str, Any], mono: bool
) -> dict[str, Any]:
    entry, shared = _lowered(entry), _checked(common)
    later = list(map(_deployment, _listed(entry, "deployments")))
    own = _checked({key: value for key, value in entry.items() if key != "deployments"})
    if len(later) > _MOST_DEPLOYMENTS:
        raise InputError(f"has over {_MOST_DEPLOYMENTS} deployments")
    if mono:
        if unfit := _NOT_FOR_RECORDERS & {key for said in (own, *later) for key in said}:
            raise InputError(f"{min(unfit)} is for arrays; a recorder has one microphone")
        arrays_own = _NOT_FOR_RECORDERS | ({"channels"} if "mics" in shared else set())
        shared = {key: value for key, value in shared.items() if key not in arrays_own}
    station = {"name": name} | shared | own
    for said in station, *later:
        said |= {key: _named(said[key], station["name"]) for key in PATH_KEYS if key in said}
    return station | ({"mono": True} if mono else {}) | ({"deployments": later} if later else {})


def _deployment(entry: dict[str, Any]) -> dict[str, Any]:
    if "from" not in (entry := _checked(entry)):
        raise InputError("each deployment needs `from`, a date such as 2026-05-14 09:00")
    if fixed := entry.keys() & {"name", "deployments", "temperature_c", "detections"}:
        raise InputError(f"{min(fixed)} cannot change with a deployment")
    return entry


def _named(paths: str | list[str], name: str) -> str | list[str]:
    if isinstance(paths, list):
        return [path.replace("{name}", name) for path in paths]
    return paths.replace("{name}", name)


def _lowered(mapping: dict[Any, Any]) -> dict[str, Any]:
    keys = [str(key).strip().lower() for key in mapping]
    lowered = {_ALIASES.get(k, k): value for k, value in zip(keys, mapping.values(), strict=True)}
    if twice := {key for key in keys if _ALIASES.get(key) in keys}:
        raise InputError(f"{min(twice)} and {_ALIASES[min(twice)]} are the same; give one")
    return lowered


def _checked(entry: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in _lowered(entry).items():
        if key.isdecimal():
            raise InputError("a decimal comma cannot stand inside { }; use a point")
        require_known(key, ARRAY_KEYS, "key")
        if isinstance(value, dict):
            raise InputError(
                f"{key} must be one value; put it in quotes if it has {{ }} or a colon"
            )
        if isinstance(value, list):
            if key not in (*INPUTS, "channels") or not all(isinstance(v, str) for v in value):
                raise InputError(f"{key} must be one value")
            values[key] = list(value) if key in INPUTS else ",".join(value)
        elif value not in ("", "~", "null"):
            values[key] = ARRAY_KEYS[key].checked(key, _typed(key, str(value)))
    if "clock_timezone" in values:
        zone_named(values["clock_timezone"])
    return values


def _typed(key: str, text: str) -> object:
    """The text itself, if it is not what the key takes."""
    declared = ARRAY_KEYS[key]
    if isinstance(declared.default, bool):
        return _TRUTHS.get(text.lower(), text)
    if not declared.limits:
        return text.lower() if declared.choices else text
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").rstrip("°"))
    except ValueError:
        degrees = typed_degrees(text, _SIDES[key]) if key in _SIDES else None
        return text if degrees is None else degrees
