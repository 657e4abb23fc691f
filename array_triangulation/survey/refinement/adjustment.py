"""A bundle adjustment of the arrays' poses, which also estimates each array's bearing error.

A bearing's error has two parts. One is its own, with Student's distribution. The
other is a smooth function of the azimuth, as a housing makes, which does not average out over
places and would otherwise pass for a wrong pose. Each part's scale at each array is a variance
component: its squared misses over their redundancy.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from array_triangulation.site_file.poses import Poses
from audition_core.geometry import wrap
from audition_core.typing import Array

_TAILS = 4.0  # Student's degrees of freedom.
_FALSE, _WILD = 8.0, np.radians(60)  # Deviations, and an angle, beyond which a match is false.
_FALSE_COST = np.log1p(_FALSE**2 / 2 / _TAILS)
_HARMONICS = np.arange(1, 6)
_SHAPE = np.tile(1 / _HARMONICS / np.linalg.norm(1 / _HARMONICS), 2)
_USUAL = np.radians(2.0)  # The scale of an array in the field, and for how many misses it counts.
_USUAL_COUNT = 0.7
_ALIKE_COUNT = 4.0  # For how many of its own the site's scale counts in an array's.
_BENT_COUNT = 1.0  # The same for a usual housing, since few arrays hide much of their bends.
_MOST_BENT = np.radians(10)  # With more, the harmonics would explain swapped cards too.
_COVER = 1.3  # From the scale of heavy tails to a normal distribution that covers as much.
_BETTER = 0.2  # Of the stated sigmas, for a site file that is far better than it says.
_NEAREST_M, _FAR = 0.3, 100.0
_STEPS = 12


@dataclass(frozen=True)
class Adjustment:
    """`scale` is that of the bearings' own errors, from so many `freedoms`.

    `share` of the places fit, and `surprise` is the χ² of the corrections against the site file.
    `cost` is the negative logarithm of the bearings' probability, whatever the poses.
    """

    poses: Poses
    scale: float
    freedoms: float
    share: float
    surprise: float
    cost: float


def usual_sigmas(poses: Poses) -> Array:
    """Of arrays whose bearings have not been checked: as stated, or else as is usual."""
    return np.where(poses.lasting() > 0, poses.lasting(), _COVER * _USUAL)


def adjust(given: Poses, azimuths: Array, sigmas: Array) -> Adjustment:
    """From the `azimuths` (N, A) of places, NaN where unheard, and their least `sigmas`."""
    bundle, count = _Bundle(given, azimuths, sigmas), len(given)
    state = np.zeros(bundle.size)
    misses = bundle.first_misses()
    scales = np.full((2, count), max(2 * np.median(misses[bundle.heard]), bundle.least))
    scales[1] = scales[1].clip(max=_MOST_BENT)
    # False matches must not steer the first step, from which the later ones may not recover.
    trust = bundle.heard / (1 + (misses.max(axis=1, keepdims=True) / scales[0]) ** 2 / _TAILS) ** 2
    for _ in range(_STEPS):
        system = bundle.linearized(state, scales, trust)
        covariance = np.linalg.inv(system.normal + np.eye(len(state)))
        step = covariance @ (system.pull + system.normal @ state) - state
        state += step
        misses, redundancies = system.after(step, covariance)
        squares = np.minimum(
            misses**2 / redundancies.clip(0.01), 1.5 * np.sum(misses**2, 1)[:, None]
        )
        true = (squares < _FALSE**2) & (squares * bundle.variances(scales) < _WILD**2)
        trust = (_TAILS + 1) / (_TAILS + squares) * true * bundle.heard
        bends = state[3 * count :].reshape(count, -1)
        known = 1 - np.diag(covariance)[3 * count :].reshape(count, -1)
        sums = scales**2 * [np.sum(trust * misses**2, axis=0), np.sum(bends**2, axis=1)]
        counts = np.array([np.sum(redundancies * true, axis=0), known.sum(axis=1)])
        new = _scales(sums, counts, usual_sigmas(given) / _COVER).clip(bundle.least)
        bends *= (scales[1] / new[1])[:, None]
        scales = new

    own = slice(3 * count)
    steps = _supported(system, own)
    spread = covariance[own, own] + np.outer(steps - state[own], steps - state[own])
    poses = replace(
        bundle.moved(steps),
        covariance=bundle.root @ spread @ bundle.root.T,
        bearing_sigmas=_COVER * np.hypot(*scales) * (1 + 1 / (counts.sum() + 2)),
    )
    share = float(np.mean(true.all(axis=1)))
    surprise = float(state[own] @ state[own])
    tails = np.where(true, np.log1p(misses**2 / _TAILS), _FALSE_COST) * bundle.heard
    # Any two bearings meet, so a false match costs the same whichever of its bearings are blamed.
    tails = np.minimum(tails.sum(axis=1), (bundle.heard.sum(axis=1) - 2) * _FALSE_COST)
    cost = (_TAILS + 1) * tails.sum() + np.sum(system.kept * np.log(bundle.variances(scales)))
    cost += state @ state - np.linalg.slogdet(covariance)[1]
    scale, freedoms = float(np.sqrt(np.mean(scales[0] ** 2))), float(counts.sum())
    return Adjustment(poses, scale, freedoms, share, surprise, float(cost) / 2)


def _scales(sums: Array, counts: Array, usual: Array) -> Array:
    """Of the two parts (2, A). Few misses say little, so each leans on what the others show."""
    own = (sums[0].sum() + _USUAL_COUNT * np.mean(usual**2) / 2) / (counts[0].sum() + _USUAL_COUNT)
    bent = max(own, np.mean(usual**2))
    smooth = (sums[1].sum() + _BENT_COUNT * bent) / (counts[1].sum() + _BENT_COUNT)
    owns = (sums[0] + _ALIKE_COUNT * own) / (counts[0] + _ALIKE_COUNT)
    smooths = (sums[1] + _ALIKE_COUNT * smooth * owns / own) / (counts[1] + _ALIKE_COUNT)
    return np.sqrt([owns, smooths.clip(max=_MOST_BENT**2)])


def _supported(system: "_System", own: slice) -> Array:
    """The corrections, shrunk unless the bearings show errors as large as the site file's."""
    pull, states, evidence = system.pull + system.normal @ system.state, [], []
    for share in 1.0, _BETTER:
        priors = np.ones(len(pull))
        priors[own] = share
        normal = system.normal * np.outer(priors, priors) + np.eye(len(pull))
        states.append(state := priors * np.linalg.solve(normal, priors * pull))
        evidence.append((pull @ state - np.linalg.slogdet(normal)[1]) / 2)
    weights = np.exp(np.array(evidence) - max(evidence))
    return (weights @ np.array(states) / weights.sum())[own]


@dataclass(frozen=True)
class _System:
    """At `state`, with the points eliminated. `misses` (N, A) are in standard deviations.

    Their `slopes` (N, A, P) are by the state, and `kept` (N, A) is what the points leave of each.
    """

    state: Array
    misses: Array
    slopes: Array
    kept: Array
    trust: Array
    normal: Array
    pull: Array

    def after(self, step: Array, covariance: Array) -> tuple[Array, Array]:
        """The misses, and their redundancies."""
        leverages = self.trust * np.sum(self.slopes @ covariance * self.slopes, axis=2)
        return self.misses - self.slopes @ step, (self.kept - leverages).clip(0)


class _Bundle:
    """The state is the poses' corrections and the harmonics, each in its prior's deviations."""

    def __init__(self, given: Poses, azimuths: Array, sigmas: Array) -> None:
        self._given, self.heard, self._azimuths = (
            given,
            np.isfinite(azimuths),
            np.nan_to_num(azimuths),
        )
        self.least = float(np.nanmin(sigmas)) / _COVER / np.sqrt(2)
        self._more = np.nan_to_num(sigmas**2 - np.nanmin(sigmas) ** 2)
        values, vectors = np.linalg.eigh(given.covariance)
        self.root = vectors * np.sqrt(values.clip(0))
        phases = self._azimuths[..., None] * _HARMONICS
        self._waves = np.dstack([np.cos(phases), np.sin(phases)]) * _SHAPE
        self.size = len(given) * (3 + len(_SHAPE))

    def moved(self, steps: Array) -> Poses:
        dx, dy, turns = (self.root @ steps).reshape(-1, 3).T
        places_m = self._given.places_m + np.column_stack([dx, dy, 0 * dx])
        return replace(self._given, places_m=places_m, yaws=self._given.yaws + turns)

    def variances(self, scales: Array) -> Array:
        return scales[0] ** 2 + self._more

    def first_misses(self) -> Array:
        angles = self._azimuths + self._given.yaws
        misses, _ = crossings(self._given.places_m[:, :2], angles, self.heard.astype(float))
        return np.abs(misses) * self.heard

    def linearized(self, state: Array, scales: Array, trust: Array) -> _System:
        count = len(self._given)
        poses, waves = self.moved(state[: 3 * count]), self._waves * scales[1, :, None]
        bends = np.sum(waves * state[3 * count :].reshape(count, -1), axis=2)
        precisions = self.heard / np.sqrt(self.variances(scales))
        weights = precisions**2 * trust.clip(1e-3)
        misses, by_point = crossings(
            poses.places_m[:, :2], self._azimuths + poses.yaws - bends, weights
        )
        by_pose = np.dstack([-by_point, -np.ones_like(misses)])
        slopes = np.dstack(
            [
                np.einsum("nai,aip->nap", by_pose, self.root.reshape(count, 3, -1)),
                np.tile(waves, count) * block_diag(*np.ones((count, 1, len(_SHAPE)))),
            ]
        )
        slopes, misses = slopes * precisions[..., None], misses * precisions
        by_point = by_point * precisions[..., None]
        weighted = by_point.swapaxes(1, 2) * trust.clip(1e-3)[:, None]
        absorbed = by_point @ np.linalg.pinv(weighted @ by_point, hermitian=True) @ weighted
        slopes = slopes - absorbed @ slopes
        kept = (1 - np.einsum("naa->na", absorbed)) * self.heard
        flat = slopes.reshape(-1, self.size)
        trusted = flat.T * trust.ravel()
        return _System(
            state.copy(), misses, slopes, kept, trust, trusted @ flat, trusted @ misses.ravel()
        )


def crossings(origins_m: Array, angles: Array, weights: Array) -> tuple[Array, Array]:
    """By what angles (N, A) the rays miss their best points, and the slopes (N, A, 2) by those.

    Rays that spread apart come from far ahead, and never from behind.
    """
    origins_m = origins_m - origins_m.mean(axis=0)
    along = np.dstack([np.cos(angles), np.sin(angles)])
    across = along[..., ::-1] * [-1, 1]
    levels_m, squares_m2 = np.sum(across * origins_m, axis=2), np.ones_like(angles)
    for _ in range(4):
        weighted = across.swapaxes(1, 2) * (weights / squares_m2)[:, None]
        points_m = np.linalg.solve(
            weighted @ across + 1e-9 * np.eye(2), weighted @ levels_m[..., None]
        )
        squares_m2 = np.sum((points_m.swapaxes(1, 2) - origins_m) ** 2, axis=2).clip(_NEAREST_M**2)
    ahead = weights[:, None] @ along
    far_m = (
        _FAR * np.ptp(origins_m) * ahead / (np.linalg.norm(ahead, axis=2, keepdims=True) + 1e-12)
    )
    offsets_m = np.array([points_m.swapaxes(1, 2), far_m]) - origins_m
    misses = wrap(angles - np.arctan2(offsets_m[..., 1], offsets_m[..., 0]))
    best = np.sum(weights * misses**2, axis=2).argmin(axis=0), np.arange(len(angles))
    squares_m2 = np.sum(offsets_m[best] ** 2, axis=2, keepdims=True).clip(_NEAREST_M**2)
    return misses[best], offsets_m[best][..., ::-1] * [-1, 1] / squares_m2
