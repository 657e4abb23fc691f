"""What a site file may say, and its entries as checked values."""

from pathlib import Path
from typing import Any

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
    "x_m": _number("Its place; east, if there are compass headings.", "m", -_FAR_M, _FAR_M),
    "y_m": _number("Its place; north, if there are compass headings.", "m", -_FAR_M, _FAR_M),
    "z_m": _number("Its height; 0 if not given.", "m", -1e4, 1e4),
    "latitude": _number("In place of x_m and y_m: WGS 84, north positive.", "deg", -89.9, 89.9),
    "longitude": _number("East positive.", "deg", -180, 180),
    "yaw_deg": _number("Its +x axis, counter-clockwise from the site's.", "deg", -360, 360),
    "heading_deg": _number("In place of yaw_deg: its +x axis by the compass.", "deg", -360, 360),
    "declination_deg": _number("East positive; 0 for true north.", "deg", -180, 180),
    "sigma_m": _number("Error of the place; 0.1, or 3 for latitudes, if not given.", "m", 0, 100),
    "yaw_sigma_deg": _number("Error of the yaw or heading; 5 if not given.", "deg", 0, 45),
    "temperature_c": _number("Of the air, for the speed of sound; 20 if not given.", "°C", -50, 60),
    "mics": _text("The microphones: a table of x,y,z in metres, or HARK's XML or zip."),
    "channels": _text("The microphones' channels, from 0, such as 1-4; all if not given."),
    "audio": _text("A file, a folder or glob of timestamped files, or a list played in order."),
    "harkbird": _text("In place of audio: a HARKBird result folder."),
    "odas": _text("In place of audio: ODAS's SST or SSL output."),
    "odas_hop_s": _number("ODAS's hop over its rate; 0.008 if not given.", "s", 0.001, 0.1),
    "detections": _text(
        "Tables of species from BirdNET, Raven or OpenSoundscape: a file, a folder or a glob."
    ),
    "start": _text("When it began, as 2026-05-01T05:30:00. It overrules the file names."),
    "date_order": Declaration(
        "", "How to read a date such as 01-05-2026.", "", None, ("dmy", "mdy", "ymd"), False
    ),
    "offset_s": _number(
        "Added to its times, if it began late or its clock is slow.", "s", -1e6, 1e6
    ),
    "device": _text(
        "Live: the audio input, by name or USB port. Without one, `<name>/audio` is heard."
    ),
    "rate_hz": _number("Live: the device's rate; its own if not given.", "Hz", 8000, 192_000),
}
"""Any of them but name and start may also stand above `arrays`, for all the arrays.

A mono recorder has the same keys but these. Its entry is marked with `mono`.
"""
_NOT_FOR_RECORDERS = {
    *("mics", "yaw_deg", "heading_deg", "declination_deg", "yaw_sigma_deg"),
    *("harkbird", "odas", "odas_hop_s", "device", "rate_hz"),
}
_SITE_KEYS = ("format", "name", "origin", "arrays", "recorders")


def read_entries(path: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """What is said of the whole site, and of each array and then each recorder."""
    top = read_yaml(path, as_text=True)
    if not isinstance(top, dict):
        raise InputError("must hold a list `arrays:` or `recorders:`")
    for key in (top := _lowered(top)):
        require_known(key, [*_SITE_KEYS, *ARRAY_KEYS], "key")
    if "start" in top:
        raise InputError("start belongs to one array; the others without a date begin with it")
    if top.get("format", str(FORMAT)) not in (str(FORMAT), f"{FORMAT}.0"):
        raise InputError(f"is not in format {FORMAT}; update active_localization")
    arrays, recorders = (_listed(top, key) for key in ("arrays", "recorders"))
    if not (0 if recorders else 2) <= len(arrays) <= MAX_ARRAYS:
        raise InputError(f"a site has 2 to {MAX_ARRAYS} arrays, not {len(arrays)}")
    if recorders and not 3 <= len(recorders) <= MAX_STATIONS - len(arrays):
        raise InputError(
            f"this site can have 3 to {MAX_STATIONS - len(arrays)} recorders, not {len(recorders)}"
        )
    common = {key: value for key, value in top.items() if key not in _SITE_KEYS}
    entries = []
    for number, entry in enumerate(arrays, 1):
        try:
            entries.append(
                _checked({"name": f"array{number}"} | _checked(common) | _checked(entry))
            )
        except InputError as error:
            raise InputError(f"array {number}: {error}") from error
    entries += [_recorder(number, common, entry) for number, entry in enumerate(recorders, 1)]
    if not isinstance(top.setdefault("origin", {}), dict):
        raise InputError("origin must be {latitude: ..., longitude: ...}")
    return _checked({"name": top.get("name", "")}) | {"origin": _checked(top["origin"])}, entries


def _listed(top: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = top.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"must hold a list `{key}:`, with `- {{name: ..., x_m: ...}}` for each")
    return entries


def _recorder(number: int, common: dict[str, Any], entry: dict[str, Any]) -> dict[str, Any]:
    try:
        own = _checked(entry)
        if unfit := _NOT_FOR_RECORDERS.intersection(own):
            raise InputError(f"{min(unfit)} is for arrays; a recorder has one microphone")
        shared = {k: v for k, v in _checked(common).items() if k not in _NOT_FOR_RECORDERS}
    except InputError as error:
        raise InputError(f"recorder {number}: {error}") from error
    if "mics" in common:  # Then these are the arrays' channels.
        shared.pop("channels", None)
    return {"name": f"recorder{number}"} | shared | own | {"mono": True}


def _lowered(mapping: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower(): value for key, value in mapping.items()}


def _checked(entry: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in _lowered(entry).items():
        if key.isdecimal():
            raise InputError("a decimal comma cannot stand inside { }; use a point")
        require_known(key, ARRAY_KEYS, "key")
        if isinstance(value, list | dict):
            if key not in ("audio", "channels") or not all(isinstance(v, str) for v in value):
                raise InputError(f"{key} must be one value")
            values[key] = list(value) if key == "audio" else ",".join(value)
        elif value not in ("", "~", "null"):
            value = str(value).lower() if ARRAY_KEYS[key].choices else value
            number = ARRAY_KEYS[key].limits and _as_number(str(value))
            values[key] = ARRAY_KEYS[key].checked(key, value if number is None else number)
    return values


def _as_number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-").rstrip("°"))
    except ValueError:
        return None
