"""Checks the site file against the bearings, and refines the poses as far as those support."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy.special import chdtri

from array_triangulation.site_file.poses import Poses
from array_triangulation.survey.refinement.adjustment import adjust, crossings, usual_sigmas
from array_triangulation.survey.refinement.misplacement import FEW, freed, hedged
from array_triangulation.survey.refinement.scale import Stretch
from audition_core.geometry import wrap
from audition_core.typing import Array

INCONSISTENT = "the arrays' bearings are inconsistent with the site file"
CONVINCING = 8
"""Places, to overrule the site file."""
_WORST = np.radians(13)  # Real arrays are up to about 11° off.
_SURPRISE = 4.0  # Standard deviations.
_MOST = 0.7  # The share of places that must fit.
_TELLING = 5  # Places, to confirm it. Swapped cards can pass with one, or two close together.
_TURNED = 3.5  # The logarithm of the odds against a wrong heading.
_ANY_TURN = np.radians(45)
_FALSE_ALARMS = 1e-3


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


def refine(
    given: Poses,
    names: Sequence[str],
    azimuths: Array,
    sigmas: Array,
    stretch: Callable[[Poses], Stretch] | None = None,
) -> Refinement:
    """From what `Matcher.places` gives. Turned, mirrored or swapped arrays are mended before."""
    count, unchecked = len(azimuths), replace(given, bearing_sigmas=usual_sigmas(given))
    if not count:
        return Refinement(unchecked)
    heard = np.isfinite(azimuths).astype(float)
    misses, _ = crossings(given.places_m[:, :2], np.nan_to_num(azimuths) + given.yaws, heard)
    misses, by_array = np.abs(misses * heard).max(axis=1), np.abs(misses * heard).sum(axis=0)
    suspects = np.argsort(-by_array / heard.sum(axis=0).clip(1))[:FEW].tolist()
    if len(given) == 2:  # Any two lines meet, so all that can be checked is on which side.
        if count < CONVINCING or np.mean(misses < _WORST) >= 1 - _MOST:
            return Refinement(unchecked)
        return _inconsistent(
            unchecked, "most bearings of one sound do not cross; check the headings"
        )
    found = adjust(given, azimuths, sigmas)
    surprises = _surprises(given, found.poses, names)
    # An estimate from few misses may be far over the truth.
    worst = _WORST * np.sqrt(chdtri(found.freedoms + 1, _FALSE_ALARMS) / (found.freedoms + 1))
    if found.share >= _MOST and found.scale < worst:
        if count >= CONVINCING:
            check = SiteCheck.CORRECTED if surprises else SiteCheck.CONSISTENT
            poses, caveats = hedged(given, found, azimuths, sigmas, stretch)
            return Refinement(poses, count, surprises, check, caveats)
        freedoms = min(heard.sum() - 2 * count, 3 * len(given))
        plausible = not surprises and found.surprise < chdtri(freedoms, _FALSE_ALARMS)
        # With few places, one wrong heading passes for large errors all round, but fits far better.
        turned = (adjust(freed(given, n, 0, _ANY_TURN), azimuths, sigmas) for n in suspects)
        if plausible and all(found.cost - one.cost <= _TURNED for one in turned):
            check = SiteCheck.CONSISTENT if count >= _TELLING else SiteCheck.WEAK
            poses, caveats = hedged(given, found, azimuths, sigmas, stretch)
            return Refinement(poses, count, [], check, caveats)
    # Nothing is mended, so the poses are taken to be as wrong as the bearings show.
    variances = np.tile([0, 0, min(2 * np.median(misses), np.pi / 4) ** 2], len(given))
    poses = replace(unchecked, covariance=given.covariance + np.diag(variances))
    return _inconsistent(poses, "the bearings of one sound do not meet in one place")


def _inconsistent(poses: Poses, cause: str) -> Refinement:
    fault = f"{INCONSISTENT}: {cause}. The positions cannot be trusted until that is corrected"
    return Refinement(poses, 0, [fault], SiteCheck.INCONSISTENT)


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
