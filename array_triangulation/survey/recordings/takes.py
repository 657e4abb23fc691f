"""A take is one unbroken recording: a file, one for each channel, or another program's result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation.importers import odas
from array_triangulation.importers.harkbird import HarkBirdFolder, is_result_folder
from array_triangulation.settings import ListenerSettings
from array_triangulation.site_file import Site
from array_triangulation.survey.recordings.channel_files import array_file, by_take
from array_triangulation.survey.recordings.chunks import (
    AudioContent,
    Chunk,
    Content,
    RecorderContent,
    TrackContent,
)
from audition_core.audio.channels import channel_list
from audition_core.audio.files import AudioFile, is_audio
from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.microphones.files import read_microphones
from audition_core.typing import Array

CHUNK_S = 60.0
WANTED: dict[str, Callable[[Path], bool]] = {
    "audio": is_audio,
    "harkbird": is_result_folder,
    "odas": lambda path: path.suffix.lower() == ".json" and path.is_file(),
}
_LONGEST_DAYS = 60
Entry = dict[str, Any]
Faults = dict[Path, InputError]


@dataclass(frozen=True)
class Take:
    """`contents` has what it holds under each deployment's keys, or why it does not suit them."""

    path: Path
    duration_s: float
    contents: Sequence[Content | InputError]

    def chunks(
        self, deployment: int, start_s: float, skipped_s: float, played_s: float
    ) -> Iterator[Chunk]:
        """From `skipped_s` into it."""
        content = self.contents[deployment]
        assert not isinstance(content, InputError)
        cuts_s = skipped_s + CHUNK_S * np.arange(
            max(round((self.duration_s - skipped_s) / CHUNK_S), 1)
        )
        for cut_s, end_s in zip(
            cuts_s.tolist(), [*cuts_s[1:].tolist(), self.duration_s], strict=True
        ):
            own = (
                content.during(cut_s or -np.inf, end_s)
                if isinstance(content, TrackContent)
                else content
            )
            yield Chunk(own, start_s + cut_s, cut_s, played_s + cut_s, end_s - cut_s)


def open_takes(
    kind: str,
    paths: Sequence[Path],
    site: Site,
    entries: Sequence[Entry],
    settings: ListenerSettings,
) -> tuple[list[Take], Faults]:
    """Those that can be read, under some deployments' keys, and the faults of the rest."""
    faults: Faults = {}
    opened: list[Any] = []
    for path in paths:
        try:
            opened.append(AudioFile.of(path) if kind == "audio" else _tracked(kind, path, entries))
        except InputError as error:
            faults[path] = error
    if kind != "audio":
        return opened, faults
    arrays = [None if "mono" in entry else _microphones(site, entry) for entry in entries]
    makers = [
        partial(_content, microphones, channel_list(entry.get("channels", "")), settings)
        for microphones, entry in zip(arrays, entries, strict=True)
    ]
    takes = [
        Take(own[0].path, min(file.duration_s for file in own), [make(own) for make in makers])
        for own in by_take(opened, min(len(microphones or ()) for microphones in arrays))
    ]
    return takes, faults


def _microphones(site: Site, entry: Entry) -> Microphones:
    if "mics" not in entry:
        raise InputError(f"{site.path}: array {entry['name']}: audio needs mics")
    microphones = read_microphones(site.beside(entry["mics"])).in_air(site.poses.speed_m_s)
    return microphones.mirrored() if entry.get("mirrored") else microphones


def _content(
    microphones: Microphones | None,
    channels: Sequence[int],
    settings: ListenerSettings,
    files: Sequence[AudioFile],
) -> Content | InputError:
    """A recorder's is its first channel, unless the site file names another."""
    file = files[0]
    if microphones:
        try:
            return AudioContent(array_file(files, microphones, channels), settings)
        except InputError as error:
            return error
    if len(channels) > 1 or not set(channels) <= set(file.channels):
        return InputError(
            f"{file.path}: channels must be one of 0 to {file.channels[-1]} for a recorder"
        )
    return RecorderContent(replace(file, channels=list(channels) or [0]))


def _tracked(kind: str, path: Path, entries: Sequence[Entry]) -> Take:
    folder = HarkBirdFolder.read(path) if kind == "harkbird" else None
    tracks: Array
    if folder:
        tracks, duration_s = folder.tracks, folder.duration_s
    else:
        tracks, duration_s = odas.read_odas(path, entries[0].get("odas_hop_s", odas.HOP_S))
    if duration_s > _LONGEST_DAYS * 86_400:
        raise InputError(f"{path}: lasts over {_LONGEST_DAYS} days; are its times from its start?")
    content = TrackContent(path, tracks, folder)
    return Take(
        path, duration_s, [content.mirrored() if e.get("mirrored") else content for e in entries]
    )
