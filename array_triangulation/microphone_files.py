"""An array's geometry from a table, from HARK's XML, or from HARK's transfer-function zip."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from array_triangulation.microphones import Microphones
from audition_core.arrays import Array
from audition_core.errors import InputError
from audition_core.tables import read_table

_MAX_BYTES = 10**6


def read_microphones(path: Path) -> Microphones:
    """The kind of file goes by its suffix."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    suffix = path.suffix.lower()
    if suffix != ".zip" and path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: is over 1 MB, too large for a list of microphones")
    table_m = None if suffix in (".xml", ".zip") else read_table(path, dict.fromkeys("xyz", "m"))
    try:
        if table_m is None:
            table_m = _from_xml(_from_zip(path) if suffix == ".zip" else path.read_bytes())
        return Microphones(table_m)
    except (ValueError, LookupError, OSError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}") from error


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
