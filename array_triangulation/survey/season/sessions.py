"""Cuts a season into sessions, in none of which an array is taken to change, and samples each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from array_triangulation.survey.refinement.matching import Matcher
from audition_core.typing import Array

_PAUSE_S, _LEAD_S = 1.0, 1800.0
_SHORTEST_S, _USUAL_S = 30.0, 300.0
_MOST_SESSIONS = 300  # That begin after a pause, and as many again within long recordings.
_MOST_PLACES = 3000
_SAMPLED_S = 60.0  # Before and after a session's busiest moment.
_LOOKS = 8


@dataclass(frozen=True)
class Sessions:
    """`edges_s` (S + 1,) begin and end at infinity. `spans_s` are those of each array's chunks."""

    edges_s: Array
    spans_s: Sequence[Array]

    @classmethod
    def of(cls, spans_s: Sequence[Array], stated_s: Sequence[float]) -> "Sessions":
        """They begin at the stated times, in the longest pauses, and now and then in between."""
        starts_s, pauses_s = np.hstack([_pauses(own) for own in spans_s])
        cuts_s = list(stated_s)
        first_s = starts_s.min(initial=np.inf)
        order = np.argsort(-pauses_s, kind="stable")
        for start_s, pause_s in zip(starts_s[order], pauses_s[order], strict=True):
            if pause_s < _PAUSE_S or len(cuts_s) >= _MOST_SESSIONS + len(stated_s):
                break
            cut_s = start_s - min(pause_s / 2, _LEAD_S)
            if np.abs(np.r_[first_s, cuts_s] - cut_s).min() > _SHORTEST_S and cut_s > first_s:
                cuts_s.append(cut_s)
        longest_s = max(spans_s, key=lambda own: np.diff(own).sum())
        longest_s = longest_s[np.argsort(longest_s[:, 0])]
        most_s = max(_USUAL_S, np.diff(longest_s).sum() / _MOST_SESSIONS)
        sessions, held_s = np.searchsorted(np.sort(cuts_s), longest_s.mean(axis=1)), 0.0
        for (start_s, end_s), new in zip(longest_s, np.diff(sessions, prepend=-1), strict=True):
            if held_s >= most_s and not new:
                cuts_s.append(start_s)
            held_s = end_s - start_s + (0 if new or held_s >= most_s else held_s)
        return cls(np.r_[-np.inf, np.unique(cuts_s), np.inf], spans_s)

    def __len__(self) -> int:
        return len(self.edges_s) - 1

    def first_s(self, session: int, array: int) -> float:
        """When an array first records from then on, or else any other."""
        for own_s in self.spans_s[array], np.vstack(self.spans_s):
            if len(later_s := own_s[own_s.mean(axis=1) >= self.edges_s[session], 0]):
                return float(later_s.min())
        return float(self.edges_s[session])

    def pauses(self) -> Array:
        """From 0 to 1 (S, arrays): how long each array had stopped when each session began."""
        result = np.zeros((len(self), len(self.spans_s)))
        for array, own_s in enumerate(self.spans_s):
            starts_s, pauses_s = _pauses(own_s)
            firsts = np.searchsorted(starts_s, self.edges_s[:-1] - _PAUSE_S)
            result[:, array] = np.log1p(np.r_[pauses_s, 0][firsts].clip(0, 1e5)) / np.log1p(1e5)
        return result

    def bearings(self, matcher: Matcher) -> tuple[Array, Array, Array]:
        """Places' sessions (N,), azimuths (N, A) and sigmas, from a minute or three of each."""
        parts = []
        for session in range(len(self)):
            start_s, end_s = self.edges_s[session : session + 2].tolist()
            middles_s = [own.mean(axis=1) for own in self.spans_s]
            inside = [np.flatnonzero((start_s <= own) & (own < end_s)) for own in middles_s]
            array = int(np.argmax([len(own) for own in inside]))
            if len(self) > 1 and np.diff(self.spans_s[array][inside[array]]).sum() > 3 * _SAMPLED_S:
                looks = inside[array][:: len(inside[array]) // _LOOKS + 1]
                at_s = middles_s[array][
                    looks[np.argmax([matcher.activity(array, n) for n in looks])]
                ]
                start_s, end_s = max(start_s, at_s - _SAMPLED_S), min(end_s, at_s + _SAMPLED_S)
            found = matcher.places(start_s, end_s)
            azimuths, sigmas = (own[: _MOST_PLACES // len(self)] for own in found)
            parts.append((np.full(len(azimuths), session), azimuths, sigmas))
        sessions, azimuths, sigmas = map(np.concatenate, zip(*parts, strict=True))
        return sessions, azimuths, sigmas


def _pauses(spans_s: Array) -> Array:
    """When (2, n) the chunks begin, in order, and the pause before each; none before the first."""
    spans_s = spans_s[np.argsort(spans_s[:, 0])]
    return np.array([spans_s[:, 0], spans_s[:, 0] - np.r_[spans_s[:1, 0], spans_s[:-1, 1]]])
