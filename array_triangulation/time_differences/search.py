"""Which peak of each correlation is the sound's: those that one place explains best.

The steered response power is summed on a coarse grid, with each correlation widened to a cell.
The best few cells each pick their peaks, and a fit to those decides.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from array_triangulation.stft import HOP_S
from array_triangulation.time_differences.correlation import LAG_S, Correlation
from array_triangulation.time_differences.multilateration import GATE, Recorders, solve
from audition_core.geometry import unit_vectors
from audition_core.typing import Array

_NEIGHBOURS = 11
_CELLS = 22  # From a recorder to its middle neighbour.
_LAYERS = np.array([0, 1.5, 3.5, 6, 9, 13])  # In cells.
_FAR_LAYERS = np.array([0, 0.25, 0.45, *[np.nan] * 3])  # Of the range.
_SPARE_S = 0.05
_BEST_CELLS, _TRIED = 300, 12
_CHANCE = 3.5  # The clarity that the highest peak of two unrelated sounds has.
_CLEAR, _FAINT = 4.0, 2.5  # For a peak anywhere, and for one just where a place says.
_MOST_CLARITY, _TELLING = 7.5, 7.0
_LOUD = 8.0  # No recorder has more say than one with a peak this high.
_RIVALLED = 0.5  # Of the highest peak: a lower one is not the sound's.


@dataclass(frozen=True)
class Match:
    """A place, and for the neighbourhood's recorders (n,) when the sound came, and if that `fits`.

    `tops_m` are the arrivals by each one's highest peak; NaN if it has no clear one.
    """

    position_m: Array
    arrivals_m: Array
    peak_sigmas_m: Array
    fits: Array
    tops_m: Array
    score: float


def longest_lag_s(recorders: Recorders) -> float:
    """That any neighbourhood of these recorders may need."""
    return _lag_s(recorders, recorders.distances_m(recorders.places_m).max())


def _lag_s(recorders: Recorders, gap_m: float) -> float:
    return float((1.05 * gap_m + 3 * recorders.sigmas_m.max()) / recorders.speed_m_s + _SPARE_S)


class Neighbourhood:
    """A recorder and the nearest others that are `usable`, and a grid round it out to `range_m`."""

    def __init__(self, recorders: Recorders, first: int, usable: Array, range_m: float) -> None:
        gaps_m = recorders.distances_m(recorders.places_m[first])
        self.members: Array = np.argsort(np.where(usable, gaps_m, np.inf))[: usable.sum()]
        self.members = self.members[: _NEIGHBOURS + 1]
        self._recorders = own = recorders.some(self.members)
        scale_m = float(np.median(gaps_m[self.members[1:]]))
        slack_m = scale_m / _CELLS + 2 * np.hypot(own.sigmas_m.max(), own.sigmas_m[0])
        self._slack = int(np.ceil(slack_m / own.speed_m_s / LAG_S))
        self.reach = int(np.ceil(_lag_s(own, gaps_m[self.members].max()) / HOP_S))
        """The frames by which another may hear a sound earlier or later."""
        self._grid_m = _grid_m(own, scale_m, range_m)
        distances_m = own.distances_m(self._grid_m).T
        lags_s = (distances_m[1:] - distances_m[0]) / own.speed_m_s + (self.reach + 0.5) * HOP_S
        self._lags = np.ascontiguousarray(np.rint(lags_s / LAG_S), np.int16)

    def match(self, correlation: Correlation, least_score: float) -> Match | None:
        """None unless enough recorders have a peak that fits, for that score."""
        own, rows = self._recorders, np.arange(len(self.members))
        tops = correlation.heights.argmax(axis=1)
        clear = correlation.clarity[rows, tops] > _CLEAR
        quorum = min(len(rows), 4)
        if np.count_nonzero(correlation.clarity[1:].max(axis=1) > _CLEAR) < 2:
            return None
        highest = correlation.heights[rows, tops]
        says = (correlation.heights - 1).clip(0) * (_LOUD / highest.clip(_LOUD))[:, None]
        cells, picks = self._candidates(says)
        clarity, heights = correlation.clarity[rows, picks], correlation.heights[rows, picks]
        heard = (clarity > _FAINT) & (heights > _RIVALLED * highest)
        heard[:, 0] = True
        evidence, parts = _evidence(correlation.clarity.max(axis=1)), heights / highest.clip(1)
        if _score(evidence, heard * parts, heard * _evidence(clarity)).max() < least_score:
            return None  # Even if all these peaks fit.
        arrivals_m = correlation.lags_s[picks] * own.speed_m_s
        peaks_m = own.speed_m_s * correlation.widths_s(picks) * _FAINT / clarity.clip(_FAINT)
        sigmas_m = own.arrival_sigmas_m(self._grid_m[cells], peaks_m)
        found = solve(own, arrivals_m, np.where(heard, sigmas_m, np.inf), self._grid_m[cells])
        misses = np.abs(found.misses_m) / sigmas_m
        fits = heard & (misses < GATE)
        merits = np.sum((says[rows, picks] * fits * (1 - (misses / GATE) ** 2 / 2))[:, 1:], axis=1)
        best = int(np.argmax(merits * fits[:, 0]))
        if not fits[best, 0] or fits[best].sum() < quorum:
            return None
        distances_m = own.distances_m(found.points_m[best])
        # One that is nearer than most of those that heard the sound should have heard it too.
        evidence += distances_m <= np.median(distances_m[fits[best]])
        score = float(_score(evidence, (fits * parts)[best], (fits * _evidence(clarity))[best]))
        tops_m = np.where(clear, correlation.lags_s[tops] * own.speed_m_s, np.nan)
        arrivals = arrivals_m[best], peaks_m[best], fits[best], tops_m
        return Match(found.points_m[best], *arrivals, score) if score >= least_score else None

    def _candidates(self, says: Array) -> tuple[Array, Array]:
        """The best cells (K,) that differ in their peaks, and those peaks' lags (K, n)."""
        widened = ndimage.maximum_filter1d(says[1:], 2 * self._slack + 1)
        power = np.zeros(len(self._grid_m), np.float32)
        for own, lags in zip(widened, self._lags, strict=True):
            power += own.take(lags)
        cells = np.argpartition(power, -_BEST_CELLS)[-_BEST_CELLS:]
        cells = cells[np.unique(power[cells], return_index=True)[1][-_TRIED:]]
        lags = self._lags[:, cells].T[..., None] + np.arange(-self._slack, self._slack + 1)
        near = says[np.arange(1, len(says))[:, None], lags]
        picks = lags[..., 0] + near.argmax(axis=2)
        return cells, np.c_[np.full(len(cells), says.shape[1] // 2), picks]


def _evidence(clarity: Array) -> Array:
    return clarity.clip(_CHANCE, _MOST_CLARITY) - _CHANCE


def _score(evidence: Array, explained: Array, support: Array) -> Array:
    """The share of the other recorders' evidence that is explained, and less if there is little."""
    share = explained[..., 1:] @ evidence[1:] / evidence[1:].sum()
    return share**1.5 * (1 - np.exp(-support[..., 1:].sum(axis=-1) / _TELLING))


def _grid_m(recorders: Recorders, scale_m: float, range_m: float) -> Array:
    """Rings round the first recorder. Beyond its neighbours, the range matters ever less."""
    cell_m, centre_m = scale_m / _CELLS, recorders.places_m[0]
    radii_m = [cell_m / 2]
    while radii_m[-1] < range_m + scale_m:
        radii_m.append(radii_m[-1] + cell_m * max(radii_m[-1] / scale_m, 1) ** 2)
    counts = np.ceil(2 * np.pi * np.minimum(radii_m[:-1], 1.5 * scale_m) / cell_m).astype(int)
    out_m = np.repeat(radii_m[:-1], counts)[:, None]
    ground_m = centre_m + out_m * unit_vectors(2 * np.pi * np.cumsum(np.repeat(1 / counts, counts)))
    ground_m[:, 2] = recorders.level_m(ground_m)
    heights_m = np.where(out_m < scale_m, cell_m * _LAYERS, out_m * _FAR_LAYERS)
    points, layers = np.nonzero(np.isfinite(heights_m))
    return ground_m[points] + heights_m[points, layers, None] * [0, 0, 1]
