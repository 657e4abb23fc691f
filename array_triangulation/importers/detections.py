"""Detection tables of BirdNET-Analyzer, Raven, OpenSoundscape, Audacity and locaR."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from audition_core.files.tables import Cells, Column, numbers_in, open_cells

_START = Column(
    "start", "s", ("begin time", "start time", "start", "begin", "from", "onset", "offset")
)
_END = Column("end", "s", ("end time", "end", "to"))
_DURATION = Column("duration", "s")
_OFFSET = Column("File Offset", "s", ("file offset",))
_LOW = Column("low frequency", "Hz", ("low (freq|frequency|f)", "f low"))
_HIGH = Column("high frequency", "Hz", ("high (freq|frequency|f)", "f high"))
_CONFIDENCE = Column("confidence")
# BirdNET writes its confidence there. In Kaleidoscope's own tables, which go on, it is a distance.
_TOP, _SECOND = Column("top1dist"), Column("top2dist")
_FILE = Column(
    "file", "", ("begin path", "begin file", "(audio |in )?file ?(path|name)?", "path", "input")
)
_FOLDER = Column("folder")
_SELECTION = Column("selection")
_STATION = re.compile(r"station ?\d*|recorder", re.IGNORECASE)
_SPECIES = [
    Column(name)
    for name in (
        *("common name", "top1match", "species", "species name", "scientific name"),
        *("species code", "annotation", "label", "class", "tags"),
    )
]
_NO_SPECIES = re.compile(r"unnamed: \d+|index|x|.*timestamp|", re.IGNORECASE)  # From pandas and R.
_AUDACITY = ("start", "end", "label"), ("start", "end", "label", "confidence")
_ABSENT = ("", "NA", "NaN", "nan")  # As R and pandas write it.
_SUMS = ("total", "sum")  # Scores over 1 would make all the others logits.
_SCORE = re.compile(r"\W*\d|$|(true|false)$", re.IGNORECASE)
_TRUTHS = {"true": "1", "false": "0"}


class Detection(NamedTuple):
    """A sound in `file`, as the table spells it, or at some `stations`; either may be empty.

    Times count from the file's beginning, or with no file from that of what was analysed.
    """

    file: str
    stations: tuple[str, ...]
    start_s: float
    end_s: float
    low_hz: float = 0.0
    high_hz: float = math.inf
    species: str = ""
    confidence: float = 1.0


def read_detections(path: Path, min_confidence: float = 0.0) -> list[Detection]:
    """Each once, though Raven lists a selection for each of its views."""
    layouts = [[_START, _END], [_START, _DURATION]]
    with open_cells(path, layouts, _AUDACITY, labelled=True) as cells:
        listed = any(map(cells.find, [*_SPECIES, _SELECTION, _CONFIDENCE, _TOP, _LOW]))
        found = _listed(cells, min_confidence) if listed else _scored(cells, min_confidence)
        return list(dict.fromkeys(found))


def _listed(cells: Cells, min_confidence: float) -> Iterator[Detection]:
    """A row for each detection. BirdNET gives a file without any the species `nocall`."""
    places = [found[0] for found in map(cells.find, _SPECIES) if found]
    in_sequence, first_file = cells.find(_SELECTION) and not cells.find(_OFFSET), None
    for line, row, detection in _rows(cells):
        first_file = first_file or detection.file
        if in_sequence and detection.file != first_file:
            raise ValueError(
                "times that run through several files need the column File Offset (s); "
                "add that measurement in Raven"
            )
        if not 0 <= detection.confidence <= 1:
            raise ValueError(f"line {line}: the confidence must be from 0 to 1")
        species = _common_name(next(filter(None, (row[place] for place in places)), ""))
        if species != "nocall" and detection.confidence >= min_confidence:
            yield detection._replace(species=species)


def _scored(cells: Cells, min_confidence: float) -> Iterator[Detection]:
    """OpenSoundscape's row for each clip, with a column for each species.

    Its scores are logits unless the user chose otherwise, which shows in any outside 0 to 1.
    """
    own = {found[0] for found in map(cells.find, (_FILE, _START, _END, _DURATION)) if found}
    species = {
        place: _common_name(name.removesuffix(" -"))
        for place, name in enumerate(cells.header)
        if place not in own and not (_STATION.fullmatch(name) or _NO_SPECIES.fullmatch(name))
    }
    clips: list[Detection] = []
    scores = []
    for line, row, clip in _rows(cells):
        if not clips:  # Columns of remarks are left out, unless there are no others.
            species = {p: name for p, name in species.items() if _SCORE.match(row[p])} or species
        texts = [_TRUTHS.get(row[place].lower(), row[place]) for place in species]
        values = np.fromiter(numbers_in((line, text or "0") for text in texts), np.float32)
        clips.append(clip)
        scores.append(np.where([not text for text in texts], np.nan, values))  # A failed clip.
    if not species:
        yield from clips
        return
    table, names = np.reshape(scores, (-1, len(species))), list(species.values())
    table = expit(table) if ((table < 0) | (table > 1)).any() else table
    for index, column in np.argwhere((table >= min_confidence) & (table > 0)).tolist():
        confidence = round(float(table[index, column]), 4)
        yield clips[index]._replace(species=names[column], confidence=confidence)


def _rows(cells: Cells) -> Iterator[tuple[int, list[str], Detection]]:
    """Those that have times, each with its line, and all that it says but the species."""
    confidence = _TOP if cells.find(_TOP) and not cells.find(_SECOND) else _CONFIDENCE
    columns = _START, _END if cells.find(_END) else _DURATION, _OFFSET, _LOW, _HIGH, confidence
    numeric = {column: found for column in columns if (found := cells.find(column))}
    file = [found[0] for found in map(cells.find, (_FOLDER, _FILE)) if found and cells.find(_FILE)]
    stations = [place for place, name in enumerate(cells.header) if _STATION.fullmatch(name)]
    for line, row in cells.rows:
        if row[0] == "\\":  # Audacity's line for the band of the label above.
            continue
        row = ["" if cell in _ABSENT else cell for cell in row]
        given = {column: row[place] for column, (place, _) in numeric.items() if row[place]}
        if not given.keys() & {_START, _END, _DURATION}:
            continue  # locaR keeps remarks in such rows.
        if row[0].casefold().rstrip(":") in _SUMS:
            continue
        numbers = zip(given, numbers_in((line, cell) for cell in given.values()), strict=True)
        values = {column: number * numeric[column][1] for column, number in numbers}
        start_s = values.get(_START, -1)
        end_s = values.get(_END, start_s + values.get(_DURATION, -1))
        if not 0 <= start_s <= end_s:
            raise ValueError(f"line {line}: needs a start of 0 s or more, and an end after it")
        name = "/".join(filter(None, (row[place] for place in file)))
        in_file_s = values.get(_OFFSET, start_s) if name else start_s
        yield (
            line,
            row,
            Detection(
                name,
                tuple(filter(None, (row[place] for place in stations))),
                in_file_s,
                round(in_file_s + end_s - start_s, 6),
                values.get(_LOW, 0.0),
                values.get(_HIGH) or math.inf,
                confidence=values.get(confidence, 1.0),
            ),
        )


def _common_name(label: str) -> str:
    """BirdNET's own labels are as `Turdus merula_Eurasian Blackbird`, or have a comma there."""
    return re.sub(r"^[A-Z][a-z]+ [a-z]+(_|, )(?=\w)", "", " ".join(label.split()))
