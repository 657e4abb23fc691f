"""Cuts the arrays' DoA rows into common windows of time."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from array_triangulation.doa_table import DOA_ROW
from array_triangulation.fusion.bearings import Window
from array_triangulation.stft import STEP_S
from audition_core.typing import Array

_EARLY_S = 1e-3  # Keeps rows that are stamped right on a window's edge off it.
_BATCH = 200  # Bearings, whose work takes far longer than their way to another process.


class Windows:
    """One begins every `hop_s`, and is `overlap_s` longer for a sound to reach all the arrays.

    On a wide site they begin less often, or each sound would be crossed many times over.
    """

    def __init__(self, hop_s: float, overlap_s: float) -> None:
        self._hop_s = hop_s = max(hop_s, STEP_S * (overlap_s / 2 // STEP_S))
        self._duration_s = hop_s + STEP_S * math.ceil(overlap_s / STEP_S)
        self._rows: list[Array] = [np.zeros(0, DOA_ROW)]
        self._arrays: list[Array] = [np.zeros(0, np.int32)]
        self._next = -math.inf

    def add(self, array: int, rows: Array) -> None:
        """Rows in any order. Those of windows that have been taken are ignored."""
        self._rows.append(rows)
        self._arrays.append(np.full(len(rows), array, np.int32))

    def take(self, until_s: float, stride: int = 1) -> list[Window]:
        """The windows that end by `until_s` and that two arrays have a part in: one in `stride`."""
        rows, arrays = np.concatenate(self._rows), np.concatenate(self._arrays)
        order = np.argsort(rows["time_s"], kind="stable")
        rows, arrays = rows[order], arrays[order]
        times_s, spans = rows["time_s"] + _EARLY_S, []
        while (first := np.searchsorted(times_s, self._next * self._hop_s)) < len(rows):
            index = max(self._next, (times_s[first] - self._duration_s) // self._hop_s + 1)
            start_s = index * self._hop_s
            if start_s + self._duration_s > until_s + _EARLY_S:
                break
            own = slice(first, np.searchsorted(times_s, start_s + self._duration_s))
            if (arrays[own] != arrays[first]).any():
                spans.append((start_s, own))
            self._next = index + 1
        self._rows, self._arrays = [rows[first:]], [arrays[first:]]
        return [
            Window.of(s, self._duration_s, rows[own], arrays[own]) for s, own in spans[::stride]
        ]


def in_batches(windows: Sequence[Window]) -> list[list[Window]]:
    """For workers to share."""
    batches = np.cumsum([len(window.bearings) for window in windows]) // _BATCH
    return [[windows[n] for n in own] for _, own in groupby(range(len(windows)), batches.item)]
