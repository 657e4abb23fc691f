"""All arrays' chunks on the site's clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from array_triangulation.survey.clocks import Clock
from array_triangulation.survey.recordings.cache import ListeningCache
from array_triangulation.survey.recordings.chunks import Chunk, overlap, spans_of
from audition_core.typing import Array

_IDS = 10**5  # For each chunk, whose own tracks all count from 0.


@dataclass(frozen=True)
class Moment:
    """A time of the site in one array's recording: `into_s` after the chunk's beginning."""

    chunk: Chunk
    into_s: float


class Timeline:
    """`recordings` and `clocks` have an entry for each array."""

    def __init__(self, recordings: Sequence[Sequence[Chunk]], clocks: Sequence[Clock]) -> None:
        self.recordings, self.clocks = recordings, clocks
        self.spans_s = [
            spans_of(chunks, clock.offsets_s)
            for chunks, clock in zip(recordings, clocks, strict=True)
        ]
        """When each array's chunks (n, 2) begin and end."""

    def __len__(self) -> int:
        return sum(map(len, self.recordings))

    def shared(self, array: int) -> Array:
        """For each of an array's chunks, whether any other array recorded then."""
        others_s = np.vstack([np.zeros((0, 2)), *self.spans_s[:array], *self.spans_s[array + 1 :]])
        return overlap(self.spans_s[array], others_s)

    def between(self, start_s: float, end_s: float) -> "Timeline":
        """With only the chunks whose middle lies then."""
        middles_s = [spans_s.mean(axis=1) for spans_s in self.spans_s]
        return self.only([(start_s <= own_s) & (own_s < end_s) for own_s in middles_s])

    def only(self, kept: Sequence[Array]) -> "Timeline":
        """With the chunks that each array's mask keeps."""
        return Timeline(
            [list(compress(*pair)) for pair in zip(self.recordings, kept, strict=True)],
            [
                replace(c, offsets_s=c.offsets_s[own])
                for c, own in zip(self.clocks, kept, strict=True)
            ],
        )

    def rows(self, cache: ListeningCache) -> Iterator[tuple[int, Array, float]]:
        """Chunk by chunk: the array, its rows, and the time before which no more will come."""
        order = sorted(
            (start_s, array, index)
            for array, spans_s in enumerate(self.spans_s)
            for index, start_s in enumerate(spans_s[:, 0].tolist())
        )
        nexts_s = [*(start_s for start_s, *_ in order[1:]), np.inf][: len(order)]
        for (start_s, array, index), next_s in zip(order, nexts_s, strict=True):
            rows = cache.load(self.recordings[array][index], "rows")
            rows["time_s"] += start_s
            rows["id"] = rows["id"] % _IDS + index % 2 * _IDS
            yield array, rows, next_s

    def moment(self, array: int, start_s: float, end_s: float) -> Moment | None:
        """Where a sound begins in an array's recording, if that holds any of it."""
        starts_s, ends_s = self.spans_s[array].T
        own = np.flatnonzero((ends_s > start_s) & (starts_s < end_s))
        if not len(own):
            return None
        return Moment(self.recordings[array][own[0]], max(float(start_s - starts_s[own[0]]), 0.0))
