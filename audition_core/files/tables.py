"""Tables of numbers as people save them: any usual separator, decimal mark, case and title."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from audition_core.errors import InputError
from audition_core.typing import Array

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_MOST_LINES_A_CELL = 50
_LARGEST_MB = 500
_NUMBER = r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_UNITS: dict[str, dict[str, float]] = {
    "": {},
    "s": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "secs": 1.0}
    | dict.fromkeys(["ms", "msec", "milliseconds"], 1e-3)
    | dict.fromkeys(["us", "\N{GREEK SMALL LETTER MU}s", "usec", "microseconds"], 1e-6)
    | dict.fromkeys(["ns", "nsec", "nanosec", "nanoseconds"], 1e-9),
    "Hz": {"hz": 1.0, "khz": 1e3},
    "m": {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3},
    "rad": {"rad": 1.0, "radians": 1.0, **dict.fromkeys(["deg", "degrees", "°"], math.pi / 180)},
}


@dataclass(frozen=True)
class Column:
    """`spellings` are patterns for the header's words, in lower case and parted by single spaces.

    The first that a header matches is taken. Without any, the header is the `name`.
    """

    name: str
    unit: str = ""
    spellings: tuple[str, ...] = ()

    def matches(self, header: list[str]) -> Iterator[dict[int, str]]:
        """For each spelling, the places of the cells that begin with it, and their other words."""
        texts = [" ".join(_words(cell)) for cell in header]
        for spelling in self.spellings or [re.escape(self.name)]:
            found = (re.fullmatch(f"(?:{spelling})(?: (?P<rest>.*))?", text) for text in texts)
            yield {place: match["rest"] or "" for place, match in enumerate(found) if match}


@dataclass(frozen=True)
class Table:
    """The numbers (rows,) of each column, and the names of those whose header gave a unit."""

    columns: dict[str, Array]
    with_unit: frozenset[str]


@dataclass(frozen=True)
class Cells:
    """A table as text: its header, and each row with the number of its line."""

    header: list[str]
    rows: Iterator[tuple[int, list[str]]]

    def find(self, column: Column) -> tuple[int, float] | None:
        """The place of a column that may be absent, and the factor that gives its unit."""
        rests = {rest for match in column.matches(self.header) for rest in match.values()}
        if not (rests if column.unit else "" in rests):
            return None
        place, unit = _place(self.header, column)
        return place, _UNITS[column.unit].get(unit, 1.0)


def read_table(path: Path, columns: Mapping[str, str], *, may_be_empty: bool = False) -> Array:
    """The numbers (rows, columns) under the named headers, in the units that `columns` gives.

    A header may name its unit, as in `x_cm` or `Yaw (deg)`. Other columns are ignored.
    """
    layout = [Column(name, unit) for name, unit in columns.items()]
    table = read_columns(path, [layout], may_be_empty=may_be_empty)
    return np.column_stack(list(table.columns.values()))


def read_columns(
    path: Path,
    layouts: Sequence[Sequence[Column]],
    *,
    headerless: Sequence[Sequence[str]] = (),
    may_be_empty: bool = False,
) -> Table:
    """As `read_table`, for the first of `layouts` that the header names in full.

    A table of numbers alone is given the header in `headerless` that is as wide as it is.
    """
    with open_cells(path, layouts, headerless) as cells:
        table = _read(cells, layouts)
        if not (may_be_empty or any(map(len, table.columns.values()))):
            raise ValueError("there are no rows under the header")
        return table


@contextmanager
def open_cells(
    path: Path,
    layouts: Sequence[Sequence[Column]],
    headerless: Sequence[Sequence[str]] = (),
    *,
    labelled: bool = False,
) -> Iterator[Cells]:
    """For a table that also holds text. A `ValueError` in the block becomes an `InputError`.

    Without a header, the rows of a `labelled` one have text after their first two numbers.
    """
    try:
        if path.stat().st_size > _LARGEST_MB * 10**6:
            raise ValueError(f"is larger than {_LARGEST_MB} MB; thin its rows out")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            top = list(islice(file, _HEADER_WITHIN_LINES))
            start, separator, header = _find_header(top, layouts, headerless, labelled)
            rows = _rows(enumerate(chain(top[start + 1 :], file), start + 2), separator, header)
            first = list(islice(rows, 1))
            if first and _names_units(first[0][1]):
                units = first.pop()[1]
                header = [f"{name} {unit}" for name, unit in zip(header, units, strict=False)]
            yield Cells(header, chain(first, rows))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _read(cells: Cells, layouts: Sequence[Sequence[Column]]) -> Table:
    """Line by line, since a cell takes ten times the memory as text that it does as a number."""
    layout = min(layouts, key=lambda layout: len(_missing(layout, cells.header)))
    places, units = zip(*(_place(cells.header, column) for column in layout), strict=True)
    wanted = ((line, row[place]) for line, row in cells.rows for place in places)
    numbers = np.fromiter(numbers_in(wanted), float).reshape(-1, len(layout))
    return Table(
        {
            column.name: values * _UNITS[column.unit].get(unit, 1.0)
            for column, unit, values in zip(layout, units, numbers.T, strict=True)
        },
        frozenset(column.name for column, unit in zip(layout, units, strict=True) if unit),
    )


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+|°", cell.casefold()) or [""]


def _missing(layout: Sequence[Column], cells: list[str]) -> list[str]:
    return [column.name for column in layout if not any(column.matches(cells))]


def _find_header(
    lines: list[str],
    layouts: Sequence[Sequence[Column]],
    headerless: Sequence[Sequence[str]],
    labelled: bool,
) -> tuple[int, str, list[str]]:
    """The line that names the most columns. Of several, the last: a title may name them too."""
    if not any(line.strip() for line in lines):
        raise ValueError("the file is empty")
    if "\0" in lines[0]:
        raise ValueError("this is not UTF-8 text; save it as CSV (UTF-8)")
    columns = set(chain(*layouts))
    best: tuple[int, str, list[str]] = (0, ",", [])
    best_score = (False, 0, False)
    for index, line in enumerate(lines):
        if not re.search(r"[^\W\d_]", re.sub(_NUMBER, "", line)):
            continue
        for separator in reversed(_SEPARATORS):
            cells = _split(line.lstrip("#% "), separator)
            if not (named := {column for column in columns if any(column.matches(cells))}):
                continue
            whole = any(map(named.issuperset, layouts))
            score = (whole, 0 if whole else len(named), separator != " ")
            # A header that is repeated further down does not move the start.
            if score >= best_score and not (cells == best[2] and index != best[0]):
                best, best_score = (index, separator, cells), score
    nearest = min(layouts, key=lambda layout: len(_missing(layout, best[2])))
    if missing := _missing(nearest, best[2]):
        if assumed := _assume_header(lines, headerless, labelled):
            return assumed
        names = ", ".join(column.name for column in nearest)
        raise ValueError(f"no column {', '.join(missing)}; the header must name {names}")
    return best


def _assume_header(
    lines: list[str], headers: Sequence[Sequence[str]], labelled: bool
) -> tuple[int, str, list[str]] | None:
    """Not if the line above the first numbers is as wide, and so may name them otherwise."""
    filled = [index for index, line in enumerate(lines) if re.search(r"\w", line)]
    for above, index in zip([None, *filled], filled, strict=False):
        for separator in ";\t|, ":  # Commas late, since they may be decimal marks.
            cells = list(filter(None, _split(lines[index], separator)))
            numbers = [bool(re.fullmatch(_NUMBER, cell)) for cell in cells]
            if numbers[:3] == [True, True, False] if labelled else len(cells) > 1 and all(numbers):
                title = [] if above is None else _split(lines[above].lstrip("#% "), separator)
                fitting = [list(header) for header in headers if len(header) == len(cells)]
                if len(list(filter(None, title))) == len(cells) or not fitting:
                    return None
                return index - 1, separator, fitting[0]
    return None


def _place(header: list[str], column: Column) -> tuple[int, str]:
    """Where a column is, and the unit that its header gives."""
    units, matches = _UNITS[column.unit], list(filter(None, column.matches(header)))
    for match in matches:
        plain = [(place, unit) for place, unit in match.items() if not unit]
        known = [(place, unit) for place, unit in match.items() if unit in units]
        if len(plain or known) > 1:
            raise ValueError(f"more than one column is called {column.name}")
        if plain or known:
            return (plain or known)[0]
    allowed = f" in {', '.join(units)}" if units else ""
    raise ValueError(f"the column {header[min(matches[0])]!r} is not {column.name}{allowed}")


def _rows(
    lines: Iterable[tuple[int, str]], separator: str, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    width = max(place for place, cell in enumerate(header) if cell) + 1
    for number, line in _whole_rows(iter(lines), separator):
        row = _split(line.rstrip("\x1a\n"), separator)
        if not any(row) or _is_comment(row) or row == header:
            continue
        if any(row[width:]):
            hint = "; with decimal commas, separate by semicolons" if separator == "," else ""
            raise ValueError(f"line {number} has more cells than the header{hint}")
        yield number, row + [""] * (width - len(row))


def _whole_rows(lines: Iterator[tuple[int, str]], separator: str) -> Iterator[tuple[int, str]]:
    """A spreadsheet quotes a cell that has several lines. They become one."""
    mark = re.escape(separator)
    unclosed = re.compile(rf'(?: *"(?:[^"]|"")*" *{mark}|(?! *")[^{mark}]*{mark})* *"(?:[^"]|"")*')
    for number, line in lines:
        more = islice(lines, _MOST_LINES_A_CELL)
        while line.count('"') % 2 and not line.startswith("#") and unclosed.fullmatch(line):
            if not (rest := next(more, None)):
                raise ValueError(f"line {number}: a cell's quotation marks are not closed")
            line = f"{line.rstrip()} {rest[1]}"
        yield number, line


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's errors, such as #N/A and #DIV/0!, are not."""
    return row[0].startswith("#") and not re.fullmatch(r"#[A-Z/0]+[!?]?|#{2,}", row[0])


def _names_units(row: list[str]) -> bool:
    """A dash stands for a column that has none."""
    units = {name for names in _UNITS.values() for name in names}
    words = {_words(cell)[0] for cell in row}
    return (words == {""} or bool(units & words)) and not re.search(r"\d", "".join(row))


def numbers_in(cells: Iterable[tuple[int, str]]) -> Iterator[float]:
    """Of cells with their lines' numbers, which must all have the same decimal mark."""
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
