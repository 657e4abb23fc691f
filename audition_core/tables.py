"""Tables of numbers as people save them: any usual separator, decimal mark, case and title."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

import numpy as np

from audition_core.arrays import Array
from audition_core.errors import InputError

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_LARGEST_MB = 500
_UNITS: dict[str, dict[str, float]] = {
    "": {},
    "s": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3},
    "m": {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3},
    "rad": {"rad": 1.0, "radians": 1.0, **dict.fromkeys(["deg", "degrees", "°"], math.pi / 180)},
}


def read_table(path: Path, columns: Mapping[str, str], *, may_be_empty: bool = False) -> Array:
    """The numbers (rows, columns) under the named headers, in the units that `columns` gives.

    A header may name its unit, as in `x_cm` or `Yaw (deg)`. Other columns are ignored.
    """
    try:
        if path.stat().st_size > _LARGEST_MB * 10**6:
            raise ValueError(f"is larger than {_LARGEST_MB} MB; thin its rows out")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            table = _read(file, columns)
        if not (len(table) or may_be_empty):
            raise ValueError("there are no rows under the header")
        return table
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _read(lines: Iterator[str], columns: Mapping[str, str]) -> Array:
    """Line by line, since a cell takes ten times the memory as text that it does as a number."""
    top = list(islice(lines, _HEADER_WITHIN_LINES))
    start, separator, header = _find_header(top, columns)
    rows = _rows(enumerate(chain(top[start + 1 :], lines), start + 2), separator, header)
    first = list(islice(rows, 1))
    if first and _names_units(first[0][1]):
        header = [f"{name} {unit}" for name, unit in zip(header, first.pop()[1], strict=False)]
    places, scales = zip(*(_column(header, *column) for column in columns.items()), strict=True)
    cells = ((line, row[place]) for line, row in chain(first, rows) for place in places)
    numbers = np.fromiter(_numbers(cells), float)
    return numbers.reshape(-1, len(columns)) * scales


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", cell.casefold()) or [""]


def _after(name: str, cell: str) -> str | None:
    """What a header's cell says after the name, if it begins with that."""
    words, count = _words(cell), len(name.split())
    return " ".join(words[count:]) if words[:count] == name.split() else None


def _missing(columns: Mapping[str, str], cells: list[str]) -> list[str]:
    return [name for name in columns if all(_after(name, cell) is None for cell in cells)]


def _find_header(lines: list[str], columns: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The line that names the most columns. Of several, the last: a title may name them too."""
    if not any(line.strip() for line in lines):
        raise ValueError("the file is empty")
    if "\0" in lines[0]:
        raise ValueError("this is not UTF-8 text; save it as CSV (UTF-8)")
    best: tuple[int, str, list[str]] = (0, ",", [])
    best_score = (0, False)
    for index, line in enumerate(lines):
        for separator in reversed(_SEPARATORS):
            cells = _split(line.lstrip("#% "), separator)
            named = len(columns) - len(_missing(columns, cells))
            score = (named, separator != " ")
            # A header that is repeated further down does not move the start.
            repeated = best_score[0] == named and cells == best[2] and index != best[0]
            if named and score >= best_score and not repeated:
                best, best_score = (index, separator, cells), score
    if missing := _missing(columns, best[2]):
        raise ValueError(
            f"no column {', '.join(missing)}; the header must name {', '.join(columns)}"
        )
    return best


def _column(header: list[str], name: str, unit: str) -> tuple[int, float]:
    """Where a column is, and the factor that brings it to `unit`."""
    scales = {"": 1.0, **_UNITS[unit]}
    units = {i: rest for i, cell in enumerate(header) if (rest := _after(name, cell)) is not None}
    known = [(place, scales[given]) for place, given in units.items() if given in scales]
    if len(known) > 1:
        raise ValueError(f"more than one column is called {name}")
    if not known:
        raise ValueError(
            f"the column {header[min(units)]!r} is not {name} in {', '.join(_UNITS[unit])}"
        )
    return known[0]


def _rows(
    lines: Iterable[tuple[int, str]], separator: str, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    width = max(place for place, cell in enumerate(header) if cell) + 1
    for number, line in lines:
        row = _split(line.rstrip("\x1a\n"), separator)
        if not any(row) or _is_comment(row) or row == header:
            continue
        if any(row[width:]):
            hint = "; with decimal commas, separate by semicolons" if separator == "," else ""
            raise ValueError(f"line {number} has more cells than the header{hint}")
        yield number, row + [""] * (width - len(row))


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's errors, such as #N/A and #DIV/0!, are not."""
    return row[0].startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]?|#{2,}", row[0])


def _names_units(row: list[str]) -> bool:
    """A dash stands for a column that has none."""
    units = {name for names in _UNITS.values() for name in names}
    words = {_words(cell)[0] for cell in row}
    return (words == {""} or bool(units & words)) and not re.search(r"\d", "".join(row))


def _numbers(cells: Iterable[tuple[int, str]]) -> Iterator[float]:
    comma, point = "", False
    for line, cell in cells:
        if "," in cell and not comma:
            comma = f"line {line}: {cell!r} has a comma"
        point |= "." in cell
        if comma and point:
            raise ValueError(
                f"{comma}, but points are used too; use one decimal mark and no thousands separator"
            )
        try:
            number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            cause = f"{cell!r} is not a finite number" if cell else "a cell is empty"
            raise ValueError(f"line {line}: {cause}")
        yield number
