"""Results are written whole or not at all, and only ever over a command's own earlier results."""

import hashlib
import logging
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from audition_core.errors import InputError


class Outputs:
    """The files that one command owns in a folder, locked against its other runs until `close`.

    The hidden file `.<owner>.outputs` lists each name with the hash of what was written, so a file
    that the user made or has edited is not on record. It is an SQLite database, which gives a lock
    on every platform that ends with its process.
    """

    def __init__(
        self, folder: Path, owner: str, recognise: Callable[[Path], Iterable[str]] = lambda _: ()
    ) -> None:
        """`recognise` names an earlier run's files by their content, in a folder with no record.

        Nothing shows whether those were edited, so they are renamed to `.bak`, never deleted.
        """
        self.folder, self._stage = folder, folder / f".{owner}.partial"
        self._path = folder / f".{owner}.outputs"
        make_folder(folder)
        with self._errors(), ExitStack() as on_failure:
            self._record = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
            on_failure.callback(self.close)
            self._record.execute("PRAGMA locking_mode = EXCLUSIVE")
            with self._record:
                self._record.execute("BEGIN EXCLUSIVE")
                self._record.execute("CREATE TABLE IF NOT EXISTS files (name, sha256, written)")
            self._recognised: dict[str, str] = {}
            if not self._record.execute("PRAGMA user_version").fetchone()[0]:
                with suppress(OSError, ValueError, LookupError, TypeError):  # Another program's.
                    paths = [folder / name for name in recognise(folder)]
                    self._recognised = {path.name: digest(path) for path in paths if path.is_file()}
            shutil.rmtree(self._stage, ignore_errors=True)  # Left by a run that was killed.
            on_failure.pop_all()

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let other runs in."""
        self._record.close()

    def claim(self, names: Iterable[str], overwrite: bool) -> None:
        """Check, before any work is done, that files with these names may be written."""
        with self._errors():
            own = self._own(names)
        if own and not overwrite:
            raise InputError(
                f"{self.folder / min(own)}: exists; choose another place, or add --overwrite"
            )

    @contextmanager
    def writing(self, *, replace_all: bool = True) -> Iterator[Path]:
        """Yield an empty folder, whose files become the outputs if all goes well.

        All earlier outputs go, so that two runs never mix; or only those with the same names.
        """
        with self._errors():
            self._stage.mkdir()
        try:
            with self._errors():
                yield self._stage
                self._publish(sorted(self._stage.iterdir()), replace_all)
        finally:
            shutil.rmtree(self._stage, ignore_errors=True)

    def _own(self, wanted: Iterable[str]) -> dict[str, tuple[str, bool]]:
        """The files that are as on record: their hashes, and False for those only recognised."""
        rows = self._record.execute("SELECT name, sha256, written FROM files").fetchall()
        rows += [(name, sha256, False) for name, sha256 in self._recognised.items()]
        listed = {name for name, *_ in rows}
        now = {p.name: digest(p) for p in self.folder.iterdir() if p.name in listed and p.is_file()}
        own = {name: (sha256, written) for name, sha256, written in rows if now.get(name) == sha256}
        for path in (self.folder / name for name in wanted if name not in own):
            if path.is_dir():
                raise InputError(f"{path}: is a folder, where a file is to be written")
            if os.path.lexists(path):
                why = (
                    "has been changed since it was written"
                    if path.name in listed
                    else "is not on record as this command's output"
                )
                raise InputError(
                    f"{path}: exists, and {why}, so it is never overwritten; "
                    "move or rename it, or choose another place"
                )
        return own

    def _publish(self, made: list[Path], replace_all: bool) -> None:
        """Wherever this is cut off, the folder holds files of one run, and all are on record."""
        names = [path.name for path in made]
        own = self._own(names)
        for path in made:
            _sync(path)
        new = [(path.name, digest(path), True) for path in made]
        old = [(name, *entry) for name, entry in own.items()]
        going = [row for row in old if replace_all or row[0] in names]
        self._store(old + new)
        for name, _, written in going:
            path = self.folder / name
            if written:
                path.unlink()
            else:
                _back_up(path)
        for path in made:
            path.rename(self.folder / path.name)
        self._store([row for row in old if row not in going] + new)

    def _store(self, rows: list[tuple[str, str, bool]]) -> None:
        with self._record:
            self._record.execute("DELETE FROM files")
            self._record.executemany("INSERT INTO files VALUES (?, ?, ?)", rows)
            self._record.execute("PRAGMA user_version = 1")
        self._recognised = {}

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise InputError(
                    f"{self.folder}: another run is writing there; "
                    "wait for it to end, or choose another place"
                ) from error
            raise InputError(
                f"{self._path}: this record of outputs is unusable, and may be deleted: {error}"
            ) from error
        except OSError as error:
            raise InputError(
                f"{error.filename or self.folder}: cannot be written: {error.strerror or error}"
            ) from error


def make_folder(folder: Path) -> None:
    """Make it if need be, and check that it can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: this folder is not writable")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if all goes well."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        _sync(scratch)
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)


def digest(path: Path) -> str:
    """The SHA-256 of the whole file."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            hashed.update(block)
    return hashed.hexdigest()


def _sync(path: Path) -> None:
    """Or a power cut could leave a file's new name with no data."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _back_up(path: Path) -> None:
    names = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
    backup = path.rename(next(name for name in names if not os.path.lexists(name)))
    logging.getLogger(__name__).warning(
        "%s was not on record, and is kept as %s", path, backup.name
    )
