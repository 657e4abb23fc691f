"""WAV files whose recorder died before it wrote their length, or wrote past 4 GB.

libsndfile stops where the header says, so it is shown such a file under a mended header.
"""

import io
import struct
from typing import Any, BinaryIO

_CHUNK = struct.Struct("<4sI")
_UNKNOWN = 0xFFFFFFFF
_TAGS = (b"ID3", b"TAG", b"APETAGEX")  # Taggers append these outside any chunk.
_MOST_CHUNKS = 1000


def mended(file: BinaryIO) -> io.RawIOBase | None:
    """A view of `file` with its true length, if it is a WAV with audio past its declared end."""
    end = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(12)
    if start[:4] not in (b"RIFF", b"RF64") or start[8:] != b"WAVE":
        return None
    chunks, at = {}, 12
    for _ in range(_MOST_CHUNKS):
        name, size = _chunk_at(file, at)
        if name in (b"data", b""):
            break
        chunks[name] = file.read(min(size, 1024))
        at += _CHUNK.size + size + size % 2
    if name != b"data" or b"fmt " not in chunks:
        return None
    first, riff_size = at + _CHUNK.size, int.from_bytes(start[4:8], "little")
    if len(chunks.get(b"ds64", b"")) >= 16:
        riff_size, size = struct.unpack_from("<QQ", chunks[b"ds64"])
    # Not every writer pads an odd size.
    after = {first + size, first + size + size % 2}
    if any(_only_metadata(file, at, riff_size + 8, end) for at in after):
        return None
    return _View(_rf64_header(chunks[b"fmt "], end - first), file, first, end)


def _chunk_at(file: BinaryIO, at: int) -> tuple[bytes, int]:
    """A chunk's name and size; no name if there is no chunk."""
    file.seek(at)
    name, size = _CHUNK.unpack(file.read(_CHUNK.size).ljust(_CHUNK.size, b"\0"))
    return name if all(32 <= letter < 127 for letter in name) else b"", size


def _only_metadata(file: BinaryIO, at: int, riff_end: int, end: int) -> bool:
    """Audio can look like one chunk by chance, but not like a chain that ends with the file."""
    for count in range(_MOST_CHUNKS):
        if at >= end:
            return not count or at <= end + 1 or at == riff_end
        file.seek(at)
        if file.read(8).startswith(_TAGS) or (count and at == riff_end):
            return True
        name, size = _chunk_at(file, at)
        if not name:
            return False
        at += _CHUNK.size + size + size % 2
    return True


def _rf64_header(layout: bytes, size: int) -> bytes:
    """RF64 is WAV with sizes of 64 bits. `layout` is the content of the `fmt ` chunk."""
    layout += b"\0" * (len(layout) % 2)
    frame_bytes = max(int.from_bytes(layout[12:14], "little"), 1)
    rest = _CHUNK.pack(b"fmt ", len(layout)) + layout + _CHUNK.pack(b"data", _UNKNOWN)
    sizes = struct.pack("<QQQI", 40 + len(rest) + size, size, size // frame_bytes, 0)
    return _CHUNK.pack(b"RF64", _UNKNOWN) + b"WAVE" + _CHUNK.pack(b"ds64", 28) + sizes + rest


class _View(io.RawIOBase):
    """`header`, and then `file` from `first` to `end`."""

    def __init__(self, header: bytes, file: BinaryIO, first: int, end: int) -> None:
        self._header, self._file = header, file
        self._shift = first - len(header)
        self._size = end - self._shift
        self._at = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        data = self._header[self._at : self._at + len(buffer)]
        if (wanted := min(len(buffer), self._size - self._at) - len(data)) > 0:
            self._file.seek(self._at + len(data) + self._shift)
            data += self._file.read(wanted)
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
