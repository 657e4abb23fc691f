"""ODAS's output: JSON objects back to back, of tracked sources (SST) or potential ones (SSL)."""

import json
import math
from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation.importers.tracks import TRACK_ROW, finished
from array_triangulation.listener.direction_finder import Peak
from array_triangulation.listener.tracker import Tracker
from array_triangulation.settings import ListenerSettings
from array_triangulation.stft import STEP_S
from audition_core.errors import InputError
from audition_core.microphones.bearings import Bearings, odas_sources
from audition_core.typing import Array

HOP_S = 128 / 16_000
_BLOCK = 2**20
Hop = tuple[int, list[tuple[float, ...]]]


class OdasTracks:
    """Keeps the ids of ODAS's tracked sources, and gives its potential ones some."""

    def __init__(self) -> None:
        self._settings = ListenerSettings(min_votes=0.1)
        self._tracker = Tracker(math.dist, self._settings, count())

    def rows(self, heard: Bearings) -> Array:
        """The `TRACK_ROW`s of the next step."""
        time_s, tracker = heard.start_s, self._tracker
        peaks = [
            Peak(u, 1.0, share) for u, share in zip(heard.directions, heard.shares, strict=True)
        ]
        own = dict(zip(heard.ids, peaks, strict=True))
        if not any(own):
            tracker.update(time_s, peaks, self._settings.pause_s)
            own = {t.id: t.peak for t in tracker.tracks if t.heard_s == time_s}
        rows = [(time_s, i, peak.direction, peak.power, False) for i, peak in own.items()]
        return np.array(rows, TRACK_ROW)


def read_odas(path: Path, hop_s: float = HOP_S) -> tuple[Array, float]:
    """The tracks, and the time that the file covers."""
    tracks, rows, end_s = OdasTracks(), [], 0.0
    for heard in odas_bearings(path, hop_s):
        rows.append(tracks.rows(heard).tobytes())
        end_s = heard.end_s
    return finished(np.frombuffer(b"".join(rows), TRACK_ROW)), end_s


def odas_bearings(path: Path, hop_s: float = HOP_S) -> Iterator[Bearings]:
    """Stream the file's steps, with time from ODAS's start."""
    step = None
    try:
        for step, hops in groupby(_hops(path, hop_s), key=lambda hop: hop[0]):
            sources = [source for _, sources in hops for source in sources]
            yield Bearings.of(step * STEP_S, sources, max(STEP_S / hop_s, 1))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (
        ValueError,
        KeyError,
        AttributeError,
        TypeError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not ODAS output: {cause}") from error
    if step is None:
        raise InputError(f"{path}: holds no ODAS output")


def _hops(path: Path, hop_s: float) -> Iterator[Hop]:
    """Each hop's step, and the id, x, y, z and strength of its active sources."""
    last = 0
    for hop in _objects(path):
        if (stamp := int(hop["timeStamp"])) < last:
            raise ValueError(f"timeStamp falls back to {stamp}; give each run a file of its own")
        last = stamp
        yield int((stamp - 1) * hop_s / STEP_S + 1e-9), odas_sources(hop["src"])


def _objects(path: Path) -> Iterator[Any]:
    """A last object that is cut short, as when ODAS is stopped, is left out."""
    decoder, text = json.JSONDecoder(), ""
    with path.open(encoding="utf-8-sig") as file:
        while more := file.read(_BLOCK):
            text, at = text + more, 0
            try:
                while True:
                    while text[at : at + 1] and text[at] in " \t\r\n,[]":
                        at += 1
                    found, at = decoder.raw_decode(text, at)
                    yield found
            except json.JSONDecodeError as error:
                text = text[at:]
                if text.count("timeStamp") > 1 or len(text) > _BLOCK or text[:1] not in "{":
                    raise ValueError(f"{error.msg} in {text[:30]!r}") from error
