"""Results are written whole or not at all, and never over something unasked."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from audition_core.errors import InputError


def claim(paths: Iterable[Path], overwrite: bool) -> None:
    """Check, before any work is done, that `paths` may be written, and make their folders."""
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path}: is a folder, where a file is to be written")
        if path.exists() and not overwrite:
            raise InputError(f"{path}: exists; choose another place or ask to overwrite it")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path.parent}: cannot make this folder: {error.strerror}") from error
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"{path.parent}: this folder is not writable")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if all goes well."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:  # Or a power cut could leave the new name with no data.
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)
