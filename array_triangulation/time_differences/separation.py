"""Finds the sounds in the recorders' spectrograms one at a time, the loudest first.

What a recorder heard in a window is a template. Its correlations with the others give a place. The
cells that are coherent with that place are then explained, at every recorder and with their
echoes, and what is left is the next template. That separates birds that sing at once.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from array_triangulation.stft import BIN_HZ, HOP_S
from array_triangulation.time_differences.correlation import Correlation, Template
from array_triangulation.time_differences.multilateration import Recorders
from array_triangulation.time_differences.search import Match, Neighbourhood
from array_triangulation.time_differences.spectrograms import Spectrograms
from audition_core.typing import Array

WINDOW_S = 1.0
SURE = 0.5
"""A fix with this score explains its cells."""
_LEAST_SCORE = 0.3
_LEAST_CELLS = 25
_LEFT = 0.06  # Of what a recorder heard. Less is crumbs of the placed sounds, or louder elsewhere.
_HISTORY, _OVER_CLUTTER = 7, 1.3  # Windows, and how far a sound must stand out from their median.
_MOST_BINS, _FAINT_BIN = 100, 0.02  # That is against the loudest bin.
_PAUSE, _QUIET = 10, 0.1  # Frames, and their loudness against that of the loudest.
_TRIES = 3  # For one recorder in one window.
_LONGEST_DETECTION_S = 3.0
_PLAIN, _MANY = 6.0, 6  # A clarity, and recorders.
_GOOD = 0.7
SAME_M = 1.5
"""Sounds that are nearer to each other are one."""
_SPECK = 0.03  # Of a fix's coherent cells: so few, apart from the rest, are chance.


def fix_row(recorders: int) -> np.dtype[np.void]:
    """A sound in one window. Times are those at the `loudest` recorder; the rest is as `Match`.

    The arrivals are NaN where they do not fit. `given_s` are the ends of its detection, or NaN.
    """
    return np.dtype(
        [
            *((name, "f8") for name in ("start_s", "end_s")),
            *((name, "f4") for name in ("score", "weight", "low_hz", "high_hz")),
            ("position_m", "f8", 3),
            ("loudest", "u1"),
            ("given_s", "f8", 2),
            *((name, "f4", recorders) for name in ("arrivals_m", "peak_sigmas_m", "tops_m")),
        ]
    )


@dataclass(frozen=True)
class _Box:
    recorder: int
    frames: slice
    bins: slice
    given: bool = False


class Separation:
    """Among the `usable` recorders. Sounds are looked for up to `range_m` beyond them."""

    def __init__(
        self, heard: Spectrograms, recorders: Recorders, usable: Array, range_m: float
    ) -> None:
        self._heard, self._recorders, self._usable = heard, recorders, usable
        self._range_m = range_m
        self._neighbourhoods: dict[int, Neighbourhood] = {}
        self._clutter = [deque([0.0] * _HISTORY, _HISTORY) for _ in usable]
        """What each recorder has lately had left unexplained, as of a stream's bubbles."""
        self.shared = np.zeros(2, int)
        """How many windows' loudest sounds many recorders heard plainly, and were placed."""

    def fixes(self, start_s: float, end_s: float, detections: Array) -> Array:
        """Rows of `fix_row`: first for the `detections`, and then for all else between the times.

        Those have `array`, `start_s`, `end_s`, `low_hz` and `high_hz`.
        """
        rows = list(self._in_turn(list(self._detected(detections, start_s, end_s))))
        # The window before the start is there to explain the echoes of its sounds.
        windows = self._frames(start_s - WINDOW_S, start_s, WINDOW_S)
        for frames in windows + self._frames(start_s, end_s, WINDOW_S):
            boxes = [_Box(r, frames, slice(0, None)) for r in np.flatnonzero(self._usable).tolist()]
            rows += self._in_turn(boxes)
        fixes = np.sort(np.array(rows, fix_row(len(self._usable))), order="start_s")
        return fixes[fixes["end_s"] > start_s]

    def _frames(self, start_s: float, end_s: float, longest_s: float) -> list[slice]:
        edges_s = np.linspace(start_s, end_s, int(np.ceil((end_s - start_s) / longest_s - 0.1)) + 1)
        edges = np.rint((edges_s - self._heard.start_s) / HOP_S).astype(int).tolist()
        return [slice(*pair) for pair in pairwise(edges)]

    def _detected(self, detections: Array, start_s: float, end_s: float) -> Iterator[_Box]:
        for row in detections[self._usable[detections["array"]]]:
            times_s = np.clip([row["start_s"], row["end_s"]], start_s, end_s)
            bins = slice(*np.searchsorted(self._heard.hz, [row["low_hz"], row["high_hz"]]).tolist())
            longest_s = min(_LONGEST_DETECTION_S, max(times_s[1] - times_s[0], HOP_S))
            for frames in self._frames(times_s[0], times_s[1], longest_s):
                yield _Box(int(row["array"]), frames, bins, given=True)

    def _in_turn(self, boxes: Sequence[_Box]) -> Iterator[tuple[object, ...]]:
        for rank, box in enumerate(sorted(boxes, key=self._left, reverse=True)):
            yield from self._in_box(box, loudest=not rank)
            if not box.given:
                self._clutter[box.recorder].append(self._left(box))

    def _left(self, box: _Box) -> float:
        return float(self._heard.unexplained(box.recorder, box.frames, box.bins).sum())

    def _in_box(self, box: _Box, loudest: bool) -> Iterator[tuple[object, ...]]:
        places_m: list[Array] = []
        clutter = 0 if box.given else _OVER_CLUTTER * median(self._clutter[box.recorder])
        if self._left(box) <= clutter:
            return
        frames = box.frames if box.given else self._to_a_pause(box)
        least = max(_LEFT * self._heard.loudness(box.recorder, frames, box.bins), clutter)
        for _ in range(_TRIES):
            loudness = self._heard.unexplained(box.recorder, frames, box.bins)
            mask, by_bin = loudness > 0, loudness.sum(axis=0)
            faint = np.sort(by_bin)[-_MOST_BINS:].min(initial=np.inf), by_bin.max(initial=0)
            mask &= (by_bin >= max(faint[0], _FAINT_BIN * faint[1])) & (mask.sum(axis=0) > 2)
            if by_bin.sum() < least or np.count_nonzero(mask) < _LEAST_CELLS:
                return
            template = Template.of(box.recorder, box.frames.start, box.bins.start, mask)
            near = self._neighbourhood(box.recorder)
            correlation = Correlation(self._heard, template, near.members, near.reach)
            match = near.match(correlation, _LEAST_SCORE)
            plain = np.count_nonzero(correlation.clarity.max(axis=1) > _PLAIN) >= _MANY
            if loudest and plain and not places_m:
                self.shared += 1, bool(match and match.score >= _GOOD)
            if not match:
                return
            others = np.flatnonzero(match.fits)[1:]
            own = correlation.coherent(others, match.arrivals_m[others] / self._recorders.speed_m_s)
            if own.any():
                yield from self._rows(template, own, match, near.members, box)
            if match.score < SURE or not own.any():
                return
            # What is left and still points there is the rest of that sound.
            again = any(np.linalg.norm((at - match.position_m)[:2]) < SAME_M for at in places_m)
            self._explain(template, template.mask if again else own > 0, match.position_m)
            places_m.append(match.position_m)

    def _to_a_pause(self, box: _Box) -> slice:
        """Up to a window longer, since the pieces of a song that is cut are harder to place."""
        start, stop, more = box.frames.start, box.frames.stop, round(WINDOW_S / HOP_S)
        by_frame = self._heard.unexplained(box.recorder, slice(start, stop + more), box.bins).sum(1)
        smooth = np.convolve(by_frame, np.ones(_PAUSE) / _PAUSE, "same")
        paused = smooth[stop - start :] <= _QUIET * smooth[: stop - start].max()
        return slice(start, stop + int(np.r_[paused, True].argmax()))

    def _neighbourhood(self, recorder: int) -> Neighbourhood:
        if recorder not in self._neighbourhoods:
            near = Neighbourhood(self._recorders, recorder, self._usable, self._range_m)
            self._neighbourhoods[recorder] = near
        return self._neighbourhoods[recorder]

    def _explain(self, template: Template, mask: Array, position_m: Array) -> None:
        frames = self._recorders.distances_m(position_m) / self._recorders.speed_m_s / HOP_S
        firsts = template.frame + np.rint(frames - frames[template.recorder]).astype(int)
        self._heard.explain(mask, template.bin, dict(enumerate(firsts.tolist())))

    def _rows(
        self, template: Template, own: Array, match: Match, members: Array, box: _Box
    ) -> Iterator[tuple[object, ...]]:
        """One for each run of the sound's `own` cells (frames, bins) without a pause."""
        columns = np.full((3, len(self._usable)), np.nan)
        arrivals_m = np.where(match.fits, match.arrivals_m, np.nan)
        columns[:, members] = arrivals_m, match.peak_sigmas_m, match.tops_m
        given_s = self._heard.start_s + HOP_S * np.array([box.frames.start, box.frames.stop])
        given_s = given_s if box.given else np.full(2, np.nan)
        frames = np.flatnonzero(own.any(axis=1))
        for run in np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE) + 1):
            by_bin = own[run].sum(axis=0)
            if by_bin.sum() >= _SPECK * own.sum():
                times_s = self._heard.start_s + HOP_S * (template.frame + run[[0, -1]] + [-1, 1])
                bins = np.searchsorted(np.cumsum(by_bin), by_bin.sum() * np.array([0.02, 0.98]))
                band_hz = self._heard.hz[template.bin + bins] + [-BIN_HZ, BIN_HZ]
                source = match.position_m, template.recorder, given_s
                yield *times_s, match.score, by_bin.sum(), *band_hz, *source, *columns
