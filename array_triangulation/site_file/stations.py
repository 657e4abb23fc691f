"""A table of stations, as from a GPS or a field notebook, in place of the site file's list."""

from pathlib import Path
from typing import Any
from unicodedata import normalize

from audition_core.files.tables import Cells, Column, numbers_in, open_cells

_MOST_ROWS = 10_000
_ID = "(?: (?:name|id|no|number|code))?"
_NAME = Column(
    "name",
    "",
    ("name", *(kind + _ID for kind in ("station", "array", "recorder", "point", "site")), "id"),
)
_X = Column("x_m", "m", ("x", "(?:utm )?east(?:ing)?", "utm [xe]"))
_Y = Column("y_m", "m", ("y", "(?:utm )?north(?:ing)?", "utm [yn]"))
_DEGREES = "(?: (?:deg|degrees|°|dd|wgs ?84))?"
_LATITUDE = Column("latitude", "", (f"(?:decimal ?)?lat(?:itude)?{_DEGREES}",))
_LONGITUDE = Column("longitude", "", (f"(?:decimal ?)?(?:lon|long|lng|longitude){_DEGREES}",))
_HEIGHTS = (
    Column("z_m", "m", ("z", "elevation|elev|ele|altitude|alt")),
    Column("z_m", "m", ("(?:mic(?:rophone)? )?height",)),  # Above the ground, so they add up.
)
_TEXTS = (
    _NAME,
    Column("yaw_deg", "", (f"yaw{_DEGREES}",)),
    Column("heading_deg", "", (f"(?:heading|compass|bearing|azimuth){_DEGREES}",)),
    Column("declination_deg", "", (f"declination{_DEGREES}",)),
    Column("sigma_m", "", ("(?:sigma|accuracy)(?: m)?",)),
    Column("from", "", ("from|since|deployed",)),
)
_NOTES = Column("notes", "", ("notes?|comments?|remarks?",))
_EMPTY = ("", "na", "n/a", "-")


def read_stations(path: Path, keys: set[str]) -> list[dict[str, Any]]:
    """Each station's keys as text. Its later rows are its `deployments`.

    Columns that stand for none of the `keys` are passed over.
    """
    with open_cells(path, [[_NAME, _X, _Y], [_NAME, _LATITUDE, _LONGITUDE]]) as cells:
        known = {
            column.name for column in (*_TEXTS, _NOTES, _X, _Y, *_HEIGHTS, _LATITUDE, _LONGITUDE)
        }
        texts = [column for column in _TEXTS if column.name in keys]
        texts += [Column(key, "", (key.replace("_", " "),)) for key in sorted(keys - known)]
        in_metres = cells.find(_X) and cells.find(_Y)
        lengths = [_X, _Y, *_HEIGHTS] if in_metres else [*_HEIGHTS]
        texts += [] if in_metres else [_LATITUDE, _LONGITUDE]
        place = ("x_m", "y_m") if in_metres else ("latitude", "longitude")
        stations: dict[str, dict[str, Any]] = {}
        for line, row in _rows(cells, texts, lengths):
            if "name" not in row:
                raise ValueError(f"line {line}: the station has no name")
            if ":" not in row.get("start", ":"):  # A day, and no recording's time.
                row["from"] = row.pop("start")
            if not row.keys() >= {*place} and _key(row["name"]) not in stations:
                raise ValueError(f"line {line}: {row['name']} needs {' and '.join(place)}")
            if (first := stations.setdefault(_key(row["name"]), row)) is row:
                continue
            if "from" in row:
                del row["name"]
                first.setdefault("deployments", []).append(row)
            else:
                raise ValueError(
                    f"line {line}: {row['name']} is there twice; if it was set up again, "
                    "give the date in a column `from`"
                )
        if not stations:
            raise ValueError("there are no rows under the header")
    return list(stations.values())


def _key(name: str) -> str:
    """One station's name, however it was typed."""
    return normalize("NFKC", name).casefold().rstrip(".")


def _rows(
    cells: Cells, texts: list[Column], lengths: list[Column]
) -> list[tuple[int, dict[str, str]]]:
    rows = [row for _, row in zip(range(_MOST_ROWS + 1), cells.rows, strict=False)]
    if len(rows) > _MOST_ROWS:
        raise ValueError(f"has over {_MOST_ROWS} rows, too many for a table of stations")
    entries: dict[int, dict[str, str]] = {line: {} for line, _ in rows}
    noted = next(_NOTES.matches(cells.header))
    for line, row in rows:
        if notes := "; ".join(filter(None, (row[place] for place in noted))):
            entries[line]["notes"] = notes
    for column in *texts, *lengths:
        if not (found := cells.find(column)):
            continue
        place, factor = found
        empty = ("",) if column is _NAME else _EMPTY
        own = [(line, row[place]) for line, row in rows if row[place].casefold() not in empty]
        if column in lengths:
            for (line, _), number in zip(own, numbers_in(own), strict=True):
                total_m = float(entries[line].get(column.name, 0)) + factor * number
                entries[line][column.name] = repr(total_m)
        else:
            for line, text in own:
                entries[line][column.name] = text
    return list(entries.items())
