"""Recorders that write one file for each channel, such as `…_Tr1.WAV` to `…_Tr4.WAV`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from array_triangulation.listener.files import ArrayFile
from audition_core.audio.files import AudioFile
from audition_core.errors import InputError
from audition_core.microphones import Microphones
from audition_core.microphones.channel_map import channel_map
from audition_core.typing import Array

_TRACK = r"(?i)(?<![a-z])(?:tr|trk|track|ch|chan|channel|mic|in|input)[-_ ]?(\d\d?)"
_NAMED = re.compile(rf"{_TRACK}(?!\d)")
_PAIR = re.compile(rf"{_TRACK}(?:[-_+]\d\d?)?(?!\d)")  # A stereo file of tracks 1 and 2.
_LAST = re.compile(r"(?<=[-_ .])(\d|(?<!\D\d\d.)\d\d)$")  # But not a time's seconds.


@dataclass(frozen=True)
class SplitFile(ArrayFile):
    """The channels of its `parts`, side by side. `path` is the first's."""

    parts: tuple[AudioFile, ...]

    def unchecked_blocks(self, first: int, count: int) -> Iterator[Array]:
        """As far as all the parts go."""
        count = min(count, self.frames - first)
        for at in range(first, first + count, size := 2 * self.rate_hz):
            pieces = [
                list(p.unchecked_blocks(at, min(size, first + count - at))) for p in self.parts
            ]
            if not all(pieces):
                return
            parts = list(map(np.vstack, pieces))
            length = min(map(len, parts))
            yield np.hstack([part[:length] for part in parts]).take(self.channels, axis=1)


def by_take(files: Sequence[AudioFile], channels: int) -> list[list[AudioFile]]:
    """Files with fewer `channels` whose paths differ only in a track's number, in its order."""
    takes: dict[object, list[tuple[int, AudioFile]]] = defaultdict(list)
    for index, file in enumerate(files):
        stem = file.path.stem
        named = _PAIR if len(file.channels) == 2 else _NAMED
        found = [*named.finditer(stem)] or [*_LAST.finditer(stem)]
        if found and len(file.channels) < channels:
            rest = stem[: found[-1].start()], stem[found[-1].end() :], file.path.suffix.lower()
            takes[file.path.parent, rest].append((int(found[-1][1]), file))
        else:
            takes[index].append((0, file))
    tracks = [frozenset(number for number, _ in own) for own in takes.values()]
    usual = Counter(own for own in tracks if len(own) > 1).most_common(1)
    result = []
    for own, numbers in zip(takes.values(), tracks, strict=True):
        parts = [file for _, file in sorted(own, key=lambda pair: pair[0])]
        # With a track missing, the others would be taken for the wrong microphones.
        result += [[part] for part in parts] if usual and numbers < usual[0][0] else [parts]
    return result


def array_file(
    take: Sequence[AudioFile], microphones: Microphones, wanted: Sequence[int]
) -> ArrayFile:
    """Of one file, or of the files of one take."""
    first = take[0]
    try:
        channels = channel_map(microphones, wanted, sum(len(file.channels) for file in take))
        if any(file.rate_hz != first.rate_hz for file in take):
            raise InputError("has files of different rates")
    except InputError as error:
        others = f", with {len(take) - 1} more of its take" * (len(take) > 1)
        raise InputError(f"{first.path}{others}: {error}") from error
    facts = first.path, channels, first.rate_hz, min(file.frames for file in take), microphones
    return SplitFile(*facts, tuple(take)) if len(take) > 1 else ArrayFile(*facts)
