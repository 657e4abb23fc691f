"""Makes readable copies of the files of a bag whose recorder lost power. The bag is not changed."""

import os
import re
import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from audition_core.errors import InputError

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # An MCAP record's opcode and length.
_HEADER, _FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 1, 2, 3, 4, 5, 6, 15
_COMPRESSION = slice(28, 32)  # In a chunk: the length of its compression's name.
_CHUNK_HEADER = 40  # Bytes, where that name is empty.
_TABLES = {
    "topics": "id, name, type, serialization_format",
    "messages": "id, topic_id, timestamp, data",
}


def storage_files(path: Path) -> list[Path]:
    """The files that hold a bag's messages, in the order of their recording."""
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if file.suffix in (".mcap", ".db3")]
    if len({re.sub(r"_\d+$", "", file.stem) for file in files}) > 1:
        raise InputError("holds the files of several bags; give one of them")
    return sorted(files, key=lambda file: (len(file.name), file.name))


def has_unmerged_log(file: Path) -> bool:
    """Whether an SQLite file's newest messages are still in its write-ahead log."""
    log = Path(f"{file}-wal")
    return log.exists() and log.stat().st_size > 0


def recover(file: Path, folder: Path) -> Path | None:
    """A copy in `folder` with the messages up to the damage, if there are any."""
    copy = folder / file.name
    return copy if (_copy_mcap if file.suffix == ".mcap" else _copy_sqlite)(file, copy) else None


def _copy_mcap(file: Path, copy: Path) -> bool:
    """Without an index, which readers then do without."""
    found = False
    with file.open("rb") as source, copy.open("wb") as out:
        if source.read(len(_MAGIC)) != _MAGIC:
            return False
        out.write(_MAGIC)
        for opcode, body in _whole_records(source, file.stat().st_size):
            found |= opcode in (_MESSAGE, _CHUNK)
            out.write(_RECORD.pack(opcode, len(body)) + body)
        for opcode, size in (_DATA_END, 4), (_FOOTER, 20):
            out.write(_RECORD.pack(opcode, size) + bytes(size))
        out.write(_MAGIC)
    return found


def _whole_records(source: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """A file system may fill the lost end with zeros, so a record counts once another follows."""
    head = source.read(_RECORD.size)
    while len(head) == _RECORD.size and head[0] not in (0, _FOOTER, _DATA_END):
        opcode, size = _RECORD.unpack(head)
        body = source.read(min(size, end - source.tell()))
        head = source.read(_RECORD.size)
        whole = len(body) == size and (any(head) or not head)
        if opcode == _CHUNK and body[_COMPRESSION] == bytes(4):
            records = body[_CHUNK_HEADER:]  # Even half a chunk holds seconds of audio.
            yield from _whole_records(BytesIO(records), len(records))
        elif whole and opcode in (_HEADER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK):
            yield opcode, body


def _copy_sqlite(file: Path, copy: Path) -> bool:
    damaged = copy.with_suffix(".damaged")
    for end in "", "-wal", "-journal":  # SQLite applies these when it opens the file.
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{file}{end}", f"{damaged}{end}")
    with damaged.open("rb") as start:
        page = max(int.from_bytes(start.read(18)[16:], "big"), 512)
    os.truncate(damaged, damaged.stat().st_size // page * page)
    with closing(sqlite3.connect(damaged)) as source, closing(sqlite3.connect(copy)) as out:
        for table, columns in _TABLES.items():
            out.execute(
                f"CREATE TABLE {table} ({columns.replace('id', 'id INTEGER PRIMARY KEY', 1)})"
            )
            with suppress(sqlite3.DatabaseError):  # The rows before the damage stay.
                source.execute("PRAGMA writable_schema = ON")  # Or a short file is not opened.
                rows = source.execute(f"SELECT {columns} FROM {table} ORDER BY id")
                out.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        out.execute("CREATE INDEX by_topic ON messages (topic_id)")
        out.commit()
        found = out.execute("SELECT 1 FROM messages").fetchone()
    damaged.unlink()
    return bool(found)
