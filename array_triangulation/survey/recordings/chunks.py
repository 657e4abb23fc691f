"""A minute of one array's recording: the unit that is heard, stored and put on the site's clock."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy import fft

from array_triangulation.doa_table import DOA_ROW
from array_triangulation.importers.harkbird import HarkBirdFolder
from array_triangulation.importers.tracks import as_doa_rows
from array_triangulation.listener.files import ArrayFile
from array_triangulation.settings import ListenerSettings
from audition_core.audio.files import AudioFile
from audition_core.errors import NoAudioError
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
    return np.array([[c.start_s, c.start_s + c.duration_s] for c in chunks]) + offsets_s[:, None]


@dataclass(frozen=True)
class AudioContent:
    """An array's own recording. Damage stops the survey only if it is that array's `alone`."""

    file: ArrayFile
    settings: ListenerSettings
    alone: bool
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
        """Of the microphones and the settings."""
        facts = (
            self.file.channels,
            self.file.microphones.positions_m.tolist(),
            self.file.microphones.speed_m_s,
            astuple(self.settings),
        )
        return repr(facts).encode()

    def hear(self, start_s: float, duration_s: float) -> tuple[Array, list[str]]:
        """With a listener of its own."""
        rows = [np.zeros(0, DOA_ROW)]
        try:
            listener, steps = self.file.listen(self.settings, start_s, duration_s)
            rows.extend(steps)
        except NoAudioError as error:
            if self.alone:
                raise
            return np.concatenate(rows), [f"{error}; the damaged part was left out"]
        return np.concatenate(rows), list(listener.caveats(self.file.channels))

    def sound(self, start_s: float, duration_s: float, direction: Array) -> Sound | None:
        """By delay and sum."""
        blocks: list[Array] = []
        with suppress(NoAudioError):
            blocks.extend(self.file.blocks(start_s, duration_s))
        if not blocks:
            return None
        samples = np.vstack(blocks).T
        size = fft.next_fast_len(samples.shape[1], real=True)
        hz = fft.rfftfreq(size, 1 / self.file.rate_hz)
        steering = self.file.microphones.steering(hz, direction[None])[:, 0]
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
        """Nothing."""
        return np.zeros(0, DOA_ROW), []

    def sound(self, start_s: float, duration_s: float, direction: Array) -> Sound | None:
        """As it was recorded."""
        blocks: list[Array] = []
        with suppress(NoAudioError):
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
