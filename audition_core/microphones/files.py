"""An array's geometry by name, from a table, from HARK's XML or zip, or from `calibrate`."""

import json
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from audition_core.errors import InputError
from audition_core.files.outputs import atomic
from audition_core.files.tables import Column, open_cells, read_columns
from audition_core.microphones import Microphones
from audition_core.microphones.built_in import BUILT_IN
from audition_core.typing import Array

_MAX_BYTES = 10**6
_CHANNEL = Column(
    "channel",
    "",
    (r"(?:(?:mic|audio|input) )?(?:channels?|chan|ch)(?: (?:no|nr|num|number|id|index))?",),
)
_X, _Y = (Column(axis, "m", (axis, f"(?:pos|position|mic) {axis}")) for axis in "xy")
_Z = Column("z", "m", ("z", "(?:pos|position|mic) z", "height|h|up|altitude"))
_NUMBER = Column("mic", "", (r"(?:mic(?:rophone)? )?(?:no|nr|number|id|index)|mic(?:rophone)?",))
_LAYOUTS = [[_CHANNEL, _X, _Y, _Z], [_X, _Y, _Z], [_CHANNEL, _X, _Y], [_X, _Y]]
_HEADERLESS = [["x", "y"], ["x", "y", "z"], ["channel", "x", "y", "z"]]


def read_microphones(path: Path) -> Microphones:
    """The kind of file goes by its suffix. With no such file, its name may be a built-in one."""
    suffix = path.suffix.lower()
    if not path.is_file():
        if built_in := BUILT_IN.get(path.name.lower().replace("-", "_")):
            return built_in
        names = "" if suffix else f", and the built-in arrays are {', '.join(BUILT_IN)}"
        raise InputError(f"{path}: no such file{names}")
    if suffix != ".zip" and path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: is over 1 MB, too large for a list of microphones")
    tabular = suffix not in (".xml", ".zip", ".npz")
    table = tabular and read_columns(path, _LAYOUTS, headerless=_HEADERLESS)
    if table and "channel" not in table.columns:
        _check_numbering(path)
    try:
        if table:
            return _from_columns(table.columns)
        if suffix == ".npz":
            return _from_calibration(path)
        return Microphones(_from_xml(_from_zip(path) if suffix == ".zip" else path.read_bytes()))
    except (ValueError, LookupError, OSError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}") from error


def is_array_calibration(path: Path) -> bool:
    """Whether `save_array_calibration` wrote it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "microphones_m.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def save_array_calibration(
    microphones: Microphones, path: Path, settings: Mapping[str, object]
) -> None:
    """Write the array, with the `settings` that belong to it, as a calibrated head is written."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            microphones_m=microphones.positions_m + microphones.centre_m,
            channels=np.array(microphones.channels, int),
            from_zero=microphones.from_zero,
            settings=json.dumps(dict(settings)),
        )


def _check_numbering(path: Path) -> None:
    """The microphones' own numbers may be their channels' order, or only labels on a board."""
    with open_cells(path, _LAYOUTS, _HEADERLESS) as cells:
        rows = [row for _, row in cells.rows]
        for place, rest in next(_NUMBER.matches(cells.header)).items():
            numbers = [int(each) for row in rows for each in re.findall(r"\d{1,9}", row[place])]
            runs = [[*range(first, first + len(rows))] for first in (0, 1)]
            if not rest and sorted(numbers) in runs and numbers not in runs:
                raise ValueError(
                    f"the column {cells.header[place]!r} is not in order. Call it `channel` if it "
                    "gives the channels, or remove it if the rows are in their order"
                )


def _from_columns(columns: dict[str, Array]) -> Microphones:
    """Without `z`, the array is level."""
    x, y, channels = columns["x"], columns["y"], columns.get("channel", np.zeros(0))
    if (channels % 1).any() or (channels < 0).any() or len(set(channels)) < len(channels):
        raise InputError(
            "each microphone needs a channel of its own, as a whole number; "
            "without a header, four columns are read as channel,x,y,z"
        )
    if np.ptp(y) and any(sorted(x) == [*range(first, first + len(x))] for first in (0, 1)):
        raise InputError("x looks like the channels' numbers; give a header, such as channel,x,y")
    return Microphones(np.c_[x, y, columns.get("z", 0 * x)], channels.astype(int).tolist())


def _from_calibration(path: Path) -> Microphones:
    if not is_array_calibration(path):
        raise InputError("is not from `calibrate --mics`; a head goes with --head")
    with np.load(path, allow_pickle=False) as file:
        positions_m, channels = file["microphones_m"].astype(float), file["channels"].astype(int)
        fits = positions_m.shape[1:] == (3,) and channels.shape in ((0,), positions_m.shape[:1])
        if not (fits and np.isfinite(positions_m).all() and (channels >= 0).all()):
            raise InputError("its microphones are damaged")
        return Microphones(positions_m, channels.tolist(), from_zero=bool(file["from_zero"]))


def _from_zip(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.lower().rpartition("/")[2] == "microphones.xml":
                if member.file_size > _MAX_BYTES or member.flag_bits & 1:
                    raise InputError(f"{member.filename} is encrypted or over 1 MB")
                return archive.read(member)
    raise InputError("holds no transferFunction/microphones.xml")


def _from_xml(content: bytes) -> Array:
    """In the order of the ids, which HARK takes for the channels."""
    positions = [
        {name.lower(): value for name, value in element.attrib.items()}
        for element in ElementTree.fromstring(content.lstrip()).iter()
        if element.tag.lower().rpartition("}")[2] == "position"
    ]
    try:
        ids = [int(position.get("id", index)) for index, position in enumerate(positions)]
        table_m = np.array(
            [[float(p[axis].replace(",", ".")) for axis in "xyz"] for p in positions]
        )
    except (KeyError, ValueError) as error:
        raise InputError("each <position> needs numbers for x, y and z, in metres") from error
    if not positions or not np.isfinite(table_m).all():
        raise InputError("needs a <position> with finite x, y and z for each microphone")
    if len(set(ids)) < len(ids):
        raise InputError("two microphones have the same id")
    return table_m[np.argsort(ids)]
