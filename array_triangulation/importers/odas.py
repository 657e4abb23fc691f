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
from audition_core.typing import Array

HOP_S = 128 / 16_000
_LEAST = {"activity": 0.5, "E": 0.25}
_HEARD = 0.25  # Of a step's hops.
_CLUSTER = math.cos(math.radians(15))
_BLOCK = 2**20
Hop = tuple[int, list[tuple[float, ...]]]


def read_odas(path: Path, hop_s: float = HOP_S) -> tuple[Array, float]:
    """The tracks, and the time that the file covers."""
    settings = ListenerSettings(min_votes=0.1)
    tracker = Tracker(lambda a, b: np.hypot.reduce(a - b), settings, count())
    rows, step = [], None
    try:
        for step, hops in groupby(_hops(path, hop_s), key=lambda hop: hop[0]):
            heard = np.reshape([source for _, sources in hops for source in sources], (-1, 5))
            peaks = dict(_peaks(heard, max(STEP_S / hop_s, 1)))
            if heard[:, 0].any():
                own = peaks
            else:  # Potential sources have no identity yet.
                tracker.update(step * STEP_S, list(peaks.values()), settings.pause_s)
                own = {t.id: t.peak for t in tracker.tracks if t.heard_s == step * STEP_S}
            part = [
                (step * STEP_S, i, peak.direction, peak.power, False) for i, peak in own.items()
            ]
            rows.append(np.array(part, TRACK_ROW).tobytes())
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
    return finished(np.frombuffer(b"".join(rows), TRACK_ROW)), (step + 1) * STEP_S


def _hops(path: Path, hop_s: float) -> Iterator[Hop]:
    """Each hop's step, and the id, x, y, z and strength of its active sources."""
    last = 0
    for hop in _objects(path):
        if (stamp := int(hop["timeStamp"])) < last:
            raise ValueError(f"timeStamp falls back to {stamp}; give each run a file of its own")
        sources, last = [], stamp
        for source in hop["src"]:
            kind = "activity" if "activity" in source else "E"
            row = tuple(map(float, [source.get("id", 0), *(source[k] for k in (*"xyz", kind))]))
            if row[4] >= _LEAST[kind] and (row[0] or kind == "E") and math.isfinite(sum(row)):
                sources += [row] if any(row[1:4]) else []
        yield int((stamp - 1) * hop_s / STEP_S + 1e-9), sources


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


def _peaks(heard: Array, hops: float) -> Iterator[tuple[int, Peak]]:
    """One for each id, or without ids for each cluster, that lasts for enough of the step."""
    directions = heard[:, 1:4] / np.linalg.norm(heard[:, 1:4], axis=1, keepdims=True)
    ids, strengths = heard[:, 0].astype(int), heard[:, 4].copy()
    together = ids[:, None] == ids if ids.any() else directions @ directions.T > _CLUSTER
    while strengths.any():
        centre = int(np.argmax(together @ strengths * (strengths > 0)))
        own = together[centre] * strengths
        if np.count_nonzero(own) >= _HEARD * hops:
            mean, share = own @ directions, float(own.sum() / hops)
            yield int(ids[centre] or centre), Peak(mean / np.linalg.norm(mean), 1.0, share)
        strengths[together[centre]] = 0
