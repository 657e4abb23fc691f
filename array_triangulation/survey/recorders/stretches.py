"""Half a minute of all the mono recorders at once: the unit that is searched and stored."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np

from array_triangulation.stft import BIN_HZ, HOP_S, spectrogram
from array_triangulation.survey.recordings.chunks import Chunk, RecorderContent
from array_triangulation.time_differences.multilateration import Recorders
from array_triangulation.time_differences.search import longest_lag_s
from array_triangulation.time_differences.separation import WINDOW_S, Separation, fix_row
from array_triangulation.time_differences.spectrograms import Spectrograms
from array_triangulation.time_differences.synchrony import far_off, lateness, shift_s
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError
from audition_core.typing import Array

QUORUM = 3
_FEW = 4  # One in so many may be out of sync.
_LONGEST_S, _SHORTEST_S = 30.0, 0.2
_NYQUIST_SHARE = 0.9  # Above this there is only the converter's filter.


@dataclass(frozen=True)
class Search:
    """What is the same for all stretches."""

    recorders: Recorders
    band_hz: tuple[float, float]
    range_m: float

    @property
    def margin_s(self) -> float:
        """What is read before and after a stretch."""
        return WINDOW_S + longest_lag_s(self.recorders) + 5 * HOP_S


@dataclass(frozen=True)
class Piece:
    """Of a recorder's file, which begins at `start_s` on the site's clock."""

    file: AudioFile
    start_s: float


@dataclass(frozen=True)
class Stretch:
    """`pieces` are each recorder's files round those times."""

    start_s: float
    end_s: float
    pieces: list[list[Piece]]
    detections: Array
    search: Search

    @property
    def audio_paths(self) -> list[Path]:
        """The files that `results` reads."""
        return [piece.file.path for own in self.pieces for piece in own]

    def fingerprint(self) -> bytes:
        """Of all else that changes the results."""
        starts = [[(piece.start_s, piece.file.channels) for piece in own] for own in self.pieces]
        recorders = [np.asarray(value).tolist() for value in astuple(self.search.recorders)]
        facts = self.start_s, self.end_s, starts, self.search.band_hz, self.search.range_m
        boxes = self.detections[["array", "start_s", "end_s", "low_hz", "high_hz"]].tolist()
        return repr((facts, recorders, boxes)).encode()

    def results(self) -> dict[str, Array]:
        """The `fixes`; `late_s` for each recorder, 0 if in sync; and `Separation.shared`.

        Those that are far off are left out first. It is searched again without any other that is
        out of sync. If many seem to be, the fault is another, and any few would fit some place.
        """
        heard, recorders = self._spectrograms(), self.search.recorders
        usable, late_s = np.array(heard.recording.any(axis=1)), np.zeros(len(self.pieces))
        far = far_off(heard, recorders, usable)
        usable[list(far)], late_s[list(far)] = False, list(far.values())
        if usable.sum() < QUORUM:
            fixes = np.zeros(0, fix_row(len(usable)))
            return {"fixes": fixes, "late_s": late_s, "shared": np.zeros(2)}
        tries = []
        for _ in range(1 + max(usable.sum() // _FEW, 1)):
            separation = Separation(heard, recorders, usable, self.search.range_m)
            fixes = separation.fixes(self.start_s, self.end_s, self.detections)
            late_s[list(far)] = [shift_s(heard, one) or rough_s for one, rough_s in far.items()]
            tries.append({"fixes": fixes, "late_s": late_s.copy(), "shared": separation.shared})
            if not (late := lateness(fixes, heard, recorders, usable)):
                return tries[-1]
            usable[late[0]], late_s[late[0]] = False, late[1]
            heard.forget()
        return tries[0]

    def _spectrograms(self) -> Spectrograms:
        first_s = self.start_s - self.search.margin_s
        frames = round((self.end_s + self.search.margin_s - first_s) / HOP_S)
        rate_hz = sorted(max(p.file.rate_hz for p in own) for own in self.pieces if own)[-QUORUM]
        low_hz, high_hz = self.search.band_hz
        high_hz = max(min(high_hz, _NYQUIST_SHARE * rate_hz / 2), low_hz + 2 * BIN_HZ)
        bins = slice(round(low_hz / BIN_HZ), round(high_hz / BIN_HZ) + 1)
        shape = len(self.pieces), frames, bins.stop - bins.start

        def at_one_rate(pieces: list[Piece], file_hz: int) -> Array:
            samples = np.zeros(round((frames + 1) * HOP_S * file_hz), np.float32)
            for piece in pieces:
                if piece.file.rate_hz == file_hz:
                    _read(piece.file, round((first_s - HOP_S - piece.start_s) * file_hz), samples)
            return spectrogram(samples, file_hz, frames, bins)

        def spectra(pieces: list[Piece]) -> Array:
            rates_hz = {piece.file.rate_hz for piece in pieces} or {rate_hz}
            return reduce(np.add, (at_one_rate(pieces, file_hz) for file_hz in rates_hz))

        return Spectrograms(map(spectra, self.pieces), shape, first_s, bins.start)


def _read(file: AudioFile, first: int, samples: Array) -> None:
    """From frame `first` on. What the file lacks, or has lost, stays silent."""
    at = max(-first, 0)
    with suppress(InputError):
        for block in file.blocks((first + at) / file.rate_hz, (len(samples) - at) / file.rate_hz):
            block = block[: len(samples) - at, 0]
            samples[at : at + len(block)] = block
            at += len(block)


def stretches(
    recordings: Sequence[Sequence[Chunk]], spans_s: Sequence[Array], found: Array, search: Search
) -> Iterator[Stretch]:
    """Wherever enough recorders ran. `found` are their detections, in order of their starts."""
    ends_s = np.maximum.accumulate(found["end_s"])
    for start_s, end_s in _together(spans_s):
        edges_s = np.linspace(start_s, end_s, int(np.ceil((end_s - start_s) / _LONGEST_S)) + 1)
        for first_s, last_s in pairwise(edges_s.tolist()):
            wide_s = first_s - search.margin_s, last_s + search.margin_s
            pieces = [_pieces(*own, *wide_s) for own in zip(recordings, spans_s, strict=True)]
            own = found[ends_s.searchsorted(first_s) : found["start_s"].searchsorted(last_s)]
            yield Stretch(first_s, last_s, pieces, own, search)


def _together(spans_s: Sequence[Array]) -> Iterator[tuple[float, float]]:
    """The periods with a quorum. A recorder's own chunks abut, but for rounding."""
    times_s = (np.vstack(spans_s) + np.array([0, 1e-4])).ravel()
    order = np.argsort(times_s)
    enough = np.r_[False, np.cumsum(1 - 2 * (order % 2)) >= QUORUM]
    for start_s, end_s in times_s[order][np.diff(enough)].reshape(-1, 2).tolist():
        if end_s - start_s >= _SHORTEST_S:
            yield start_s, end_s - 1e-4


def _pieces(chunks: Sequence[Chunk], spans_s: Array, start_s: float, end_s: float) -> list[Piece]:
    pieces = {}
    for index in np.flatnonzero((spans_s[:, 1] > start_s) & (spans_s[:, 0] < end_s)).tolist():
        content, begins_s = chunks[index].content, spans_s[index, 0] - chunks[index].in_file_s
        if isinstance(content, RecorderContent):
            pieces[content.path] = Piece(content.file, float(begins_s))
    return list(pieces.values())
