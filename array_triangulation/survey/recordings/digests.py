"""The hashes of whole recordings, remembered so that a season is read only once."""

import hashlib
from pathlib import Path

from audition_core.errors import InputError
from audition_core.files.outputs import atomic, digest, make_folder

_PIECES, _PIECE_BYTES = 4, 2**16
_SMALL_BYTES = 2**20  # Quicker to read than to remember.


class RecordingDigests:
    """Each is remembered in `folder`, under what can be seen of its file at a glance."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[Path, str] = {}

    def refresh(self) -> None:
        """Look at each file again when it is next asked for."""
        self._known.clear()

    def of(self, path: Path) -> str:
        """The SHA-256 of the whole file."""
        if path not in self._known:
            try:
                small = path.stat().st_size < _SMALL_BYTES
                self._known[path] = digest(path) if small else self._remembered(path)
            except OSError as error:
                raise InputError(f"{error.filename or path}: {error.strerror}") from error
        return self._known[path]

    def _remembered(self, path: Path) -> str:
        note = self._folder / _glance(path)
        if not note.exists():
            make_folder(self._folder)
            whole = digest(path)
            with atomic(note) as scratch:
                scratch.write_text(whole, encoding="ascii")
        return note.read_text(encoding="ascii", errors="replace")


def _glance(path: Path) -> str:
    """An edit or a copy changes the status. A swapped card may not, but its samples differ."""
    status = path.stat()
    facts = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    hashed = hashlib.sha256(repr(facts).encode())
    with path.open("rb") as file:
        for piece in range(_PIECES):
            file.seek(piece * (status.st_size - _PIECE_BYTES) // (_PIECES - 1))
            hashed.update(file.read(_PIECE_BYTES))
    return hashed.hexdigest()[:32]
