"""How well the bearings of a season's sounds meet under a layout, and its best poses.

A place's misses, less the two that its position absorbs, are taken to follow Student's t with a
scale that is fitted too. So no bearing error is assumed, and false matches count for little.
Birds return to their perches, so a layout also gains where it shows that a place, which only one
array hears from a new direction, is a known perch.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from array_triangulation.survey.season.layouts.layout import Layout
from audition_core.geometry import wrap
from audition_core.typing import Array

_TAILS = 3.0  # Student's degrees of freedom.
_SCALES = 0.4 * 1.15 ** np.arange(30)  # Of the bearings' own standard deviations.
_FALSE_MATCH = 6.0  # The cost, for each freedom, of bearings that are not one sound's.
_SAME_PLACE = np.radians(3)
_SAME_BEARING = np.radians(1.5)
_REGULAR = 3  # Visits, which make a place a perch.
_PERCH_ODDS = 300.0  # For the return to a site's only perch, against a chance place so near it.
_NEAREST_M = 0.5
_STEPS = 12


@dataclass(frozen=True)
class Crossing:
    """The best points (N, 2), their information (N, 2, 2), and each place's χ² (N,).

    `misses` (N, A) are in standard deviations, and `slopes` (N, A, 3) are theirs by each pose.
    """

    points_m: Array
    information: Array
    squares: Array
    misses: Array
    slopes: Array


@dataclass(frozen=True)
class Fit:
    """`cost` is a negative log posterior, and `covariance` (P, P) that of the layout's values."""

    layout: Layout
    cost: float
    scale: float
    covariance: Array


class Bundle:
    """The `azimuths` (N, A) of places, NaN where unheard, in the order of their `sessions` (N,)."""

    def __init__(self, sessions: Array, azimuths: Array, sigmas: Array) -> None:
        self.sessions, self.heard = sessions, np.isfinite(azimuths)
        self.azimuths = np.nan_to_num(azimuths)
        self.precisions = np.nan_to_num(1 / sigmas) * self.heard
        self.freedoms = self.heard.sum(axis=1) - 2
        # A perch has the same errors every day, so all its visits together count once.
        visits = np.array([np.sum(self._differences(own, _SAME_PLACE) == 0) for own in azimuths])
        self.weights = 1 / visits
        regular = np.flatnonzero(visits >= _REGULAR)
        self._odds = _PERCH_ODDS / max(self.weights.sum(), 1)
        self._returns = np.reshape([*self._twins(azimuths, regular)], (-1, 2)).astype(int).T

    def crossing(self, layout: Layout, without: int | None = None) -> Crossing:
        """Of all the arrays' bearings, or `without` one array's."""
        poses = layout.poses[self.sessions]
        signs = 1 - 2 * layout.mirrored[layout.stances[self.sessions]]
        angles = signs * self.azimuths + poses[..., 2]
        precisions = self.precisions * (np.arange(angles.shape[1]) != without)
        across = np.stack([-np.sin(angles), np.cos(angles)], axis=2)
        levels_m, ranges_m = np.sum(across * poses[..., :2], axis=2), np.ones_like(angles)
        for _ in range(3):
            weighted = across * (precisions / ranges_m)[..., None] ** 2
            information = weighted.swapaxes(1, 2) @ across + 1e-9 * np.eye(2)
            points_m = np.linalg.solve(information, weighted.swapaxes(1, 2) @ levels_m[..., None])
            offsets_m = points_m.swapaxes(1, 2) - poses[..., :2]
            ranges_m = np.hypot(offsets_m[..., 0], offsets_m[..., 1]).clip(_NEAREST_M)
        ahead_m = offsets_m[..., 0] * across[..., 1] - offsets_m[..., 1] * across[..., 0]
        # Lines that are nearly parallel meet far behind as easily as far ahead.
        far = ranges_m.min(axis=1) > 5 * np.ptp(poses[0, :, :2], axis=0).max()
        behind = ((ahead_m < -_NEAREST_M) & (precisions > 0)).any(axis=1) & ~far
        gains = precisions / ranges_m
        misses = np.sum(offsets_m * across, axis=2) * gains
        slopes = -np.dstack([across, ahead_m]) * gains[..., None]
        squares = np.where(behind, np.inf, np.sum(misses**2, axis=1))
        return Crossing(points_m[..., 0], information, squares, misses, slopes)

    def costs(self, squares: Array, scale: float | Array) -> Array:
        """Of each place (..., N), given its χ²."""
        tails = (_TAILS + self.freedoms) / 2 * np.log1p(squares / (_TAILS * scale**2))
        true = tails + self.freedoms * np.log(scale)
        return -self.weights * np.logaddexp(-true, -_FALSE_MATCH * self.freedoms)

    def by_session(self, costs: Array, sessions: int) -> Array:
        """The sums (..., sessions) of `costs` (..., N)."""
        totals = np.cumsum(np.insert(costs, 0, 0, axis=-1), axis=-1)
        return np.diff(totals[..., np.searchsorted(self.sessions, np.arange(sessions + 1))])

    def fit(self, layout: Layout) -> Fit:
        """Reweighted Gauss-Newton steps, halved where they overshoot."""
        crossing, cost, scale = self._judged(layout)
        for _ in range(_STEPS):
            normal, gradient = self._normal_equations(layout, crossing, scale)
            step = np.linalg.solve(normal, -gradient) * layout.sigmas
            for share in 1, 0.5, 0.1:
                moved = replace(layout, values=layout.values + share * step)
                if (judged := self._judged(moved))[1] < cost:
                    break
            else:
                break
            layout, before, (crossing, cost, scale) = moved, cost, judged
            if before - cost < 0.02:
                break
        covariance = np.linalg.inv(normal) * np.outer(layout.sigmas, layout.sigmas)
        return Fit(layout, cost - self._bonus(crossing, scale), scale, covariance)

    def _differences(self, azimuths: Array, within: float) -> Array:
        """In how many arrays each place (N,) differs from one; all, if under three heard both."""
        apart = np.where(self.heard, np.abs(wrap(self.azimuths - azimuths)), np.nan)
        shared = np.isfinite(apart).sum(axis=1)
        return np.where(shared >= 3, np.sum(apart > within, axis=1), len(azimuths))

    def _twins(self, azimuths: Array, regular: Array) -> Iterator[tuple[int, int]]:
        """Places that differ from a perch in one array alone, and that perch."""
        for place, own in enumerate(azimuths if len(regular) else ()):
            one = (self._differences(own, _SAME_BEARING) == 1)[regular]
            if (one := one & (self._differences(own, 2 * _SAME_PLACE) == 1)[regular]).any():
                yield place, regular[one][self.weights[regular[one]].argmin()]

    def _bonus(self, crossing: Crossing, scale: float) -> float:
        places, perches = self._returns
        apart_m = crossing.points_m[places] - crossing.points_m[perches]
        squares = np.einsum("ni,nij,nj->n", apart_m, crossing.information[perches], apart_m)
        near = np.exp(-squares / max(scale, 1) / 2) * np.isfinite(crossing.squares[places])
        return float(self.weights[places] @ np.log1p(self._odds * near))

    def _judged(self, layout: Layout) -> tuple[Crossing, float, float]:
        crossing = self.crossing(layout)
        costs = self.costs(crossing.squares, _SCALES[:, None]).sum(axis=1)
        prior = np.sum(((layout.values - layout.means) / layout.sigmas) ** 2) / 2
        scale = float(_SCALES[costs.argmin()])
        return crossing, float(costs.min() + prior), scale

    def _normal_equations(
        self, layout: Layout, crossing: Crossing, scale: float
    ) -> tuple[Array, Array]:
        """In units of the priors' deviations, with the points eliminated (Schur's complement)."""
        trust = self.weights * (_TAILS + self.freedoms) / (_TAILS * scale**2 + crossing.squares)
        columns = layout.columns[layout.stances[self.sessions]]
        root = np.sqrt(trust)[:, None, None]
        slopes = root * crossing.slopes * layout.sigmas[columns]
        count, arrays, _ = columns.shape
        starts = 3 * np.arange(count * arrays + 1)
        shape = count * arrays, len(layout.values)
        jacobian = sparse.csr_array((slopes.ravel(), columns.ravel(), starts), shape)
        # What a shift of each point can absorb: an orthonormal basis of its own slopes.
        bases = np.linalg.qr(crossing.slopes[..., :2])[0]
        places = np.repeat(2 * np.arange(count), 2 * arrays) + np.tile([0, 1], count * arrays)
        starts, shape = 2 * np.arange(count * arrays + 1), (count * arrays, 2 * count)
        points = sparse.csr_array((bases.ravel(), places, starts), shape)
        absorbed = (points.T @ jacobian).toarray()
        misses = (root[..., 0] * crossing.misses).ravel()
        normal = (
            (jacobian.T @ jacobian).toarray() - absorbed.T @ absorbed + np.eye(absorbed.shape[1])
        )
        gradient = jacobian.T @ misses - absorbed.T @ (points.T @ misses)
        return normal, gradient + (layout.values - layout.means) / layout.sigmas
