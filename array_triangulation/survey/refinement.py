"""Refines the arrays' headings and places so that the bearings of each sound meet.

It is a bundle adjustment with the site file as its prior. Each sound's position is solved inside
the residual, so only the poses are parameters. What the sounds cannot tell stays in the covariance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy.optimize import least_squares
from scipy.special import chdtri

from array_triangulation.site_file.poses import Poses
from audition_core.geometry import wrap
from audition_core.typing import Array

INCONSISTENT = "the arrays' bearings are inconsistent with the site file"
_FITS = 3.0  # Standard deviations.
_SURPRISE = 4.0
_MOST = 0.7  # The share of places that must fit.
_CONVINCING = 8  # Places, to overrule the site file.
_TELLING = 5  # Places, to confirm it. Swapped cards can pass with one, or two close together.
_FALSE_ALARMS = 1e-3
_TURNS = np.radians(np.arange(0, 360, 5))


class SiteCheck(Enum):
    """Whether the arrays' bearings agree with the site file."""

    CONSISTENT = "consistent"
    WEAK = "weak"  # They do, but from so few places that wrong poses might too.
    CORRECTED = "corrected"  # They do once an array is turned or moved.
    INCONSISTENT = "inconsistent"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Refinement:
    """The poses to use, how many distinct places they rest on, and what is wrong with the site."""

    poses: Poses
    places: int = 0
    faults: Sequence[str] = ()
    check: SiteCheck = SiteCheck.UNCHECKED
    caveats: Sequence[str] = ()
    """Warnings that do not put the site file in doubt."""


def refine(given: Poses, names: Sequence[str], azimuths: Array, sigmas: Array) -> Refinement:
    """From what `matched_bearings` gives."""
    count = len(azimuths)
    if not count:
        return Refinement(given)
    bundle = _Bundle(azimuths, sigmas)
    if len(given) == 2:  # Any two lines meet, so all that can be checked is on which side.
        if count < _CONVINCING or bundle.share(given) >= 1 - _MOST:
            return Refinement(given)
        return _inconsistent(given, "most bearings of one sound do not cross; check the headings")
    poses, fault = bundle.adjusted(given), "the bearings of one sound do not meet in one place"
    suspect = bundle.share(poses) < _MOST or _surprises(given, poses, names)
    if suspect and count >= _CONVINCING:
        index, mirrored, turned = _culprit(given, azimuths, sigmas)
        if turned and mirrored:
            fault = f"array {names[index]} hears a mirror image; check the order of its microphones"
        poses = turned if turned and not mirrored else poses
    surprises = _surprises(given, poses, names)
    if bundle.share(poses) >= _MOST:
        if count >= _CONVINCING:
            check = SiteCheck.CORRECTED if surprises else SiteCheck.CONSISTENT
            return Refinement(poses, count, surprises, check)
        if not surprises and _plausible(given, poses, azimuths):
            check = SiteCheck.CONSISTENT if count >= _TELLING else SiteCheck.WEAK
            return Refinement(poses, count, [], check)
    # Nothing is mended, so the poses are taken to be as wrong as the bearings show.
    miss = np.median(np.abs(bundle.misses(given)[0]).max(axis=1))
    variances = np.tile([0, 0, min(2 * miss, np.pi / 4) ** 2], len(given))
    return _inconsistent(replace(given, covariance=given.covariance + np.diag(variances)), fault)


def _inconsistent(poses: Poses, cause: str) -> Refinement:
    fault = f"{INCONSISTENT}: {cause}. The positions cannot be trusted until that is corrected"
    return Refinement(poses, 0, [fault], SiteCheck.INCONSISTENT)


def _plausible(given: Poses, poses: Poses, azimuths: Array) -> bool:
    """A χ² test of all the corrections, since few places let one error spread over the arrays."""
    steps = np.c_[(poses.places_m - given.places_m)[:, :2], wrap(poses.yaws - given.yaws)]
    freedoms = min(np.isfinite(azimuths).sum() - 2 * len(azimuths), steps.size)
    return bool(np.sum((steps / (given.sigmas + 1e-6)) ** 2) < chdtri(freedoms, _FALSE_ALARMS))


def _surprises(given: Poses, poses: Poses, names: Sequence[str]) -> list[str]:
    turns = wrap(poses.yaws - given.yaws)
    shifts_m = np.linalg.norm(poses.places_m - given.places_m, axis=1)
    limits = _SURPRISE * given.sigmas + 1e-6
    return [
        f"array {name} is turned by {np.degrees(turn):+.0f}° and {shift_m:.1f} m away from what "
        "the site file says; the positions use the corrected pose"
        for name, turn, shift_m, limit in zip(names, turns, shifts_m, limits, strict=True)
        if abs(turn) > limit[2] or shift_m > limit[0]
    ]


def _culprit(given: Poses, azimuths: Array, sigmas: Array) -> tuple[int, bool, Poses | None]:
    """The array that, turned and perhaps mirrored, makes the bearings meet, and the poses then."""
    best: tuple[int, bool, Poses | None] = (0, False, None)
    best_share = _MOST
    for index, own in enumerate(np.eye(len(given))):
        for mirrored in False, True:
            bundle = _Bundle(azimuths * (1 - 2 * own * mirrored), sigmas)
            starts = [replace(given, yaws=given.yaws + turn * own) for turn in _TURNS]
            start = max(starts, key=lambda poses: np.sum(1 / (1 + (bundle.sizes(poses) / 5) ** 2)))
            if bundle.share(start, 5) >= _MOST / 2:
                poses = bundle.adjusted(start)
                if (share := bundle.share(poses)) > best_share:
                    best, best_share = (index, mirrored, poses), share
    return best


class _Bundle:
    def __init__(self, azimuths: Array, sigmas: Array) -> None:
        self._heard = np.isfinite(azimuths)
        self._azimuths = np.nan_to_num(azimuths)
        self._weights = np.nan_to_num(1 / sigmas)
        self._freedoms = (self._heard.sum(axis=1) - 2).clip(1)

    def misses(self, poses: Poses) -> tuple[Array, Array]:
        """The angles (N, A) by which the lines miss their best point, and if that lies behind."""
        angles = self._azimuths + poses.yaws
        along = np.stack([np.cos(angles), np.sin(angles)], axis=2)
        across, origins_m = along[..., ::-1] * [-1, 1], poses.places_m[:, :2]
        origins_m = origins_m - origins_m.mean(axis=0)
        levels_m, distances_m = np.sum(across * origins_m, axis=2), np.ones_like(angles)
        for _ in range(3):
            weighted = across * (self._weights / distances_m)[..., None] ** 2
            normal = np.einsum("nai,naj->nij", weighted, across) + 1e-9 * np.eye(2)
            points_m = np.linalg.solve(
                normal, np.einsum("nai,na->ni", weighted, levels_m)[..., None]
            )
            offsets_m = points_m.swapaxes(1, 2) - origins_m
            distances_m = np.linalg.norm(offsets_m, axis=2).clip(0.3)
        behind = (np.sum(offsets_m * along, axis=2) < -0.5) & self._heard
        # Lines that are nearly parallel meet far behind as easily as far ahead.
        far = distances_m.min(axis=1) > 10 * np.ptp(origins_m, axis=0).max()
        misses = np.sum(offsets_m * across, axis=2) / distances_m * self._heard
        return misses, behind.any(axis=1) & ~far

    def sizes(self, poses: Poses, sides: bool = True) -> Array:
        """Each place's miss (N,) in standard deviations; infinite behind an array."""
        misses, behind = self.misses(poses)
        sizes = np.sqrt(np.sum((misses * self._weights) ** 2, axis=1) / self._freedoms)
        return np.where(behind & sides, np.inf, sizes)

    def share(self, poses: Poses, leniency: float = 1) -> float:
        return float(np.mean(self.sizes(poses) < leniency * _FITS))

    def adjusted(self, prior: Poses) -> Poses:
        """Reweighted least squares, ever less tolerant of places that do not fit."""
        scales = prior.sigmas

        def moved(steps: Array) -> Poses:
            dx, dy, turns = (steps.reshape(-1, 3) * scales).T
            places_m = prior.places_m + np.column_stack([dx, dy, 0 * dx])
            return replace(prior, places_m=places_m, yaws=prior.yaws + turns)

        def residuals(steps: Array, weights: Array) -> Array:
            return np.r_[(self.misses(moved(steps))[0] * weights)[self._heard], steps]

        steps = np.zeros(scales.size)
        for tolerance in 30, 10, 3, 1.5, 1.5:
            trust = (1 + (self.sizes(moved(steps), tolerance < 10) / tolerance) ** 2) ** -0.5
            weights = self._weights * trust[:, None]
            result = least_squares(residuals, steps, args=[weights], max_nfev=10, ftol=1e-3)
            steps = result.x
        spread = max(float(np.median(self.sizes(moved(steps), sides=False))) / 0.67, 1)
        slopes = result.jac[: -len(steps)] / spread
        covariance = np.linalg.inv(slopes.T @ slopes + np.eye(len(steps)))
        return replace(moved(steps), covariance=covariance * np.outer(scales, scales))
