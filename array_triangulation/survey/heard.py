"""What the arrays heard, stored chunk by chunk, so that a survey resumes where it stopped."""

import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from array_triangulation.soundprints import BANDS
from array_triangulation.stft import FRAMES, HOP_S
from array_triangulation.survey.chunks import Chunk
from audition_core.arrays import Array
from audition_core.output_files import atomic, claim

SUFFIX = ".heard.npz"


class Heard:
    """A folder that may be deleted at any time; all in it can be made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def missing(self, chunks: Sequence[Chunk]) -> list[Chunk]:
        """Those that are not stored whole."""
        return [chunk for chunk in chunks if not zipfile.is_zipfile(self._path(chunk))]

    def listen(self, chunks: Sequence[Chunk], jobs: int) -> Iterator[Chunk]:
        """Hear and store them, yielding each when it is done."""
        claim([self._path(chunk) for chunk in chunks[:1]], overwrite=True)
        work = (delayed(_store)(chunk, self._path(chunk)) for chunk in chunks)
        done = Parallel(jobs, return_as="generator", batch_size=1)(work)
        return (chunk for _, chunk in zip(done, chunks, strict=True))

    def load(self, chunk: Chunk, name: str) -> Array:
        """Its `rows`, its `faults` in words, or its `activity` every 10 ms."""
        with np.load(self._path(chunk)) as stored:
            return stored[name]

    def _path(self, chunk: Chunk) -> Path:
        return self._folder / f"{chunk.key}-{_code()}{SUFFIX}"


@cache
def _code() -> str:
    """Tells this version of the listener from others."""
    sources = sorted(Path(__file__).parent.parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


def _store(chunk: Chunk, path: Path) -> None:
    with threadpool_limits(1):
        rows, faults = chunk.content.hear(chunk.in_file_s, chunk.duration_s)
    with atomic(path) as scratch:
        np.savez_compressed(
            scratch, rows=rows, faults=faults, activity=_activity(rows, chunk.duration_s)
        )


def _activity(rows: Array, duration_s: float) -> Array:
    """How much of the spectrum has a passing sound in it, which does not depend on the gain."""
    rows = rows[rows["steady"] == 0]
    cells = np.count_nonzero(rows["print"].reshape(-1, FRAMES, BANDS), axis=2)
    cells[~rows["spectrum"].any(axis=1)] = 4
    frames = np.rint(rows["time_s"] / HOP_S).astype(int)[:, None] + np.arange(FRAMES)
    count = round(duration_s / HOP_S)
    return np.sqrt(np.bincount(frames.ravel().clip(0), cells.ravel(), count)[:count], dtype="f4")
