"""A minute of one array's recording: the unit that is heard, stored and put on the site's clock."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy import fft

from array_triangulation.doa_table import DOA_ROW
from array_triangulation.importers.harkbird import HarkBirdFolder
from array_triangulation.importers.tracks import as_doa_rows
from array_triangulation.listener.files import ArrayFile
from array_triangulation.settings import ListenerSettings
from array_triangulation.survey.recordings.channel_faults import LEFT_OUT, deafness, screened
from array_triangulation.survey.recordings.channel_files import SplitFile
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError
from audition_core.typing import Array

Sound = tuple[Array, int]


class Content(Protocol):
    """What a chunk holds. Times are from the beginning of its file."""

    @property
    def path(self) -> Path:
        """The file or folder."""

    @property
    def stamp_error_s(self) -> float:
        """How far the times of its directions may be off."""

    @property
    def audio_paths(self) -> list[Path]:
        """The files that `hear` reads."""

    def fingerprint(self) -> bytes:
        """Of all else that changes what `hear` gives."""

    def hear(self, start_s: float, duration_s: float) -> tuple[Array, list[str]]:
        """DoA rows timed from `start_s`, and what was wrong with the recording."""

    def sound(self, start_s: float, duration_s: float, direction: Array) -> Sound | None:
        """What came from a direction, and its rate."""


@dataclass(frozen=True)
class Chunk:
    """It begins at `start_s` by its clock, `in_file_s` in its file and `played_s` in them all."""

    content: Content
    start_s: float
    in_file_s: float
    played_s: float
    duration_s: float


def spans_of(chunks: Sequence[Chunk], offsets_s: Array) -> Array:
    """When each begins and ends (n, 2), with its clock's offset added."""
    spans_s = np.reshape([[c.start_s, c.start_s + c.duration_s] for c in chunks], (-1, 2))
    return spans_s + offsets_s[:, None]


def overlap(spans_s: Array, others_s: Array) -> Array:
    """Whether each of some spans (n, 2) overlaps any of the others."""
    begun = np.searchsorted(np.sort(others_s[:, 0]), spans_s[:, 1])
    return begun > np.searchsorted(np.sort(others_s[:, 1]), spans_s[:, 0], "right")


@dataclass(frozen=True)
class AudioContent:
    """An array's own recording."""

    file: ArrayFile
    settings: ListenerSettings
    stamp_error_s = 0.0

    @property
    def path(self) -> Path:
        """The file."""
        return self.file.path

    @property
    def audio_paths(self) -> list[Path]:
        """The file, or those of its channels."""
        parts = self.file.parts if isinstance(self.file, SplitFile) else [self.file]
        return [part.path for part in parts]

    def fingerprint(self) -> bytes:
        """Of the microphones and the settings."""
        facts = (
            self.file.channels,
            self.file.microphones.positions_m.tolist(),
            self.file.microphones.speed_m_s,
            astuple(self.settings),
        )
        return repr(facts).encode()

    def mirrored(self) -> "AudioContent":
        """With left and right exchanged."""
        return replace(self, file=replace(self.file, microphones=self.file.microphones.mirrored()))

    def hear(self, start_s: float, duration_s: float) -> tuple[Array, list[str]]:
        """With a listener of its own, on the channels that are sound."""
        rows = [np.zeros(0, DOA_ROW)]
        try:
            file, faults = screened(self.file, start_s, duration_s)
            if not file:
                return rows[0], faults
            listener, steps = file.listen(self.settings, start_s, duration_s)
            rows.extend(steps)
            if not any(map(len, rows)) and (deaf := deafness(file, start_s, duration_s)):
                return rows[0], deaf
        except InputError as error:
            return np.concatenate(rows), [f"{error}{LEFT_OUT}"]
        if listener.live.sum() < 2:
            return np.concatenate(rows), [f"too many of its channels are dead{LEFT_OUT}"]
        return np.concatenate(rows), [*faults, *listener.caveats(file.channels)]

    def sound(self, start_s: float, duration_s: float, direction: Array) -> Sound | None:
        """By delay and sum."""
        blocks: list[Array] = []
        with suppress(InputError):
            file = screened(self.file, start_s, duration_s)[0] or self.file
            blocks.extend(file.blocks(start_s, duration_s))
        if not blocks:
            return None
        samples = np.vstack(blocks).T
        size = fft.next_fast_len(samples.shape[1], real=True)
        hz = fft.rfftfreq(size, 1 / self.file.rate_hz)
        steering = file.microphones.steering(hz, direction[None])[:, 0]
        beam = np.einsum("fm,mf->f", steering.conj(), fft.rfft(samples, size))
        return fft.irfft(beam, size)[: samples.shape[1]], self.file.rate_hz


@dataclass(frozen=True)
class RecorderContent:
    """One channel of a mono recorder. It has no directions: it is heard with its neighbours."""

    file: AudioFile
    stamp_error_s = 0.0

    @property
    def path(self) -> Path:
        """The file."""
        return self.file.path

    @property
    def audio_paths(self) -> list[Path]:
        """The file alone."""
        return [self.path]

    def fingerprint(self) -> bytes:
        """Of the channel."""
        return repr(self.file.channels).encode()

    def hear(self, start_s: float, duration_s: float) -> tuple[Array, list[str]]:
        """No rows, but whether it worked."""
        try:
            return np.zeros(0, DOA_ROW), deafness(self.file, start_s, duration_s)
        except InputError as error:
            return np.zeros(0, DOA_ROW), [f"{error}{LEFT_OUT}"]

    def sound(self, start_s: float, duration_s: float, direction: Array) -> Sound | None:
        """As it was recorded."""
        blocks: list[Array] = []
        with suppress(InputError):
            blocks.extend(self.file.blocks(start_s, duration_s))
        return (np.vstack(blocks)[:, 0], self.file.rate_hz) if blocks else None


@dataclass(frozen=True)
class TrackContent:
    """Some tracks from ODAS, or from HARKBird with the `folder` that has their sounds."""

    path: Path
    tracks: Array
    folder: HarkBirdFolder | None = None

    @property
    def stamp_error_s(self) -> float:
        """A tracker is slow to begin and to end."""
        return max(self.folder.period_s if self.folder else 0, 0.1)

    @property
    def audio_paths(self) -> list[Path]:
        """The separated sounds."""
        return [path for path, _ in self.folder.sounds.values()] if self.folder else []

    def fingerprint(self) -> bytes:
        """Of the tracks, and of when their sounds begin."""
        sounds = self.folder.sounds if self.folder else {}
        begins_s = [(track, float(start_s)) for track, (_, start_s) in sounds.items()]
        return self.tracks.tobytes() + repr(begins_s).encode()

    def during(self, start_s: float, end_s: float) -> "TrackContent":
        """With only those rows, and their sounds."""
        first, end = np.searchsorted(self.tracks["time_s"], [start_s - 1e-6, end_s - 1e-6])
        tracks, folder = self.tracks[first:end], self.folder
        if folder:
            ids = sorted(folder.sounds.keys() & tracks["id"].tolist())
            folder = replace(folder, tracks=tracks, sounds={i: folder.sounds[i] for i in ids})
        return TrackContent(self.path, tracks, folder)

    def mirrored(self) -> "TrackContent":
        """With left and right exchanged."""
        tracks = self.tracks.copy()
        tracks["direction"][:, 1] *= -1
        return replace(self, tracks=tracks)

    def hear(self, start_s: float, duration_s: float) -> tuple[Array, list[str]]:
        """As the other program heard it."""
        rows = as_doa_rows(self.tracks)
        rows = self.folder.describe(rows) if self.folder else rows
        rows["time_s"] -= start_s
        return rows, []

    def sound(self, start_s: float, duration_s: float, direction: Array) -> Sound | None:
        """That of the nearest track at the time."""
        tracks = self.tracks[
            np.abs(self.tracks["time_s"] - start_s - duration_s / 2) < duration_s / 2
        ]
        if not (self.folder and len(tracks)):
            return None
        track = int(tracks["id"][np.argmax(tracks["direction"] @ direction)])
        return (
            self.folder.sound(track, start_s, duration_s) if track in self.folder.sounds else None
        )


def mirrored(chunk: Chunk) -> Chunk:
    """An array's, with left and right exchanged."""
    assert isinstance(chunk.content, AudioContent | TrackContent)
    return replace(chunk, content=chunk.content.mirrored())
