"""Tables that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], separator: str = ","
) -> None:
    """None is an empty cell."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(header)
        writer.writerows(map(_as_text, row) for row in rows)


def rounded(value: float) -> float:
    """To three places, and never minus zero."""
    return round(float(value), 3) + 0.0


def _as_text(cell: object) -> object:
    """A spreadsheet takes some names for formulas, also after a semicolon that it splits at."""
    return re.sub(r"(^|[;\t\r\n])(\s*[=+@-])", r"\1'\2", cell) if isinstance(cell, str) else cell
