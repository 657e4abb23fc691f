"""Tables of numbers as people save them: any usual separator, decimal mark, case and title."""

import csv
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from audition_core.arrays import Array
from audition_core.errors import InputError

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_UNITS = {
    "s": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3},
    "m": {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3},
    "rad": {"rad": 1.0, "radians": 1.0, **dict.fromkeys(["deg", "degrees", "°"], math.pi / 180)},
}


def read_table(path: Path, columns: Mapping[str, str]) -> Array:
    """The numbers (rows, columns) under the named headers, in the units that `columns` gives.

    A header may name its unit, as in `x_cm` or `Yaw (deg)`. Other columns are ignored.
    """
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    try:
        start, separator, header = _find_header(lines, columns)
        rows = list(_rows(lines, start, separator, header))
        header = _with_units(header, rows)
        places, scales = zip(*(_column(header, *column) for column in columns.items()), strict=True)
        if not rows:
            raise ValueError("there are no rows under the header")
        cells = [(line, row[place]) for line, row in rows for place in places]
        return np.reshape(_numbers(cells), (-1, len(columns))) * scales
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", cell.casefold()) or [""]


def _find_header(lines: list[str], columns: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The line that names the most columns. Of several, the last: a title may name them too."""
    if not any(line.strip() for line in lines):
        raise ValueError("the file is empty")
    if "\0" in lines[0]:
        raise ValueError("this is not UTF-8 text; save it as CSV (UTF-8)")
    best: tuple[int, str, list[str]] = (0, ",", [])
    best_score = (0, False)
    for index, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in reversed(_SEPARATORS):
            cells = _split(line.lstrip("#% "), separator)
            named = len(set(columns) & {_words(cell)[0] for cell in cells})
            score = (named, separator != " ")
            if named and score >= best_score and not (best_score[0] == named and cells == best[2]):
                best, best_score = (index, separator, cells), score
    missing = [name for name in columns if name not in {_words(cell)[0] for cell in best[2]}]
    if missing:
        raise ValueError(
            f"no column {', '.join(missing)}; the header must name {', '.join(columns)}"
        )
    return best


def _column(header: list[str], name: str, unit: str) -> tuple[int, float]:
    """Where a column is, and the factor that brings it to `unit`."""
    scales = {"": 1.0, **_UNITS[unit]}
    units = {
        i: " ".join(_words(cell)[1:]) for i, cell in enumerate(header) if _words(cell)[0] == name
    }
    known = [(place, scales[given]) for place, given in units.items() if given in scales]
    if len(known) > 1:
        raise ValueError(f"more than one column is called {name}")
    if not known:
        raise ValueError(
            f"the column {header[min(units)]!r} is not {name} in {', '.join(_UNITS[unit])}"
        )
    return known[0]


def _rows(
    lines: list[str], start: int, separator: str, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    width = max(place for place, cell in enumerate(header) if cell) + 1
    for number, line in enumerate(lines[start + 1 :], start + 2):
        row = _split(line.rstrip("\x1a"), separator)
        if not any(row) or _is_comment(row) or row == header:
            continue
        if any(row[width:]):
            hint = "; with decimal commas, separate by semicolons" if separator == "," else ""
            raise ValueError(f"line {number} has more cells than the header{hint}")
        yield number, row + [""] * (width - len(row))


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's errors, such as #N/A and #DIV/0!, are not."""
    return row[0].startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]?|#{2,}", row[0])


def _with_units(header: list[str], rows: list[tuple[int, list[str]]]) -> list[str]:
    """Take a first row that names units out of `rows`, and into the header."""
    units = {name for names in _UNITS.values() for name in names}
    if (
        rows
        and units & {_words(cell)[0] for cell in rows[0][1]}
        and not re.search(r"\d", "".join(rows[0][1]))
    ):
        return [f"{name} {unit}" for name, unit in zip(header, rows.pop(0)[1], strict=False)]
    return header


def _numbers(cells: list[tuple[int, str]]) -> list[float]:
    commas = next(((line, cell) for line, cell in cells if "," in cell), None)
    if commas and any("." in cell for _, cell in cells):
        raise ValueError(
            f"line {commas[0]}: {commas[1]!r} has a comma, but points are used too; "
            "use one decimal mark and no thousands separator"
        )
    numbers = []
    for line, cell in cells:
        try:
            number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            cause = f"{cell!r} is not a finite number" if cell else "a cell is empty"
            raise ValueError(f"line {line}: {cause}")
        numbers.append(number)
    return numbers
