"""Looks for one array's sounds among those of the arrays already aligned."""

from collections.abc import Iterator, Sequence

import numpy as np

from array_triangulation.survey.clocks.chain import DRIFT, HOUR_S, ROUNDING_S, Chain
from array_triangulation.survey.clocks.reference import Match, Reference
from array_triangulation.survey.recordings.chunks import Chunk, spans_of
from audition_core.typing import Array

_ROUNDS = 5
_WIDE_CHUNKS, _FAR_CHUNKS = 100, 3  # In a round.
_MISSES = 10  # Chunks in a row, after which an offset is followed no further.
_FAR_S = 48 * HOUR_S  # Of recording, in which a clock that was reset is looked for.


class Search:
    """Each round begins from the busiest chunks that have no match yet."""

    def __init__(self, reference: Reference, chunks: Sequence[Chunk], max_offset_s: float) -> None:
        self._reference, self._chunks, self._max_offset_s = reference, chunks, max_offset_s
        self._spans_s = spans_of(chunks, np.zeros(len(chunks)))
        self._sizes = np.array([np.linalg.norm(reference.changes(chunk)) for chunk in chunks])
        self._matches: list[list[Match]] = [[] for _ in chunks]

    def chain(self) -> Chain:
        """Empty if it has no sounds in common with them."""
        chain, untried = self._best(), self._sizes > 0
        for _ in range(_ROUNDS):
            expected_s = np.zeros(len(self._chunks))
            if chain:
                nearest = np.interp(self._spans_s[:, 0], chain.times_s, np.arange(len(chain)))
                expected_s = chain.offsets_s[np.rint(nearest).astype(int)]
            tried = self._busiest(untried, _WIDE_CHUNKS)
            untried[tried] = False
            for index in tried:
                self._wide(index, expected_s[index])
            before, chain = len(chain), self._best()
            for index in self._busiest(self._alone(chain), _FAR_CHUNKS):
                self._far(index, chain)
            chain = self._best()
            untried[chain.chunks] = False
            if len(chain) <= before:
                break
        return chain

    def _best(self) -> Chain:
        rows = [(i, m.offset_s, m.gain) for i, own in enumerate(self._matches) for m in own]
        indices, offsets_s, gains = np.reshape(rows, (-1, 3)).T
        chunks = indices.astype(int)
        return Chain(chunks, self._spans_s[chunks, 0], offsets_s, self._max_offset_s).best(gains)

    def _busiest(self, among: Array, count: int) -> list[int]:
        """Spread over the whole recording."""
        parts = np.array_split(np.flatnonzero(among), count)
        return [int(part[self._sizes[part].argmax()]) for part in parts if len(part)]

    def _wide(self, index: int, expected_s: float) -> None:
        """About the offset of its neighbours, or about none; failing that, an hour either way."""
        if max((match.gain for match in self._matches[index]), default=0) > 1:
            return
        centres_s = [expected_s, *[0.0] * int(abs(expected_s) > self._max_offset_s / 2)]
        for group_s in centres_s, [expected_s - HOUR_S, expected_s + HOUR_S]:
            for at_s in group_s:
                self._follow(
                    index, self._reference.match(self._chunks[index], at_s, self._max_offset_s)
                )
            if any(match.gain > 1 for match in self._matches[index]):
                return

    def _alone(self, chain: Chain) -> Array:
        """The chunks with sound and no match, during which no other array recorded."""
        alone = (self._sizes > 0) & ~self._reference.covers(self._spans_s)
        alone[chain.chunks] = False
        return alone

    def _far(self, index: int, chain: Chain) -> None:
        """Wherever the others recorded while this array, as far as is known, did not."""
        chunk = self._chunks[index]
        known_s = self._spans_s[chain.chunks] + chain.offsets_s[:, None]
        matches = [
            self._reference.match(
                chunk, (a_s + b_s) / 2 - chunk.start_s, (b_s - a_s) / 2 + chunk.duration_s
            )
            for a_s, b_s in self._holes(known_s, chunk.start_s)
        ]
        self._follow(index, max(matches, key=lambda match: match.gain, default=Match(0.0, 0.0)))

    def _holes(self, known_s: Array, near_s: float) -> Iterator[Array]:
        """Stretches of up to an hour, the nearest first."""
        holes_s = self._reference.stretches_without(known_s, HOUR_S)
        holes_s = holes_s[np.argsort(np.abs(holes_s[:, 0] - near_s))]
        yield from holes_s[np.cumsum(np.diff(holes_s)) < _FAR_S]

    def _follow(self, index: int, match: Match) -> None:
        """Keep a new match, and try its offset on the chunks before and after."""
        if not self._keep(index, match):
            return
        for onward in range(index - 1, -1, -1), range(index + 1, len(self._chunks)):
            last, offset_s, misses = index, match.offset_s, 0
            for other in filter(self._sizes.__getitem__, onward):
                gap_s = abs(self._spans_s[other, 0] - self._spans_s[last, 0])
                reach_s = ROUNDING_S + min(DRIFT * gap_s, self._max_offset_s)
                found = self._reference.match(self._chunks[other], offset_s, reach_s)
                if self._keep(other, found):
                    last, offset_s, misses = other, found.offset_s, 0
                elif found.gain or (misses := misses + 1) == _MISSES:
                    break

    def _keep(self, index: int, match: Match) -> bool:
        own = self._matches[index]
        if new := match.gain > 0 and all(abs(m.offset_s - match.offset_s) > 0.1 for m in own):
            own.append(match)
        return new
