"""Joins the fixes of successive windows into sound events, and places each from all its fixes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from array_triangulation.fusion.triangulation import Place
from array_triangulation.time_differences.adjustment import clock_errors_m
from array_triangulation.time_differences.multilateration import (
    GATE,
    Recorders,
    place_of,
)
from array_triangulation.time_differences.separation import SAME_M, SURE
from audition_core.typing import Array

_SWAY_M = 0.3  # By which an arrival changes within a song.
_MOST = 0.7  # The share of arrivals that must agree.
_ABUTTING_S = 0.15
_MOST_FIXES = 50
_BATCH = 200  # Events, over which a clock's error is taken to hold.


@dataclass(frozen=True)
class Sound:
    """`heard_by` (R,) are the recorders whose arrivals fit. Times are those at the `loudest`."""

    start_s: float
    end_s: float
    place: Place
    score: float
    heard_by: Array
    loudest: int
    band_hz: tuple[float, float]


class _Event:
    def __init__(self, first: Array, recorders: Recorders) -> None:
        self._recorders, self._fixes = recorders, [first]
        self.start_s, self.end_s = float(first["start_s"]), float(first["end_s"])
        self.sure = bool(first["score"] >= SURE)
        self.given_until_s = float(first["given_s"][1])

    def add(self, fix: Array) -> None:
        """Only the weightiest are kept, however long the bird sings."""
        self._fixes = sorted([*self._fixes, fix], key=_weight, reverse=True)[:_MOST_FIXES]
        self.start_s = min(self.start_s, float(fix["start_s"]))
        self.end_s = max(self.end_s, float(fix["end_s"]))
        self.given_until_s = float(np.fmax(self.given_until_s, fix["given_s"][1]))

    def agrees(self, fix: Array) -> bool:
        """By place; or by the arrivals themselves, in which the recorders' errors cancel."""
        best, heard = self._fixes[0], np.isfinite(fix["arrivals_m"])
        if np.linalg.norm((fix["position_m"] - best["position_m"])[:2]) < SAME_M:
            return True
        unknown_m = self._recorders.sigmas_m * np.isnan(best["arrivals_m"])
        sigmas_m = np.hypot(np.hypot(_SWAY_M, unknown_m), fix["peak_sigmas_m"])
        sigmas_m = np.hypot(sigmas_m, np.nan_to_num(best["peak_sigmas_m"]))
        return bool(np.mean((np.abs(self._changes_m(fix)) < GATE * sigmas_m)[heard]) >= _MOST)

    def pooled(self) -> tuple[Array, Array, Array]:
        """The weighted medians of the arrivals (R,), their peaks' sigmas, and a rough place."""
        fixes = np.array(self._fixes)
        heard = np.isfinite(fixes["arrivals_m"])
        changes_m = np.array([self._changes_m(fix) for fix in fixes])
        order = np.argsort(changes_m, axis=0)
        weights = np.cumsum(np.take_along_axis(heard * _weight(fixes)[:, None], order, 0), axis=0)
        middles = np.take_along_axis(order, (weights >= weights[-1] / 2).argmax(axis=0)[None], 0)
        arrivals_m = self._expected_m() + np.take_along_axis(changes_m, middles, 0)[0]
        peaks_m = np.where(heard, fixes["peak_sigmas_m"], np.inf).min(axis=0)
        return arrivals_m, peaks_m, fixes[0]["position_m"]

    def sound(self, place: Place, heard_by: Array) -> Sound:
        """At that place."""
        fixes = np.array(self._fixes)
        main = fixes[_weight(fixes) >= _weight(fixes[0]) / 4]
        band_hz = float(main["low_hz"].min()), float(main["high_hz"].max())
        score, loudest = float(fixes["score"].max()), int(fixes[0]["loudest"])
        return Sound(self.start_s, self.end_s, place, score, heard_by, loudest, band_hz)

    def _expected_m(self) -> Array:
        """The best fix's arrivals, and where it has none, those of its place."""
        best = self._fixes[0]
        distances_m = self._recorders.distances_m(best["position_m"])
        distances_m += _middle(best["arrivals_m"] - distances_m)
        return np.where(np.isnan(best["arrivals_m"]), distances_m, best["arrivals_m"])

    def _changes_m(self, fix: Array) -> Array:
        changes_m = fix["arrivals_m"] - self._expected_m()
        return changes_m - _middle(changes_m)


def _middle(values: Array) -> float:
    """As `nanmedian`, which is slow for so few."""
    known = np.sort(values[np.isfinite(values)])
    return float(known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2


def _weight(fixes: Array) -> Array:
    return fixes["weight"] * fixes["score"] ** 4


def sounds(fixes: Iterable[Array], recorders: Recorders, pause_s: float) -> Iterator[Sound]:
    """From rows of `fix_row` in order of time, with the clocks' small errors taken out."""
    events = _events(fixes, recorders, pause_s)
    while batch := list(islice(events, _BATCH)):
        arrivals_m, peaks_m, near_m = _pooled(batch, recorders)
        sure = np.array([event.sure for event in batch])
        arrivals_m -= clock_errors_m(recorders, arrivals_m[sure], peaks_m[sure], near_m[sure])
        for index, event in enumerate(batch):
            own = np.isfinite(arrivals_m[index])
            measured_m = arrivals_m[index, own], peaks_m[index, own]
            yield event.sound(place_of(recorders.some(own), *measured_m, near_m[index]), own)


def sure_arrivals(fixes: Iterable[Array], recorders: Recorders, pause_s: float) -> list[Array]:
    """Of the sure events: the arrivals (K, R), their peaks' sigmas, and rough places (K, 3)."""
    return _pooled([event for event in _events(fixes, recorders, pause_s) if event.sure], recorders)


def _pooled(events: list[_Event], recorders: Recorders) -> list[Array]:
    count = len(recorders.sigmas_m)
    rows = np.reshape([np.concatenate(event.pooled()) for event in events], (-1, 2 * count + 3))
    return np.split(rows, [count, 2 * count], axis=1)


def _events(fixes: Iterable[Array], recorders: Recorders, pause_s: float) -> Iterator[_Event]:
    """A pause ends an event, as does a gap between detections, but not a classifier's next window.

    A doubtful fix bridges no pause.
    """
    events: list[_Event] = []
    for fix in fixes:
        yield from (event for event in events if fix["start_s"] - event.end_s > pause_s)
        events = [event for event in events if fix["start_s"] - event.end_s <= pause_s]
        own = next((event for event in reversed(events) if event.agrees(fix)), None)
        sure = fix["score"] >= SURE
        if not own or (sure and fix["given_s"][0] - own.given_until_s > _ABUTTING_S):
            events.append(_Event(fix, recorders))
        elif own.sure == sure:
            own.add(fix)
        elif sure:
            events[events.index(own)] = _Event(fix, recorders)
    yield from events
