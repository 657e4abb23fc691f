"""What the arrays heard, stored chunk by chunk, so that a survey resumes where it stopped."""

import hashlib
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from array_triangulation.fingerprints import BANDS
from array_triangulation.stft import FRAMES, HOP_S
from array_triangulation.survey.recordings.chunks import Chunk
from array_triangulation.survey.recordings.digests import RecordingDigests
from audition_core.files.outputs import atomic, make_folder
from audition_core.runtime.workers import Workers, in_order
from audition_core.typing import Array

SUFFIX = ".heard.npz"
_PACKAGES = ("array_triangulation", "audition_core")
_FILE = "<file>"  # Stands for the recording's path, which may change while its content does not.


class Work(Protocol):
    """Other work on recordings whose results are stored as a chunk's are."""

    @property
    def audio_paths(self) -> list[Path]:
        """The files that `results` reads."""

    def fingerprint(self) -> bytes:
        """Of all else that changes the results."""

    def results(self) -> dict[str, Array]:
        """By the names under which they are loaded."""


_Unit = TypeVar("_Unit", bound=Chunk | Work)


class ListeningCache:
    """A folder that may be deleted at any time; all in it can be made again.

    A chunk is stored under a hash of its audio, its settings and the code, and never of a path.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._digests = folder, RecordingDigests(folder / "recordings")

    def missing(self, chunks: Iterable[_Unit]) -> list[_Unit]:
        """Those that are not stored whole."""
        make_folder(self._folder)
        self._digests.refresh()
        return [chunk for chunk in chunks if not zipfile.is_zipfile(self._path(chunk))]

    def listen(self, chunks: Sequence[_Unit], jobs: Workers) -> Iterator[_Unit]:
        """Hear and store them, yielding each when it is done."""
        packed = in_order((partial(_packed, chunk) for chunk in chunks), jobs)
        for chunk, content in zip(chunks, packed, strict=True):
            with atomic(self._path(chunk)) as scratch:
                scratch.write_bytes(content)
            yield chunk

    def load(self, chunk: Chunk | Work, name: str) -> Array:
        """Its `rows`, or its `activity` every 10 ms."""
        with np.load(self._path(chunk)) as stored:
            return stored[name]

    def faults(self, chunk: Chunk) -> list[str]:
        """What was wrong with its recording."""
        return [text.replace(_FILE, str(chunk.content.path)) for text in self.load(chunk, "faults")]

    def _path(self, chunk: Chunk | Work) -> Path:
        whole = chunk.content if isinstance(chunk, Chunk) else chunk
        part = (chunk.in_file_s, chunk.duration_s) if isinstance(chunk, Chunk) else ()
        facts = repr(([self._digests.of(path) for path in whole.audio_paths], *part)).encode()
        key = hashlib.sha256(whole.fingerprint() + facts).hexdigest()[:24]
        return self._folder / f"{key}-{_code()}{SUFFIX}"


@cache
def _code() -> str:
    """Tells this version of the listener, and of the audio readers, from others."""
    sources = (path for name in _PACKAGES for path in Path(str(files(name))).rglob("*.py"))
    texts = sorted(path.read_text(encoding="utf-8") for path in sources)
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:8]


def _packed(chunk: Chunk | Work) -> bytes:
    """A worker on another machine needs the recordings, but not the cache's folder."""
    results = _heard(chunk) if isinstance(chunk, Chunk) else chunk.results()
    np.savez_compressed(content := io.BytesIO(), **results)
    return content.getvalue()


def _heard(chunk: Chunk) -> dict[str, Any]:
    rows, faults = chunk.content.hear(chunk.in_file_s, chunk.duration_s)
    faults = [text.replace(str(chunk.content.path), _FILE) for text in faults]
    return {"rows": rows, "faults": faults, "activity": _activity(rows, chunk.duration_s)}


def _activity(rows: Array, duration_s: float) -> Array:
    """How much of the spectrum has a passing sound in it, which does not depend on the gain."""
    rows = rows[rows["steady"] == 0]
    cells = np.count_nonzero(rows["print"].reshape(-1, FRAMES, BANDS), axis=2)
    cells[~rows["spectrum"].any(axis=1)] = 4
    frames = np.rint(rows["time_s"] / HOP_S).astype(int)[:, None] + np.arange(FRAMES)
    count = round(duration_s / HOP_S)
    return np.sqrt(np.bincount(frames.ravel().clip(0), cells.ravel(), count)[:count], dtype="f4")
