"""An array's geometry from a table, from HARK's XML, or from HARK's transfer-function zip."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from audition_core.errors import InputError
from audition_core.files.tables import Column, read_columns
from audition_core.microphones import Microphones
from audition_core.typing import Array

_MAX_BYTES = 10**6
_CHANNEL = Column(
    "channel",
    "",
    (r"(?:(?:mic|audio|input) )?(?:channels?|chan|ch)(?: (?:no|nr|num|number|id|index))?",),
)
_X, _Y = (Column(axis, "m", (axis, f"(?:pos|position|mic) {axis}")) for axis in "xy")
_Z = Column("z", "m", ("z", "(?:pos|position|mic) z", "height|h|up|altitude"))
_LAYOUTS = [[_CHANNEL, _X, _Y, _Z], [_X, _Y, _Z], [_CHANNEL, _X, _Y], [_X, _Y]]
_HEADERLESS = [["x", "y"], ["x", "y", "z"], ["channel", "x", "y", "z"]]


def read_microphones(path: Path) -> Microphones:
    """The kind of file goes by its suffix."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    suffix = path.suffix.lower()
    if suffix != ".zip" and path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: is over 1 MB, too large for a list of microphones")
    hark = suffix in (".xml", ".zip")
    table = None if hark else read_columns(path, _LAYOUTS, headerless=_HEADERLESS)
    try:
        if table:
            return _from_columns(table.columns)
        return Microphones(_from_xml(_from_zip(path) if suffix == ".zip" else path.read_bytes()))
    except (ValueError, LookupError, OSError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}") from error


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
