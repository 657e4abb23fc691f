"""Guesses at what happened to the arrays, and when: each is a layout with one mishap more."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from array_triangulation.survey.season.layouts.bundle import Bundle, Crossing, Fit
from array_triangulation.survey.season.layouts.layout import PLACE, POSE, YAW, Layout
from audition_core.geometry import wrap
from audition_core.typing import Array

_TURNS = np.radians(np.arange(-180, 180, 4))
_RESECTIONS, _RESECTED_PLACES, _NEIGHBOURS = 60, 5, 15
_SUSPECTS = 4
_SLIGHT = 0.3  # A gain for each place, which over a whole season would outweigh one bad day.


def proposals(bundle: Bundle, fit: Fit, rng: np.random.Generator) -> Iterator[Layout]:
    """For the most suspect arrays: turned, mirrored or moved; swapped; and all turned at once."""
    layout, arrays = fit.layout, range(fit.layout.stances.shape[1])
    suspects = [_Suspect(bundle, fit, array) for array in arrays]
    found = [[own.turned(), own.moved(rng)] for own in suspects]
    order = sorted(arrays, key=lambda array: -max(gain for gain, *_ in found[array]))[:_SUSPECTS]
    for array in order:
        for parts, (_, sessions, pose, mirrored) in zip((YAW, PLACE), found[array], strict=True):
            like = int(layout.stances[sessions.start, array])
            for new in parts, POSE:
                yield layout.changed(sessions, array, like, new, pose, mirrored)
        if len(own := np.unique(layout.stances[:, array])) == 1:  # Misplaced in the site file.
            pose = layout.poses[0, array]
            yield layout.changed(slice(None), array, own[0], PLACE, pose, layout.mirrored[own[0]])
    now = bundle.costs(bundle.crossing(layout).squares, fit.scale)
    for one, other in combinations(order, 2):
        swapped = _swapped(layout, slice(None), one, other)
        gains = now - bundle.costs(bundle.crossing(swapped).squares, fit.scale)
        _, sessions, _ = _best_run(bundle.by_session(gains[None], len(layout.stances)))
        yield _swapped(layout, sessions, one, other)
        yield swapped
    runs = [run for array in order for _, run, *_ in found[array]]
    firsts = {end for run in runs for end in (run.start, run.stop)}
    firsts |= {*np.flatnonzero(np.diff(layout.stances, axis=0).any(axis=1)) + 1}
    for first in sorted(firsts - {0, len(layout.stances)}):
        yield _all_turned(layout, first)


def _all_turned(layout: Layout, first: int) -> Layout:
    """Each array until its next change, as at a visit to change the batteries."""
    for array, own in enumerate(layout.stances.T):
        sessions = (own == own[first]) & (np.arange(len(own)) >= first)
        like = own[first - 1]
        pose = layout.values[layout.columns[like]]
        layout = layout.changed(sessions, array, like, YAW, pose, layout.mirrored[like])
    return layout


class _Suspect:
    """One array's bearings, against where the others place each sound."""

    def __init__(self, bundle: Bundle, fit: Fit, array: int) -> None:
        self._bundle, self._fit, self._array = bundle, fit, array
        self._others: Crossing = bundle.crossing(fit.layout, without=array)
        self._usable = bundle.heard[:, array] & np.isfinite(self._others.squares)
        self._spreads = np.linalg.inv(self._others.information)
        stances = fit.layout.stances[bundle.sessions, array]
        self._poses = fit.layout.values[fit.layout.columns[stances]]
        self._now = self._costs(self._poses.T, fit.layout.mirrored[stances])

    def turned(self) -> tuple[float, slice, Array, bool]:
        """The best gain, its sessions, the pose, and whether that is mirrored."""
        yaws, mirrored = np.tile(_TURNS, 2), np.repeat([False, True], len(_TURNS))
        x_m, y_m, _ = self._poses.T
        gain, sessions, best = self._best(self._costs([x_m, y_m, yaws[:, None]], mirrored[:, None]))
        place_m = self._fit.layout.poses[sessions.start, self._array, :2]
        return gain, sessions, np.r_[place_m, yaws[best]], bool(mirrored[best])

    def moved(self, rng: np.random.Generator) -> tuple[float, slice, Array, bool]:
        """The same, of poses that are resected from a few places heard at about the same time."""
        usable = np.flatnonzero(self._usable)
        if len(usable) < _RESECTED_PLACES:
            return self.turned()
        width = min(_NEIGHBOURS, len(usable))
        firsts = rng.integers(len(usable) - width + 1, size=(_RESECTIONS, 1))
        picks = usable[firsts + rng.random((_RESECTIONS, width)).argsort()[:, :_RESECTED_PLACES]]
        mirrored = np.arange(_RESECTIONS) % 4 == 3
        azimuths = self._bundle.azimuths[picks, self._array] * (1 - 2 * mirrored[:, None])
        poses = _resected(self._others.points_m[picks], azimuths)
        gain, sessions, best = self._best(self._costs(poses.T[..., None], mirrored[:, None]))
        return gain, sessions, poses[best], bool(mirrored[best])

    def _best(self, costs: Array) -> tuple[float, slice, int]:
        gains = (self._now - costs - _SLIGHT * self._bundle.weights) * self._usable
        return _best_run(self._bundle.by_session(gains, len(self._fit.layout.stances)))

    def _costs(self, poses: Iterable[Array], mirrored: Array) -> Array:
        x_m, y_m, yaws = poses
        dx, dy = self._others.points_m[:, 0] - x_m, self._others.points_m[:, 1] - y_m
        azimuths = self._bundle.azimuths[:, self._array] * (1 - 2 * mirrored)
        (xx, xy), (_, yy) = self._spreads.transpose(1, 2, 0)
        variances = (xx * dy**2 - 2 * xy * dx * dy + yy * dx**2) / (dx**2 + dy**2 + 1e-6) ** 2
        variances += (self._bundle.precisions[:, self._array] + 1e-9) ** -2.0
        squares = wrap(np.arctan2(dy, dx) - yaws - azimuths) ** 2 / variances
        return self._bundle.costs(self._others.squares + squares, self._fit.scale)


def _resected(points_m: Array, azimuths: Array) -> Array:
    """The poses (n, 3) from which points (n, k, 2) have those azimuths, as a linear problem."""
    centres_m = np.median(points_m, axis=1, keepdims=True)
    x, y = np.moveaxis(points_m - centres_m, 2, 0)
    cos, sin = np.cos(azimuths), np.sin(azimuths)
    rows = np.stack([y * cos - x * sin, -x * cos - y * sin, sin, cos], axis=2)
    null = np.linalg.svd(rows / np.linalg.norm(rows, axis=2, keepdims=True))[2][:, -1]
    c, s, u, v = null.T / (np.hypot(null[:, 0], null[:, 1]) + 1e-12)
    x_m, y_m = u * c + v * s, u * s - v * c
    turns = np.exp(1j * (np.arctan2(y - y_m[:, None], x - x_m[:, None]) - azimuths))
    return np.c_[np.c_[x_m, y_m] + centres_m[:, 0], np.angle(turns.sum(axis=1))]


def _best_run(gains: Array) -> tuple[float, slice, int]:
    """Of `gains` (n, sessions), the largest sum over a run of sessions, that run, and its row."""
    totals = np.cumsum(np.insert(gains, 0, 0, axis=1), axis=1)
    sums = totals[:, 1:] - np.minimum.accumulate(totals, axis=1)[:, :-1]
    row, last = map(int, np.unravel_index(sums.argmax(), sums.shape))
    return float(sums[row, last]), slice(int(totals[row, : last + 1].argmin()), last + 1), row


def _swapped(layout: Layout, sessions: slice, one: int, other: int) -> Layout:
    ones, others = layout.stances[sessions, one], layout.stances[sessions, other]
    return layout.assigned(sessions, one, others).assigned(sessions, other, ones)
